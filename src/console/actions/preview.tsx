import { Fragment, type VNode } from 'preact'
import type { Preview } from '../../protocol/routes/previews.ts'
import { previewTables, type TextTable } from '../../protocol/text/previews.ts'
import type { Load } from '../load.ts'
import { Message } from '../parts/states.tsx'
import { type Column, Table } from '../parts/table.tsx'

const columnsOf = ({ header }: TextTable): Column<string[]>[] =>
  header.map((title, place) => [title, (row) => row[place], ['lead', 'muted'][place] ?? 'tight'])

/** The registry's own account of a write that it has tried. The dialog shows a refusal. */
export function WhatWillChange({ load, isGrave }: { load: Load<Preview | null>; isGrave: boolean }): VNode | null {
  const { data, error, busy } = load
  if (error) return null
  const waiting = busy ? 'The registry is trying it…' : 'Fill in the form, and the registry tries it first.'
  return (
    <div class="stack preview" aria-busy={busy}>
      <div class={`notice ${isGrave ? 'warn' : ''}`} role="status">
        <Message title="What will change">{data ? [...data.summary, ...data.notes].join(' ') : waiting}</Message>
      </div>
      {data &&
        previewTables(data).map((table) => (
          <Fragment key={table.title}>
            <h3>{table.title}</h3>
            <Table name={table.title} rows={table.rows} columns={columnsOf(table)} />
          </Fragment>
        ))}
    </div>
  )
}
