// A table in a sheet of an .xlsx workbook.
import { zipSync } from 'fflate'
import readWorkbook from 'read-excel-file/node'
import { quote } from '../../../../protocol/errors.ts'
import { listed, refuse, refuseAsDamaged, refuseAsEmpty } from '../../../errors.ts'
import { type Archive, withArchive } from '../../../files/zip.ts'
import { IMPORT_LIMITS, mebibytes } from '../../../limits.ts'
import { flag } from '../../../options/flags.ts'
import type { ReadContext } from '../../reader.ts'
import { cellText, findHeader, PREVIEW_ROWS, type Table } from '../table.ts'

const PARTS = /^xl\/(?:[^/]+\.xml|worksheets\/[^/]+\.xml|_rels\/workbook\.xml\.rels)$/
const ADDRESS = /\sr\s*=\s*["']([A-Z]*)(\d+)["']/g
const ERROR_CELL = /(<(?:\w+:)?c\s[^<>]*?\bt=["'])e(?=["'])/g

const FORMULA_WITHOUT_RESULT = /<c( [^<>]*)><f[^<>]*>(?:[^<]*<\/f>)?(?:<v ?\/>|<v>(0?)<\/v>)?<\/c>/g
const UNCALCULATED = 'a formula with no result; open the workbook in a spreadsheet and save it'

/**
 * A library that writes a formula does not calculate it. It stores nothing or 0, and asks to be recalculated on
 * opening. As text, such a cell is refused if it is read.
 */
function markUncalculated(sheet: string, awaitsCalculation: boolean): string {
  return sheet.replace(FORMULA_WITHOUT_RESULT, (cell, attributes: string, stored?: string) =>
    !awaitsCalculation && (stored === '0' || / t="/.test(attributes))
      ? cell
      : `<c${attributes.replace(/ t="\w+"/, '')} t="str"><v>${UNCALCULATED}</v></c>`,
  )
}

/** The reader fills in the whole rectangle up to the last row and column, however few cells are in use. */
function areaOf(sheet: string): number {
  let [rows, last] = [0, 'A']
  for (const [, column = '', row] of sheet.matchAll(ADDRESS)) {
    rows = Math.max(rows, Number(row))
    if (column.length > last.length || (column.length === last.length && column > last)) last = column
  }
  return rows * [...last].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0)
}

/** The reader has no limits of its own, so it is given an archive of only the parts that were checked here. */
async function checkedParts({ names, read, size }: Archive): Promise<Buffer> {
  if (!names.includes('xl/workbook.xml'))
    refuseAsEmpty('it is a zip, but neither an Inspect log nor an .xlsx workbook: unpack it, or save it as .xlsx')
  const { workbookBytes, workbookCells } = IMPORT_LIMITS
  const total = names.reduce((sum, name) => sum + size(name), 0)
  if (total > workbookBytes)
    refuse(`it inflates to ${mebibytes(total)}, past the limit of ${mebibytes(workbookBytes)}: save it as CSV`)
  const parts: Record<string, Buffer> = {}
  const workbook = await read('xl/workbook.xml', workbookBytes)
  const awaitsCalculation = /fullCalcOnLoad="(?:1|true)"/.test(workbook.toString('latin1'))
  let cells = 0
  for (const name of names) {
    parts[name] = await read(name, workbookBytes)
    const xml = parts[name].toString('latin1')
    if (!xml.includes('sheetData')) continue
    cells += areaOf(xml)
    if (cells > workbookCells) refuse(`its sheets span more than the limit of ${workbookCells} cells: save it as CSV`)
    // The reader takes #DIV/0! for an empty cell, which would leave the row out. As text, it is refused.
    if (/\st=["']e["']|<f[ >]/.test(xml))
      parts[name] = Buffer.from(markUncalculated(xml.replace(ERROR_CELL, '$1str'), awaitsCalculation), 'latin1')
  }
  return Buffer.from(zipSync(parts, { level: 0 }).buffer)
}

/** A spreadsheet shows 15 digits, so a formula's 1.0000000000000002 is 1. */
const textOf = (value: unknown): string =>
  cellText(typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(15)) : value)

export async function workbookTable({ source, settings, note }: Omit<ReadContext, 'tasks'>): Promise<Table> {
  const sheets = await readWorkbook(await withArchive(source.path, PARTS, checkedParts)).catch((error) =>
    refuseAsDamaged('the workbook', error),
  )
  const filled = sheets.flatMap(({ sheet, data }) => {
    const heading = findHeader([[data, data.slice(0, PREVIEW_ROWS).map((row) => row.map(textOf))]], settings)
    return heading && (settings.sheet ?? sheet) === sheet ? { ...heading, sheet } : []
  })
  const known = filled.filter(({ likeness }) => likeness > 0)
  const candidates = known.length > 0 ? known : filled
  const [chosen] = candidates
  if (!chosen) {
    if (settings.sheet === undefined) refuseAsEmpty('it is empty')
    refuse(
      `${flag('sheet')} ${quote(settings.sheet)} is empty, or not among ${listed(sheets.map(({ sheet }) => sheet))}`,
    )
  }
  if (candidates.length > 1)
    refuse(
      `the results could be in any of ${listed(candidates.map(({ sheet }) => sheet))}: choose with ${flag('sheet')}`,
    )
  if (filled.length > 1) note(`read the sheet ${quote(chosen.sheet)}; ${flag('sheet')} chooses another`)
  const { of: rows, above, header, preview } = chosen
  const each: Table['each'] = async (visit) => {
    for (let at = above + 1; at < rows.length; at++) {
      const visited = visit(rows[at]?.map(textOf) ?? [], at + 1)
      if (visited instanceof Promise) await visited
    }
  }
  return { format: 'xlsx', header, preview, decimal: 'point', each }
}
