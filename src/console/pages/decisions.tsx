import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'
import type { EntryView } from '../../protocol/routes/log.ts'
import { decisionId, type EntryOf } from '../../protocol/stored/entries.ts'
import { indexNamed } from '../../protocol/text/numbered.ts'
import { to, useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { hasCode } from '../errors.ts'
import { dateTime } from '../format.ts'
import { useAction, useReply } from '../load.ts'
import { LATEST } from '../parts/feed.tsx'
import { Field, onSubmit, REQUIRED } from '../parts/fields.tsx'
import { Card, Page } from '../parts/layout.tsx'
import { DelegateLink, PartyLink } from '../parts/links.tsx'
import { Empty, ErrorNotice } from '../parts/states.tsx'
import { PagedTable } from '../parts/table.tsx'
import { useViewer } from '../viewer.ts'

/** A number alone may also be a task's id, so it opens a decision only if there is one. */
async function addressOf(text: string): Promise<string> {
  const index = indexNamed(text)
  if (index === undefined) return to.task(text)
  const id = decisionId(index)
  if (!/^\d+$/.test(text)) return to.decision(id)
  try {
    return to.decision((await api.getDecision({ id })).id)
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND') || hasCode(error, 'FORBIDDEN')) return to.task(text)
    throw error
  }
}

function Finder(): VNode {
  const { route } = useLocation()
  const [text, setText] = useState('')
  const finding = useAction(async (typed: string) => typed && route(await addressOf(typed)))
  return (
    <>
      <form class="filters" onSubmit={onSubmit(() => finding.start(text.trim()))}>
        <Field name="search" title="Task or decision id" input={REQUIRED} value={text} onInput={setText} />
        <button type="submit">Open</button>
      </form>
      {finding.error && <ErrorNotice error={finding.error} />}
    </>
  )
}

type DecisionView = EntryView & Pick<EntryOf<'decision'>, 'query' | 'delegate_id'>

const decisionLink = ({ log_index }: EntryView): VNode => (
  <a href={to.decision(decisionId(log_index))}>Decision {log_index}</a>
)

function Latest(): VNode {
  const { party, readsAll } = useViewer()
  const { cursor } = useQuery().query
  const query = { ...LATEST, kind: 'decision', cursor } as const
  const load = useReply(readsAll ? 'history' : 'principalHistory', readsAll ? query : { ...query, id: party?.id })
  return (
    <Card title={readsAll ? 'Latest decisions' : 'Your latest decisions'}>
      <PagedTable
        load={load}
        name="Decisions, newest first"
        rowsOf={(page) => page.entries as DecisionView[]}
        empty={
          <Empty title={readsAll ? 'No decisions yet' : 'You have asked for no decision yet'}>
            A router asks for one with POST /v1/decisions.
          </Empty>
        }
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
  )
}

export function DecisionsPage(): VNode {
  const { party, may } = useViewer()
  return (
    <Page title="Decisions" about="Which delegate was chosen for each task, and why.">
      {may('getDecision') ? (
        <>
          <Finder />
          <Latest />
        </>
      ) : (
        <Empty title={`The role ${party?.role} may not see decisions`}>
          A decision is shown to admins, auditors, and the router that asked for it.
        </Empty>
      )}
    </Page>
  )
}
