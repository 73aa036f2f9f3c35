// Log entries for people, and for spreadsheets.

import type { EntryView } from '../../../protocol/routes/log.ts'
import { summariseEntry } from '../../../read-models/entry-summary.ts'
import { asUtc, table } from '../../output.ts'

function summaryOf(view: EntryView): string {
  const summary = summariseEntry(view).map((part) => (typeof part === 'string' ? part : part.text))
  const said = view.annex?.reason ?? view.annex?.message ?? view.annex?.text
  return `${summary.join('')}${said ? `: "${said}"` : ''}${view.erased ? ' (annex erased)' : ''}`
}

/** In one party's history, its id would start nearly every line. */
function withoutSubject(summary: string, id: string | undefined): string {
  const opening =
    id !== undefined && [', ', ': ', ' '].map((mark) => id + mark).find((start) => summary.startsWith(start))
  return opening ? summary.slice(opening.length) : summary
}

export function entryTable(entries: EntryView[], subject: string | undefined): string[] {
  const rows = entries.map((view) => {
    const { log_index, at, kind, by } = view
    return [log_index, asUtc(at), kind, by, withoutSubject(summaryOf(view), subject)]
  })
  return table(['ENTRY', 'TIME (UTC)', 'KIND', 'BY', 'WHAT'], rows)
}

const MEMBERS =
  'log_index at kind by id delegate_id skill model_version issuer benchmark claim_type quality_score sample_size task_id score latency_ms cost_usd'.split(
    ' ',
  )

export const ENTRY_COLUMNS = [...MEMBERS, 'summary']

export const entryCells = (view: EntryView): unknown[] => [...MEMBERS.map((name) => view[name]), summaryOf(view)]
