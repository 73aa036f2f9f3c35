// A table as CSV: its separator and header, and its rows with their line numbers.
import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { CsvError, type Options, parse } from 'csv-parse'
import { parse as parseText } from 'csv-parse/sync'
import { refuse } from '../../../errors.ts'
import type { Source } from '../../../files/source.ts'
import { IMPORT_LIMITS } from '../../../limits.ts'
import type { Settings } from '../../../options/settings.ts'
import { checkSize, findHeader, PREVIEW_ROWS, type Table } from '../table.ts'

const DELIMITERS = [',', ';', '\t', '|']

const dialect = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  max_record_size: IMPORT_LIMITS.rowBytes,
})

async function eachRow(
  source: Source,
  delimiter: string,
  above: number,
  visit: Parameters<Table['each']>[0],
): Promise<void> {
  let rows = 0
  let line = 1
  const sink = new Writable({
    objectMode: true,
    write(cells: string[], _, done): void {
      try {
        checkSize(rows, 0)
        const visited = rows++ > above && visit(cells, line)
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
    await pipeline(Readable.from(source.text(), { highWaterMark: 1 }), parse(dialect(delimiter)), sink)
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    refuse(error.code === 'CSV_QUOTE_NOT_CLOSED' ? `line ${line} opens a quote that is never closed` : error.message)
  }
}

export function csvTable(source: Source, settings: Settings): Table {
  const declared = /^"?sep=([^\r\n])/i.exec(source.head)?.[1]
  const readings = (declared ? [declared] : DELIMITERS).map((delimiter): [string, string[][]] => [
    delimiter,
    // The head may end inside a quoted cell.
    parseText(source.head, { ...dialect(delimiter), to: PREVIEW_ROWS, skip_records_with_error: true }),
  ])
  const {
    of: delimiter,
    above,
    header,
    preview,
  } = findHeader(readings, settings) ?? refuse('line 1 opens a quote that is never closed')
  checkSize(0, header.length)
  const decimal = delimiter === ',' ? 'point' : undefined
  return { format: 'csv', header, preview, decimal, each: (visit) => eachRow(source, delimiter, above, visit) }
}
