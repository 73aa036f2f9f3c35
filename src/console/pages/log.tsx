import type { VNode } from 'preact'
import { toBase64 } from '#platform'
import { openCheckpoint } from '../../log/checkpoint.ts'
import type { EntryKind } from '../../protocol/stored/entries.ts'
import { useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { count } from '../format.ts'
import { useLoad, useReply } from '../load.ts'
import { Code } from '../parts/code.tsx'
import { Feed, History, KindFilter, LATEST } from '../parts/feed.tsx'
import { Filter, SearchFilter } from '../parts/fields.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { Pill } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { useViewer } from '../viewer.ts'

function Checkpoint(): VNode {
  const load = useLoad(async () => {
    const [note, key] = await Promise.all([api.checkpoint(), api.logKey()])
    return { note, key, ...openCheckpoint(note, key.trim()) }
  }, [])
  return (
    <Card title="Checkpoint" actions={load.data && <Pill tone="good">Signature checked in this browser</Pill>}>
      <Loaded load={load}>
        {({ note, key, origin, size, root }) => (
          <>
            <Facts
              of={{
                Entries: count(size),
                Origin: origin,
                Root: <code>{toBase64(root)}</code>,
                Key: <code>{key}</code>,
              }}
            />
            <Code summary="The signed note" name="the checkpoint" text={note} />
          </>
        )}
      </Loaded>
    </Card>
  )
}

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
  return (
    <Page title="The log" about="Everything that the registry knows, in an order that cannot change unnoticed.">
      <Checkpoint />
      {may('searchLog') ? <WholeLog /> : party && <History id={party.id} title="Your entries" />}
    </Page>
  )
}
