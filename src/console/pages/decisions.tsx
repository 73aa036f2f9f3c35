import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'
import type { EntryView } from '../../protocol/routes/log.ts'
import { decisionId, decisionIndex, type EntryOf } from '../../protocol/stored/entries.ts'
import { to, useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { moment } from '../format.ts'
import { useLoad } from '../load.ts'
import { FEED_PAGE } from '../parts/feed.tsx'
import { Field, onSubmit, REQUIRED } from '../parts/fields.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { DelegateLink, PartyLink } from '../parts/links.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { CursorPager, Table } from '../parts/table.tsx'
import { useViewer } from '../viewer.ts'

function Finder(): VNode {
  const { route } = useLocation()
  const [text, setText] = useState('')
  const id = text.trim()
  return (
    <form
      class="filters"
      onSubmit={onSubmit(() => route(decisionIndex(id) === undefined ? to.task(id) : to.decision(id)))}
    >
      <Field name="search" title="Task or decision id" input={REQUIRED} value={text} onInput={setText} />
      <button type="submit">Open</button>
    </form>
  )
}

function DecisionTable({ entries }: { entries: EntryView[] }): VNode {
  if (entries.length === 0)
    return <Empty title="No decisions yet">A router asks for one with POST /v1/decisions.</Empty>
  return (
    <Table
      name="Decisions, newest first"
      rows={entries as (EntryView & Pick<EntryOf<'decision'>, 'query' | 'delegate_id'>)[]}
      columns={[
        [
          'Decision',
          ({ log_index }) => <a href={to.decision(decisionId(log_index))}>Decision {log_index}</a>,
          'lead tight',
        ],
        ['Skill', ({ query }) => query.skill],
        ['Chose', ({ delegate_id, query }) => <DelegateLink id={delegate_id} skill={query.skill} />],
        ['Task', ({ query: { task_id } }) => task_id && <a href={to.task(task_id)}>{task_id}</a>],
        ['Router', ({ by }) => <PartyLink id={by} />],
        ['When', ({ at }) => moment(at), 'tight muted'],
      ]}
    />
  )
}

export function DecisionsPage(): VNode {
  const { party, oversees } = useViewer()
  const { cursor } = useQuery().query
  const query = { kind: 'decision', order: 'newest', proofs: false, cursor, limit: FEED_PAGE } as const
  const load = useLoad(
    () => (oversees ? api.history(query) : api.principalHistory({ id: party?.id ?? '', ...query })),
    [cursor],
  )
  return (
    <Page title="Decisions" about="Which delegate was chosen for each task, and why.">
      <Finder />
      <Card title="Latest decisions">
        <Loaded load={load}>
          {({ entries, next_cursor }) => (
            <>
              <DecisionTable entries={entries} />
              <CursorPager next={next_cursor} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  )
}
