import type { VNode } from 'preact'
import type { HistoryPage } from '../../protocol/routes/log.ts'
import { ENTRY_KINDS, type EntryKind } from '../../protocol/stored/entries.ts'
import { useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { moment } from '../format.ts'
import { type Load, useLoad } from '../load.ts'
import { EntrySummary } from './entry-summary.tsx'
import { Filter, optionsOf } from './fields.tsx'
import { Card } from './layout.tsx'
import { EntryLink, PartyLink } from './links.tsx'
import { Term } from './pills.tsx'
import { Empty, Loaded } from './states.tsx'
import { CursorPager, Table } from './table.tsx'

export const FEED_PAGE = 20

export const KindFilter = (): VNode => <Filter name="kind" title="Kind" options={optionsOf(ENTRY_KINDS, 'Any kind')} />

export function Feed({ load }: { load: Load<HistoryPage> }): VNode {
  return (
    <Loaded load={load}>
      {({ entries, next_cursor }) => (
        <>
          {entries.length === 0 ? (
            <Empty title="No entries match">{next_cursor && 'The next page searches further back.'}</Empty>
          ) : (
            <Table
              name="Entries, newest first"
              rows={entries}
              columns={[
                ['Entry', ({ log_index }) => <EntryLink index={log_index} />, 'tight'],
                ['Kind', ({ kind }) => <Term of={kind} />, 'tight'],
                ['What happened', (entry) => <EntrySummary of={entry} />, 'lead'],
                ['By', ({ by }) => <PartyLink id={by} />, 'name'],
                ['When', ({ at }) => moment(at), 'tight muted'],
              ]}
            />
          )}
          <CursorPager next={next_cursor} />
        </>
      )}
    </Loaded>
  )
}

/** A party's entries, with the kind and the page taken from the address. */
export function History({ id, title = 'History' }: { id: string; title?: string }): VNode {
  const { kind, cursor } = useQuery().query
  const load = useLoad(
    () =>
      api.principalHistory({ id, kind: kind as EntryKind, cursor, order: 'newest', proofs: false, limit: FEED_PAGE }),
    [id, kind, cursor],
  )
  return (
    <Card title={title} actions={<KindFilter />}>
      <Feed load={load} />
    </Card>
  )
}
