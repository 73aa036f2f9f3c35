// What commands print. Text from users or from a server never reaches the terminal as control characters.
import { createRequire } from 'node:module'

export { plural } from '../protocol/text/words.ts'

const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** One line of safe text. */
export const printable = (text: string): string => text.replace(UNPRINTABLE, escaped)

/** Nested lists are flattened. `false` and `undefined` are left out, so that a line can depend on a condition. */
export type Lines = string | false | undefined | Lines[]

const flatten = (lines: Lines): string[] =>
  Array.isArray(lines) ? lines.flatMap(flatten) : typeof lines === 'string' ? [lines] : []

function write(stream: NodeJS.WriteStream, lines: Lines): undefined {
  const flat = flatten(lines)
  if (flat.length > 0) stream.write(`${flat.map(printable).join('\n')}\n`)
}

export const print = (...lines: Lines[]): undefined => write(process.stdout, lines)

/** Notes and errors go to stderr, so that they never mix with a result. */
export const note = (...lines: Lines[]): void => write(process.stderr, lines)

export const jsonLines = (value: unknown): string[] => JSON.stringify(value, null, 2).split('\n')

/** Prints `value` with `--json`. Otherwise it prints what `forPeople` returns, and then any notes. */
export function show(options: { json?: boolean }, value: unknown, forPeople: () => Lines, notes?: Lines): void {
  print(options.json ? jsonLines(value) : forPeople())
  if (!options.json) note(notes)
}

export type Cell = string | number | null | undefined

const NUMERIC = /^[-+$]?[\d,.]+%?$|^-$/

const require = createRequire(import.meta.url)

/** Loading string-width's Unicode tables takes 30 ms, so only text that is not ASCII pays for it. */
const stringWidth = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : require('string-width').default(text)

/** Aligned columns, with numbers to the right. With no rows, `whenEmpty` replaces the header. */
export function table(header: string[], rows: Cell[][], whenEmpty?: string): string[] {
  if (rows.length === 0 && whenEmpty) return [whenEmpty]
  const cells = rows.map((row) => row.map((cell) => printable(String(cell ?? '-'))))
  const columns = header.map((title, column) => ({
    width: cells.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? '')), stringWidth(title)),
    numeric: cells.some((row) => row[column] !== '-') && cells.every((row) => NUMERIC.test(row[column] ?? '')),
  }))
  const line = (row: string[]): string =>
    columns
      .map(({ width, numeric }, column) => {
        const text = row[column] ?? ''
        const padding = ' '.repeat(width - stringWidth(text))
        return numeric ? padding + text : text + padding
      })
      .join('  ')
      .trimEnd()
  return [header, ...cells].map(line)
}

/** A table after a blank line, or nothing if it has no rows. */
export const optionalTable = (header: string[], rows: Cell[][]): Lines => rows.length > 0 && ['', table(header, rows)]

/** Names beside their values. A row without a value is left out. */
export function details(rows: [name: string, value: Cell][]): string[] {
  const given = rows.filter(([, value]) => value !== undefined && value !== null && value !== '')
  const width = Math.max(...given.map(([name]) => name.length))
  return given.map(([name, value]) => `${name.padEnd(width)}  ${value}`)
}

export const indented = (lines: Lines): string[] => flatten(lines).map((line) => `  ${line}`)

export const asScore = (score: number | null | undefined): string | undefined => score?.toFixed(3)

export const asCost = (usd: number | null): string | null =>
  usd === null ? null : `$${usd.toFixed(usd < 0.001 ? 6 : 4)}`

/** `value` as a multiple of `base`, if both are known. */
export const asRatio = (value: number | null, base: number | null | undefined): string | null =>
  value !== null && base ? `${(value / base).toFixed(2)}x` : null

/** An RFC 3339 time in UTC, to the second. */
export const asUtc = (time: string): string => time.slice(0, 19).replace('T', ' ')

export interface Progress {
  update(done: number, total?: number): void
  done(): void
}

/** On a terminal, one line that is rewritten; in a log, a line every few seconds. Quick work shows nothing. */
export function progress(label: string): Progress {
  const { isTTY } = process.stderr
  const interval = isTTY ? 200 : 3000
  let shownAt = Date.now()
  return {
    update(done, total) {
      if (Date.now() - shownAt < interval) return
      shownAt = Date.now()
      const text = `${printable(label)}: ${done.toLocaleString('en')}${total ? ` of ${total.toLocaleString('en')}` : ''}`
      process.stderr.write(isTTY ? `\r\x1b[K${text}` : `${text}\n`)
    },
    done() {
      if (isTTY) process.stderr.write('\r\x1b[K')
    },
  }
}

export function withProgress<T>(label: string, work: (update: Progress['update']) => Promise<T>): Promise<T> {
  const bar = progress(label)
  return work(bar.update).finally(bar.done)
}
