// A table as JSON Lines or a JSON array, with an object for each row.
import { refuse } from '../../../errors.ts'
import type { Row, Rows } from '../../../files/json.ts'
import { isObject } from '../../reader.ts'
import { cellText, checkSize, PREVIEW_ROWS, type Table } from '../table.ts'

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
