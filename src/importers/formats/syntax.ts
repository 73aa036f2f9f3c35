// Whether a file is CSV, JSON, XML or binary, whatever it holds.
import { refuseAsEmpty } from '../errors.ts'
import { flag } from '../options/flags.ts'
import type { ReadContext } from './reader.ts'

export function syntaxOf({
  source,
  settings,
  note,
}: Omit<ReadContext, 'tasks'>): 'binary' | 'csv' | 'xml' | 'json' | 'json-lines' {
  if (source.isZip || source.isParquet) return 'binary'
  const head = source.head.trimStart()
  if (!head) refuseAsEmpty('it is empty')
  if (head.startsWith('version https://git-lfs')) refuseAsEmpty('it is a Git LFS pointer: fetch it with `git lfs pull`')
  if (/\.xls[xb]?$/i.test(source.name) && head.slice(0, 32).includes('\0'))
    refuseAsEmpty('it is an old or encrypted workbook: save it as .xlsx, with no password')
  if (head.slice(0, 32).includes('\0')) {
    refuseAsEmpty(`it is not text. Unpack it if it is compressed, or pass ${flag('encoding')} utf-16le if it is that`)
  }
  if (!/^utf/i.test(source.encoding) && !settings.encoding) {
    note(`it is not UTF-8, and was read as ${source.encoding}; if a name looks wrong, pass ${flag('encoding')}`)
  }
  if (/^<(?:[?!]|testsuite)/.test(head) || /\.xml$/i.test(source.name)) return 'xml'
  if (!/^(?:\{|\[\s*[{\]])/.test(head) && !/\.(?:jsonl?|ndjson)$/i.test(source.name)) return 'csv'
  const isLines = /^\{.*\}\s*\n\{/.test(head) || (/\.(?:jsonl|ndjson)$/i.test(source.name) && head.startsWith('{"'))
  return isLines ? 'json-lines' : 'json'
}
