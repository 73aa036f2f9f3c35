// Tells a file's format from its content, and loads only that format's reader. A new format is added here.

import { refuseAsEmpty } from '../errors.ts'
import { type Rows, readJson, readJsonLines, rowsOf } from '../files/json.ts'
import { flag } from '../options/flags.ts'
import { isObject, type Measurement, type ReadContext } from './reader.ts'

function refuseUnknown(): never {
  return refuseAsEmpty('it is not lm-evaluation-harness results, an Inspect log, promptfoo output or CSV')
}

const isPromptfooRow = (row: unknown): boolean =>
  isObject(row) && 'success' in row && ('prompt' in row || 'provider' in row)

const isLmEvalRow = (row: unknown): boolean => isObject(row) && Object.keys(row).some((key) => /,|_stderr$/.test(key))

async function readRows(first: unknown, rows: Rows, context: ReadContext): Promise<Measurement[]> {
  if (isPromptfooRow(first)) return (await import('./promptfoo.ts')).readPromptfooRows(rows, context)
  if (isObject(first) && 'doc_id' in first)
    return (await import('./lm-eval/samples.ts')).readLmEvalSamples(rows, context)
  return refuseUnknown()
}

async function readDocument(document: unknown, context: ReadContext): Promise<Measurement[]> {
  if (Array.isArray(document)) return readRows(document[0], rowsOf(document), context)
  if (!isObject(document)) refuseUnknown()
  if (isObject(document.eval) && 'task' in document.eval) {
    return (await import('./inspect/log.ts')).readInspectLog(document, context)
  }
  const { results } = document
  const rows = isObject(results) ? results.results : results
  if (Array.isArray(rows) && (rows.length === 0 || isPromptfooRow(rows[0]))) {
    return (await import('./promptfoo.ts')).readPromptfooOutput(document, context)
  }
  if (
    isObject(results) &&
    Object.values(results).some(isObject) &&
    (isObject(document.versions) || Object.values(results).some(isLmEvalRow))
  ) {
    return (await import('./lm-eval/results.ts')).readLmEvalResults(document, context)
  }
  return readRows(document, rowsOf([document]), context)
}

export function syntaxOf({ source, settings, note }: Omit<ReadContext, 'tasks'>): 'csv' | 'json' | 'json-lines' {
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

export async function readSource(context: ReadContext): Promise<Measurement[]> {
  const { source } = context
  if (source.isZip) return readDocument(await (await import('./inspect/archive.ts')).readArchive(source.path), context)
  const syntax = syntaxOf(context)
  if (syntax === 'csv') return (await import('./csv/table.ts')).readCsv(context)
  if (syntax === 'json') return readDocument(await readJson(source), context)
  for await (const { value } of readJsonLines(source)) return readRows(value, readJsonLines(source), context)
  return refuseUnknown()
}
