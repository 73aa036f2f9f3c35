import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'
import { decisionIndex } from '../../protocol/entries.ts'
import { to, useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { useLoad } from '../load.ts'
import { FEED_PAGE, Feed } from '../parts/feed.tsx'
import { Field, onSubmit, REQUIRED } from '../parts/fields.tsx'
import { Card, Page } from '../parts/layout.tsx'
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
        <Feed load={load} />
      </Card>
    </Page>
  )
}
