import type { ComponentChildren, VNode } from 'preact'
import { useQuery } from '../addresses.ts'

/** `kind` is a class: `number` aligns right, and `lead` heads the row on a phone. */
export type Column<T> = [title: string, cell: (row: T) => ComponentChildren, kind?: string]

/** On a phone each row becomes a block, and each cell is labelled by its column. */
export function Table<T>({ name, rows, columns }: { name: string; rows: T[]; columns: (Column<T> | false)[] }): VNode {
  const shown = columns.filter((column) => column !== false)
  return (
    <table aria-label={name}>
      <thead>
        <tr>
          {shown.map(([title, , kind]) => (
            <th key={title} scope="col" class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, place) => (
          <tr key={place}>
            {shown.map(([title, cell, kind]) => (
              <td key={title} class={kind} data-label={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  )
}

/** Links through a list that pages by cursor, which is kept in the address under `name`. */
export function CursorPager({ next, name = 'cursor' }: { next: string | null; name?: string }): VNode | null {
  const { query, changed } = useQuery()
  if (!next && !query[name]) return null
  return (
    <div class="pager">
      {query[name] && (
        <a class="button" href={changed({ [name]: undefined })}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={changed({ [name]: next })}>
          Next page
        </a>
      )}
    </div>
  )
}
