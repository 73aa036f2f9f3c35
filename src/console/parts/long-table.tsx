import type { ComponentProps, VNode } from 'preact'
import { useQuery } from '../addresses.ts'
import { CursorPager, Table } from './table.tsx'

const PAGE = 20

/** Shows rows that were loaded together a page at a time. The address keeps the place, under the name `param`. */
export function LongTable<T>({ param, ...table }: ComponentProps<typeof Table<T>> & { param: string }): VNode {
  const first = Math.max(0, Number(useQuery().query[param]) || 0)
  const end = first + PAGE
  return (
    <>
      <Table {...table} rows={table.rows.slice(first, end)} />
      <CursorPager param={param} next={end < table.rows.length ? String(end) : null} />
    </>
  )
}
