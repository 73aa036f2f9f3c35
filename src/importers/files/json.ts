// JSON and JSON Lines as Python writes them.
import { stat } from 'node:fs/promises'
import { text as wholeText } from 'node:stream/consumers'
import { parseJson } from '../../protocol/parse.ts'
import { refuse } from '../errors.ts'
import { IMPORT_LIMITS, mebibytes } from '../limits.ts'
import { openSource, type Source } from './source.ts'

export interface Row {
  /** Such as "line 3". */
  place: string
  value: unknown
}
export type NumberedRow = Row & { number: number }
export type Rows = AsyncIterable<NumberedRow> | Iterable<NumberedRow>

const STRING_OR_CONSTANT = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g

/** Bare NaN and Infinity become text, so that a metric which holds one is still seen to exist. */
export function parsePythonJson(text: string, what: string): unknown {
  const quoted = (token: string): string => (token.startsWith('"') ? token : `"${token}"`)
  return parseJson(/NaN|Infinity/.test(text) ? text.replace(STRING_OR_CONSTANT, quoted) : text, what)
}

export async function readJson(source: Source): Promise<unknown> {
  if (source.size > IMPORT_LIMITS.jsonBytes) {
    refuse(
      `it is ${mebibytes(source.size)} of JSON, and the limit is ${mebibytes(IMPORT_LIMITS.jsonBytes)}: ` +
        'convert an Inspect log to .eval, or have promptfoo write .jsonl',
    )
  }
  return parsePythonJson(await wholeText(source.text()), 'it')
}

/** For a file that a tool may have written beside the one that is being read. */
export async function readJsonIfPresent(path: string): Promise<unknown> {
  const found = await stat(path).catch(() => undefined)
  return found?.isFile() && found.size > 0 ? readJson(await openSource(path, {})) : undefined
}

export async function* readJsonLines(source: Source): AsyncIterable<NumberedRow> {
  let number = 0
  let unfinished = ''
  function* rowsIn(lines: string[]): Iterable<NumberedRow> {
    for (const line of lines) {
      const place = `line ${++number}`
      if (line.trim()) yield { place, number, value: parsePythonJson(line, place) }
    }
  }
  for await (const chunk of source.text()) {
    const lines = chunk.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() ?? ''
    for (const row of rowsIn(lines)) yield row
    if (unfinished.length > IMPORT_LIMITS.rowBytes) {
      refuse(`line ${number + 1} is longer than the limit of ${mebibytes(IMPORT_LIMITS.rowBytes)}`)
    }
    if (number > IMPORT_LIMITS.rows) refuse(`it has more than the limit of ${IMPORT_LIMITS.rows} lines`)
  }
  yield* rowsIn([unfinished])
}

export const rowsOf = (values: unknown[]): NumberedRow[] =>
  values.map((value, at) => ({ place: `row ${at + 1}`, number: at + 1, value }))
