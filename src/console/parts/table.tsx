import type { ComponentChildren, VNode } from 'preact'
import { type Query, useQuery } from '../addresses.ts'
import type { Load } from '../load.ts'
import { showFromTop } from '../scroll.ts'
import { Loaded } from './states.tsx'

/** `kind` is a class: `number` aligns right, and `lead` heads the row on a phone. */
export type Column<T> = [title: string, cell: (row: T) => ComponentChildren, kind?: string]

interface TableProps<T> {
  name: string
  rows: T[]
  columns: (Column<T> | false)[]
  /** Shown in place of a table with no rows. By default nothing is. */
  empty?: VNode
}

/** On a phone each row becomes a block, and each cell is labelled by its column. */
export function Table<T>({ name, rows, columns, empty }: TableProps<T>): VNode | null {
  if (rows.length === 0) return empty ?? null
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

/** A link to another page of the same list. */
export const PageLink = ({ text, changes }: { text: string; changes: Query }): VNode => (
  <a class="button" href={useQuery().changed(changes)} onClick={({ currentTarget }) => showFromTop(currentTarget)}>
    {text}
  </a>
)

/** Links through a list that pages by cursor. The address keeps the cursor, under the name `param`. */
export function CursorPager({ next, param = 'cursor' }: { next: string | null; param?: string }): VNode | null {
  const cursor = useQuery().query[param]
  if (!next && !cursor) return null
  return (
    <div class="pager">
      {cursor && <PageLink text="First page" changes={{ [param]: undefined }} />}
      {next && <PageLink text="Next page" changes={{ [param]: next }} />}
    </div>
  )
}

interface PagedProps<P, T> extends Omit<TableProps<T>, 'rows'> {
  load: Load<P>
  rowsOf(page: P): T[]
  param?: string
}

export function PagedTable<P extends { next_cursor: string | null }, T>(props: PagedProps<P, T>): VNode {
  return (
    <Loaded load={props.load}>
      {(page) => (
        <>
          <Table {...props} rows={props.rowsOf(page)} />
          <CursorPager next={page.next_cursor} param={props.param} />
        </>
      )}
    </Loaded>
  )
}
