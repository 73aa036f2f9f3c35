import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'
import type { EntryView } from '../../protocol/routes/log.ts'
import { decisionId, decisionIndex, type EntryOf } from '../../protocol/stored/entries.ts'
import { to, useQuery } from '../addresses.ts'
import { dateTime } from '../format.ts'
import { useReply } from '../load.ts'
import { LATEST } from '../parts/feed.tsx'
import { Field, onSubmit, REQUIRED } from '../parts/fields.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { DelegateLink, PartyLink } from '../parts/links.tsx'
import { Empty } from '../parts/states.tsx'
import { PagedTable } from '../parts/table.tsx'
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

type DecisionView = EntryView & Pick<EntryOf<'decision'>, 'query' | 'delegate_id'>

const decisionLink = ({ log_index }: EntryView): VNode => (
  <a href={to.decision(decisionId(log_index))}>Decision {log_index}</a>
)

export function DecisionsPage(): VNode {
  const { party, readsAll } = useViewer()
  const { cursor } = useQuery().query
  const query = { ...LATEST, kind: 'decision', cursor } as const
  const load = useReply(readsAll ? 'history' : 'principalHistory', readsAll ? query : { ...query, id: party?.id })
  return (
    <Page title="Decisions" about="Which delegate was chosen for each task, and why.">
      <Finder />
      <Card title="Latest decisions">
        <PagedTable
          load={load}
          name="Decisions, newest first"
          rowsOf={(page) => page.entries as DecisionView[]}
          empty={<Empty title="No decisions yet">A router asks for one with POST /v1/decisions.</Empty>}
          columns={[
            ['Decision', decisionLink, 'lead tight'],
            ['Skill', ({ query }) => query.skill],
            ['Chose', ({ delegate_id, query }) => <DelegateLink id={delegate_id} skill={query.skill} />],
            ['Task', ({ query: { task_id } }) => task_id && <a href={to.task(task_id)}>{task_id}</a>],
            ['Router', ({ by }) => <PartyLink id={by} />],
            ['When', ({ at }) => dateTime(at), 'tight muted'],
          ]}
        />
      </Card>
    </Page>
  )
}
