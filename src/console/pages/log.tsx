import type { VNode } from 'preact'
import type { EntryKind } from '../../protocol/stored/entries.ts'
import { useQuery } from '../addresses.ts'
import { useReply } from '../load.ts'
import { Feed, History, KindFilter, LATEST } from '../parts/feed.tsx'
import { Filter, SearchFilter } from '../parts/filter.tsx'
import { Card, Nav, type NavLink, Page } from '../parts/layout.tsx'
import { Checkpoint } from '../sections/checkpoint.tsx'
import { Following } from '../sections/following.tsx'
import { useViewer } from '../viewer.ts'

function WholeLog(): VNode {
  const { search, match, kind, cursor } = useQuery().query
  const load = useReply('searchLog', {
    search,
    exact: match === 'whole',
    kind: kind as EntryKind,
    cursor,
    limit: LATEST.limit,
  })
  return (
    <Card title="Entries" about="Newest first. Open one to check its proof.">
      <div class="filters">
        <SearchFilter placeholder="An id, or an entry's number" />
        <Filter
          name="match"
          title="Match"
          options={[
            ['', 'Part of an id'],
            ['whole', 'The whole id'],
          ]}
        />
        <KindFilter />
      </div>
      <Feed load={load} />
    </Card>
  )
}

export function LogPage(): VNode {
  const { party, may } = useViewer()
  const showsFollowing = useQuery().query.view === 'following' && may('listSources')
  const views: NavLink[] = [
    ['Entries', '/console/log', !showsFollowing],
    ['Following and relay', '/console/log?view=following', showsFollowing],
  ]
  return (
    <Page title="The log" about="Everything that the registry knows, in an order that cannot change unnoticed.">
      {may('listSources') && <Nav tabs name="Views of the log" links={views} />}
      {showsFollowing ? (
        <Following />
      ) : (
        <>
          <Checkpoint />
          {may('searchLog') ? <WholeLog /> : party && <History id={party.id} title="Your entries" />}
        </>
      )}
    </Page>
  )
}
