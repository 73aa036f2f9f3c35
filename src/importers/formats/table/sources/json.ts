// A table as JSON Lines or a JSON array, with an object for each row.
import { isObject } from '../../../../protocol/is-object.ts'
import { refuse } from '../../../errors.ts'
import type { Row, Rows } from '../../../files/json.ts'
import type { Settings } from '../../../options/settings.ts'
import { headerLikeness } from '../header.ts'
import { cellText, checkSize, PREVIEW_ROWS, type Table } from '../table.ts'

/**
 * An object is one row, unless its members are all objects. They are then rows by name, or columns as pandas writes
 * them, whichever gives the more usual header. A row's name goes in the column `index`.
 */
export function rowsOfObject(document: Record<string, unknown>, settings: Settings): object[] {
  if (!Object.values(document).every(isObject)) return [document]
  const members = Object.entries(document as Record<string, Record<string, unknown>>)
  const inner = Object.keys(members[0]?.[1] ?? {})
  if (headerLikeness(Object.keys(document), settings) <= headerLikeness(inner, settings))
    return members.map(([index, row]) => ({ index, ...row }))
  const rows = new Map<string, [string, unknown][]>()
  for (const [name, column] of members) {
    for (const [index, value] of Object.entries(column)) {
      if (!rows.has(index)) rows.set(index, [['index', index]])
      rows.get(index)?.push([name, value])
    }
  }
  return Array.from(rows.values(), (cells) => Object.fromEntries(cells))
}

/** A member that only some rows have is a column too, and a nested one is named by its path: `metrics.accuracy`. */
export async function jsonTable(format: 'json' | 'jsonl', rows: () => Rows): Promise<Table> {
  const header: string[] = []
  const positions = new Map<string, number>()

  function fill(cells: string[], members: Record<string, unknown>, path: string): void {
    for (const key in members) {
      const [name, value] = [path + key, members[key]]
      if (isObject(value)) {
        fill(cells, value, `${name}.`)
        continue
      }
      if (!positions.has(name)) {
        positions.set(name, header.push(name.trim()) - 1)
        checkSize(0, header.length)
      }
      cells[positions.get(name) as number] = cellText(value)
    }
  }

  function cellsOf({ place, value }: Row): string[] {
    const cells = header.map(() => '')
    if (isObject(value)) fill(cells, value, '')
    else if (value !== null) refuse(`${place} is not an object, as each row of a table must be`)
    return cells
  }

  const preview: string[][] = []
  for await (const row of rows()) if (preview.push(cellsOf(row)) === PREVIEW_ROWS) break
  const each: Table['each'] = async (visit) => {
    for await (const row of rows()) {
      const visited = visit(cellsOf(row), row.number)
      if (visited instanceof Promise) await visited
    }
  }
  return { format, header, preview, decimal: 'point', each }
}
