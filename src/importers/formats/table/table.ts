// What every format of table is read as: a header, and rows of text.
import { refuse } from '../../errors.ts'
import { IMPORT_LIMITS } from '../../limits.ts'
import type { Settings } from '../../options/settings.ts'
import type { TableFormat } from '../reader.ts'
import { headerLikeness } from './header.ts'
import { type DecimalMark, isFigure } from './numbers.ts'

export interface Table {
  format: TableFormat
  header: string[]
  /** The first rows below the header. */
  preview: string[][]
  /** The decimal mark, unless the cells show another. */
  decimal?: DecimalMark
  /** Reading pauses for a promise that `visit` returns. JSON Lines may add to `header` as it is read. */
  each: (visit: (cells: string[], line: number) => unknown) => Promise<void>
}

export const PREVIEW_ROWS = 250
const HEADER_WITHIN_ROWS = 50

/** A typed value as a CSV file would spell it. */
export function cellText(value: unknown): string {
  if (typeof value === 'string') return value
  if (value === null || value === undefined) return ''
  if (value instanceof Date) return value.toJSON() ?? String(value)
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

export function textAt(cells: string[], at: number | undefined): string {
  const text = at === undefined ? '' : (cells[at] ?? '').trim()
  // Normalising is slow, and changes nothing below the combining accents.
  for (let unit = 0; unit < text.length; unit++) if (text.charCodeAt(unit) >= 0x300) return text.normalize()
  return text
}

export function checkSize(rows: number, columns: number): void {
  if (rows > IMPORT_LIMITS.rows) refuse(`it has more than the limit of ${IMPORT_LIMITS.rows} rows`)
  if (columns > IMPORT_LIMITS.columns) refuse(`it has more than the limit of ${IMPORT_LIMITS.columns} columns`)
}

interface Heading<T> extends Pick<Table, 'header' | 'preview'> {
  of: T
  /** How many rows lie above the header. */
  above: number
  likeness: number
  width: number
}

/**
 * Among several ways to read a file's first rows, the row with the most known column names, which passes over titles
 * and export details. Where no row has two, as in a wide table, it is the widest row of names.
 */
export function findHeader<T>(readings: [T, string[][]][], settings: Settings): Heading<T> | undefined {
  const headings = readings.flatMap(([of, rows]) =>
    rows.slice(0, HEADER_WITHIN_ROWS).map((row, above) => {
      const header = row.map((name) => name.trim())
      const filled = header.filter(Boolean)
      const known = filled.length > 1 ? headerLikeness(header, settings) : 0
      // A row of results can hold one known word, such as "pass".
      const likeness = known > 1 || !filled.some(isFigure) ? known : 0
      const width = filled.length > 1 ? header.findLastIndex(Boolean) + 1 : filled.length
      return { of, header, above, preview: rows.slice(above + 1, PREVIEW_ROWS), likeness, width }
    }),
  )
  return headings.sort((a, b) => b.likeness - a.likeness || (a.likeness > 1 ? a.above - b.above : b.width - a.width))[0]
}
