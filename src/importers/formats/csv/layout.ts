// A table's separator and header, and its rows with their line numbers.
import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { CsvError, type Options, parse } from 'csv-parse'
import { parse as parseText } from 'csv-parse/sync'
import { refuse } from '../../errors.ts'
import type { Source } from '../../files/source.ts'
import { IMPORT_LIMITS } from '../../limits.ts'
import type { Settings } from '../../options/settings.ts'
import { headerLikeness } from './columns.ts'

export interface Layout {
  delimiter: string
  header: string[]
  /** How many rows lie above the header. */
  above: number
  /** The first rows below it. */
  preview: string[][]
}

const DELIMITERS = [',', ';', '\t', '|']
const HEADER_WITHIN_ROWS = 50
const PREVIEW_ROWS = 250

const dialect = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  max_record_size: IMPORT_LIMITS.rowBytes,
})

/** The separator and row that yield the most known column names, which passes over titles and export details. */
export function findLayout({ head }: Source, settings: Settings): Layout {
  const declared = /^"?sep=([^\r\n])/i.exec(head)?.[1]
  const layouts = (declared ? [declared] : DELIMITERS).flatMap((delimiter) => {
    // The head may end inside a quoted cell.
    const rows = parseText(head, { ...dialect(delimiter), to: PREVIEW_ROWS, skip_records_with_error: true })
    return rows.slice(0, HEADER_WITHIN_ROWS).map((row, above) => {
      const header = row.map((name) => name.trim())
      const width = header.filter(Boolean).length
      const likeness = width > 1 ? headerLikeness(header, settings) : 0
      // A row of results can hold one known word, such as "pass".
      return { delimiter, header, above, preview: rows.slice(above + 1), likeness: likeness > 1 ? likeness : 0, width }
    })
  })
  layouts.sort((a, b) => b.likeness - a.likeness || (a.likeness > 0 ? a.above - b.above : b.width - a.width))
  return layouts[0] ?? refuse('line 1 opens a quote that is never closed')
}

/** Reading pauses for a promise that `visit` returns. */
export async function eachRow(
  source: Source,
  layout: Layout,
  visit: (cells: string[], line: number) => unknown,
): Promise<void> {
  let rows = 0
  let line = 1
  const sink = new Writable({
    objectMode: true,
    write(cells: string[], _, done): void {
      try {
        if (rows > IMPORT_LIMITS.rows) refuse(`it has more than the limit of ${IMPORT_LIMITS.rows} rows`)
        const visited = rows++ > layout.above && visit(cells, line)
        line++
        for (const cell of cells) if (cell.includes('\n')) line += cell.split('\n').length - 1
        if (visited instanceof Promise) visited.then(() => done(), done)
        else done()
      } catch (error) {
        done(error as Error)
      }
    },
  })
  try {
    await pipeline(Readable.from(source.text(), { highWaterMark: 1 }), parse(dialect(layout.delimiter)), sink)
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    refuse(error.code === 'CSV_QUOTE_NOT_CLOSED' ? `line ${line} opens a quote that is never closed` : error.message)
  }
}
