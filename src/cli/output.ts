// What commands print. Text from users or from a server never reaches the terminal as control characters.
import { createRequire } from 'node:module'

export { plural } from '../protocol/text/words.ts'

const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** One line of safe text. */
export const printable = (text: string): string => text.replace(UNPRINTABLE, escaped)

/** For more lines than a call can take as arguments. */
export function printLines(lines: string[]): void {
  process.stdout.write(`${lines.map(printable).join('\n')}\n`)
}

export function print(...lines: string[]): void {
  printLines(lines)
}

/** Notes and errors go to stderr, so that they never mix with a result. */
export function note(...lines: string[]): void {
  if (lines.length > 0) process.stderr.write(`${lines.map(printable).join('\n')}\n`)
}

export function printJson(value: unknown): void {
  printLines(JSON.stringify(value, null, 2).split('\n'))
}

/** JSON with `--json`, and otherwise whatever `forPeople` prints. */
export function show(options: { json?: boolean }, value: unknown, forPeople: () => void): void {
  if (options.json) printJson(value)
  else forPeople()
}

export type Cell = string | number | null | undefined

const NUMERIC = /^[-+$]?[\d,.]+%?$|^-$/

const require = createRequire(import.meta.url)

/** Loading string-width's Unicode tables takes 30 ms, so only text that is not ASCII pays for it. */
const stringWidth = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : require('string-width').default(text)

/** Aligned columns, with numbers to the right. */
export function table(header: string[], rows: Cell[][]): string[] {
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

/** Names beside their values. A row without a value is left out. */
export function details(rows: [name: string, value: Cell][]): string[] {
  const given = rows.filter(([, value]) => value !== undefined && value !== null && value !== '')
  const width = Math.max(...given.map(([name]) => name.length))
  return given.map(([name, value]) => `${name.padEnd(width)}  ${value}`)
}

export const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`)

/** A table, or the sentence that says why there is none. */
export function printTable(header: string[], rows: Cell[][], whenEmpty: string): void {
  printLines(rows.length === 0 ? [whenEmpty] : table(header, rows))
}

export const asScore = (score: number | null | undefined): string | undefined => score?.toFixed(3)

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
