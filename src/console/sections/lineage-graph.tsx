// Who handed a task to whom. Nested lists carry the structure, and the style sheet draws the edges.
import type { ComponentChildren, VNode } from 'preact'
import type { Hop, TaskLineage } from '../../protocol/routes/lineage.ts'
import { to } from '../addresses.ts'
import { score } from '../format.ts'
import { Facts } from '../parts/layout.tsx'
import { DelegateLink, EntryLink, PartyLink } from '../parts/links.tsx'
import { NamePill, Pill, violationPill } from '../parts/pills.tsx'
import { useViewer } from '../viewer.ts'

const SOURCES: Record<Hop['source'], string> = {
  report: '',
  self_report: ', a self-report',
  provenance: ", in a result's provenance",
}

function HopCard({ hop, taskId }: { hop: Hop; taskId: string }): VNode {
  const { readsHistoryOf } = useViewer()
  const { delegate_id, skill, violations, error, reported_by, source } = hop
  // A step of someone's provenance may name a delegate that was never registered.
  const name = source === 'provenance' ? delegate_id : <DelegateLink id={delegate_id} skill={skill ?? undefined} />
  const tone = violations.length > 0 ? 'bad' : error ? 'warn' : source === 'report' ? 'good' : 'plain'
  return (
    <div class={`hop ${tone}`}>
      <strong>{name}</strong>
      <div class="actions">
        <NamePill of={hop.verification_status} />
        {hop.void && <NamePill of="void" />}
        {error && <Pill tone="warn">{error}</Pill>}
        {violations.map(({ code }) => violationPill(code))}
      </div>
      <Facts
        of={{
          Model: hop.model_version,
          Skill: skill,
          Subtask: hop.task_id !== taskId && hop.task_id,
          Score: hop.outcome === 'ungraded' ? 'Ungraded' : score(hop.score),
          Fallback: hop.fallback && 'Not in the trust score',
          Contract: hop.contract_id,
          'Says so': `${reported_by}${SOURCES[source]}`,
          Entry: <EntryLink index={hop.log_index} may={readsHistoryOf(delegate_id) || readsHistoryOf(reported_by)} />,
        }}
      />
    </div>
  )
}

const Branch = ({ card, below }: { card: ComponentChildren; below: VNode[] }): VNode => (
  <li>
    {card}
    {below.length > 0 && <ul>{below}</ul>}
  </li>
)

export function LineageGraph({ of: { task_id, hops, decisions } }: { of: TaskLineage }): VNode {
  // Each hop comes before those that it led to, so going backwards finds its branches already made.
  const branches = hops.map((): VNode[] => [])
  const callers = new Map<string, VNode[]>(decisions.map(({ router }) => [router, []]))
  for (const { parent, reported_by } of hops) if (parent === null) callers.set(reported_by, [])
  for (const [place, hop] of [...hops.entries()].reverse()) {
    const siblings = hop.parent === null ? callers.get(hop.reported_by) : branches[hop.parent]
    siblings?.unshift(
      <Branch key={place} card={<HopCard hop={hop} taskId={task_id} />} below={branches[place] ?? []} />,
    )
  }
  const origin = (caller: string): VNode => (
    <div class="hop origin info">
      <strong>
        <PartyLink id={caller} />
      </strong>
      {decisions
        .filter(({ router }) => router === caller)
        .map(({ id, delegate_id }) => (
          <small key={id}>
            <a href={to.decision(id)}>{id}</a> chose {delegate_id}
          </small>
        ))}
    </div>
  )
  return (
    <ul class="lineage" aria-label="Hops">
      {[...callers].map(([caller, below]) => (
        <Branch key={caller} card={origin(caller)} below={below} />
      ))}
    </ul>
  )
}
