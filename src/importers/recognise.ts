// Tells a file's format from its content, and loads only that format's reader.

import { flag } from './flags.ts'
import { type Rows, readJson, readJsonLines, rowsOf } from './json.ts'
import { isObject, type Measurement, type Reading, refuseAsEmpty } from './reading.ts'

function refuseUnknown(): never {
  return refuseAsEmpty('it is not lm-evaluation-harness results, an Inspect log, promptfoo output or CSV')
}

const isPromptfooRow = (row: unknown): boolean =>
  isObject(row) && 'success' in row && ('prompt' in row || 'provider' in row)

const isLmEvalRow = (row: unknown): boolean => isObject(row) && Object.keys(row).some((key) => /,|_stderr$/.test(key))

async function readRows(first: unknown, rows: Rows, reading: Reading): Promise<Measurement[]> {
  if (isPromptfooRow(first)) return (await import('./promptfoo.ts')).readPromptfooRows(rows, reading)
  if (isObject(first) && 'doc_id' in first)
    return (await import('./lm-eval/samples.ts')).readLmEvalSamples(rows, reading)
  return refuseUnknown()
}

async function readDocument(document: unknown, reading: Reading): Promise<Measurement[]> {
  if (Array.isArray(document)) return readRows(document[0], rowsOf(document), reading)
  if (!isObject(document)) refuseUnknown()
  if (isObject(document.eval) && 'task' in document.eval) {
    return (await import('./inspect/log.ts')).readInspectLog(document, reading)
  }
  const { results } = document
  const rows = isObject(results) ? results.results : results
  if (Array.isArray(rows) && (rows.length === 0 || isPromptfooRow(rows[0]))) {
    return (await import('./promptfoo.ts')).readPromptfooOutput(document, reading)
  }
  if (
    isObject(results) &&
    Object.values(results).some(isObject) &&
    (isObject(document.versions) || Object.values(results).some(isLmEvalRow))
  ) {
    return (await import('./lm-eval/results.ts')).readLmEvalResults(document, reading)
  }
  return readRows(document, rowsOf([document]), reading)
}

export function syntaxOf({ source, settings, note }: Omit<Reading, 'tasks'>): 'csv' | 'json' | 'json-lines' {
  const head = source.head.trimStart()
  if (!head) refuseAsEmpty('it is empty')
  if (head.startsWith('version https://git-lfs')) refuseAsEmpty('it is a Git LFS pointer: fetch it with `git lfs pull`')
  if (head.slice(0, 32).includes('\0')) {
    refuseAsEmpty(`it is not text. Unpack it if it is compressed, or pass ${flag('encoding')} utf-16le if it is that`)
  }
  if (!/^utf/i.test(source.encoding) && !settings.encoding) {
    note(`it is not UTF-8, and was read as ${source.encoding}; if a name looks wrong, pass ${flag('encoding')}`)
  }
  if (!/^(?:\{|\[\s*[{\]])/.test(head) && !/\.(?:jsonl?|ndjson)$/i.test(source.name)) return 'csv'
  const isLines = /^\{.*\}\s*\n\{/.test(head) || (/\.(?:jsonl|ndjson)$/i.test(source.name) && head.startsWith('{"'))
  return isLines ? 'json-lines' : 'json'
}

export async function readSource(reading: Reading): Promise<Measurement[]> {
  const { source } = reading
  if (source.isZip) return readDocument(await (await import('./inspect/archive.ts')).readArchive(source.path), reading)
  const syntax = syntaxOf(reading)
  if (syntax === 'csv') return (await import('./csv/table.ts')).readCsv(reading)
  if (syntax === 'json') return readDocument(await readJson(source), reading)
  for await (const { value } of readJsonLines(source)) return readRows(value, readJsonLines(source), reading)
  return refuseUnknown()
}
