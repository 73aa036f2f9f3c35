// Tells a file's format from its content, and loads only that format's reader. A new format is added here.

import { isObject } from '../../protocol/is-object.ts'
import { refuseAsEmpty } from '../errors.ts'
import { type Rows, readJson, readJsonLines, rowsOf } from '../files/json.ts'
import type { Report } from './junit/cases.ts'
import type { Measurement, ReadContext } from './reader.ts'
import { syntaxOf } from './syntax.ts'
import { openTable } from './table/sources/open.ts'

function refuseUnknown(): never {
  return refuseAsEmpty(
    'it is not a table, a JUnit report, or the results of lm-evaluation-harness, Inspect, promptfoo, SWE-bench or Harbor',
  )
}

const isPromptfooRow = (row: unknown): boolean =>
  isObject(row) &&
  'success' in row &&
  (isObject(row.prompt) || isObject(row.provider) || 'gradingResult' in row || 'testCase' in row)

const isLmEvalRow = (row: unknown): boolean => isObject(row) && Object.keys(row).some((key) => /,|_stderr$/.test(key))

// A table may have a doc_id column too, but then it names its model.
const isLmEvalSample = (row: Record<string, unknown>): boolean =>
  'doc_id' in row && ('filtered_resps' in row || !('model' in row || 'agent' in row || 'delegate_id' in row))

async function readRows(
  first: unknown,
  rows: () => Rows,
  format: 'json' | 'jsonl',
  context: ReadContext,
): Promise<Measurement[]> {
  if (!isObject(first)) refuseUnknown()
  if (isPromptfooRow(first)) return (await import('./promptfoo/output.ts')).readPromptfooRows(rows(), context)
  if (isLmEvalSample(first)) return (await import('./lm-eval/samples.ts')).readLmEvalSamples(rows(), context)
  const [{ jsonTable }, { readTable }] = await Promise.all([
    import('./table/sources/json.ts'),
    import('./table/read.ts'),
  ])
  return readTable(await jsonTable(format, rows), context)
}

const readArray = (rows: unknown[], context: ReadContext): Promise<Measurement[]> =>
  readRows(
    rows.find((row) => row !== null),
    () => rowsOf(rows),
    'json',
    context,
  )

async function readHarnessReport(
  document: Record<string, unknown>,
  context: ReadContext,
): Promise<Measurement[] | undefined> {
  if ('total_instances' in document && 'resolved_instances' in document)
    return (await import('./swebench.ts')).readSwebenchReport(document, context)
  if ('n_total_trials' in document) return (await import('./harbor/job.ts')).readHarborJob(document, context)
  if ('n_resolved' in document && Array.isArray(document.results))
    return (await import('./harbor/terminal-bench.ts')).readTerminalBenchRun(document, context)
  if ('trial_name' in document) refuseAsEmpty("it is one trial: import the job's folder, or the result file in it")
  return undefined
}

async function readDocument(document: unknown, context: ReadContext): Promise<Measurement[]> {
  if (Array.isArray(document)) return readArray(document, context)
  if (!isObject(document)) refuseUnknown()
  const reported = await readHarnessReport(document, context)
  if (reported) return reported
  if (isObject(document.eval) && 'task' in document.eval) {
    return (await import('./inspect/log.ts')).readInspectLog(document, context)
  }
  const { results } = document
  const rows = isObject(results) ? results.results : results
  if (Array.isArray(rows) && (rows.length === 0 || isPromptfooRow(rows[0]))) {
    return (await import('./promptfoo/output.ts')).readPromptfooOutput(document, context)
  }
  if (
    isObject(results) &&
    Object.values(results).some(isObject) &&
    (isObject(document.versions) || Object.values(results).some(isLmEvalRow))
  ) {
    return (await import('./lm-eval/results.ts')).readLmEvalResults(document, context)
  }
  if (isPromptfooRow(document) || 'doc_id' in document) return readArray([document], context)
  // An export often wraps its rows, as in {"data": [...]}.
  const lists = Object.values(document).filter(
    (member): member is unknown[] => Array.isArray(member) && isObject(member[0]),
  )
  if (lists.length === 1 && lists[0]) return readArray(lists[0], context)
  // In a folder, any other object is more likely a configuration or a summary than the results.
  if (lists.length > 0 || !context.named) refuseUnknown()
  return readArray((await import('./table/sources/json.ts')).rowsOfObject(document, context.settings), context)
}

/** JUnit reports are returned as they are, because one run may have written many. */
export async function readSource(context: ReadContext): Promise<Measurement[] | Report> {
  const { source } = context
  const log = source.isZip && (await (await import('./inspect/archive.ts')).readArchive(source.path))
  if (log) return readDocument(log, context)
  const syntax = syntaxOf(context)
  if (syntax === 'xml') return (await import('./junit/report.ts')).readJunitReport(context)
  if (syntax === 'json') return readDocument(await readJson(source), context)
  if (syntax !== 'json-lines') return (await import('./table/read.ts')).readTable(await openTable(context), context)
  for await (const { value } of readJsonLines(source))
    return readRows(value, () => readJsonLines(source), 'jsonl', context)
  return refuseUnknown()
}
