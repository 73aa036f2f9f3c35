import type { VNode } from 'preact'
import type { HistoryPage } from '../../protocol/routes/log.ts'
import { ENTRY_KINDS, type EntryKind } from '../../protocol/stored/entries.ts'
import { useQuery } from '../addresses.ts'
import { dateTime } from '../format.ts'
import { type Load, useReply } from '../load.ts'
import { EntrySummary } from './entry-summary.tsx'
import { optionsOf } from './fields.tsx'
import { Filter } from './filter.tsx'
import { Card } from './layout.tsx'
import { EntryLink, PartyLink } from './links.tsx'
import { NamePill } from './pills.tsx'
import { Empty } from './states.tsx'
import { PagedTable } from './table.tsx'

export const LATEST = { order: 'newest', proofs: false, limit: 20 } as const

export const KindFilter = (): VNode => <Filter name="kind" title="Kind" options={optionsOf(ENTRY_KINDS, 'Any kind')} />

export function Feed({ load }: { load: Load<HistoryPage> }): VNode {
  return (
    <PagedTable
      load={load}
      name="Entries, newest first"
      rowsOf={(page) => page.entries}
      empty={<Empty title="No entries match">{load.data?.next_cursor && 'The next page searches further back.'}</Empty>}
      columns={[
        ['Entry', ({ log_index }) => <EntryLink index={log_index} />, 'tight'],
        ['Kind', ({ kind }) => <NamePill of={kind} />, 'tight'],
        ['What happened', (entry) => <EntrySummary of={entry} />, 'lead'],
        ['By', ({ by }) => <PartyLink id={by} />, 'name'],
        ['When', ({ at }) => dateTime(at), 'tight muted'],
      ]}
    />
  )
}

/** A party's entries, with the kind and the page taken from the address. */
export function History({ id, title = 'History' }: { id: string; title?: string }): VNode {
  const { kind, cursor } = useQuery().query
  const load = useReply('principalHistory', { ...LATEST, id, kind: kind as EntryKind, cursor })
  return (
    <Card title={title} actions={<KindFilter />}>
      <Feed load={load} />
    </Card>
  )
}
