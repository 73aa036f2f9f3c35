// Who handed a task to whom. Nested lists carry the structure, and the style sheet draws the edges.
import type { ComponentChildren, VNode } from 'preact'
import type { Hop, TaskLineage } from '../../protocol/routes/lineage.ts'
import { taskBehind } from '../../protocol/stored/retries.ts'
import { lateScoresInWords, NOT_COUNTED, resultInBrief } from '../../protocol/text/reports.ts'
import { ACCEPT } from '../../ranking/rule2/constants.ts'
import { to } from '../addresses.ts'
import { label, score } from '../format.ts'
import { Facts } from '../parts/layout.tsx'
import { DelegateLink, EntryLink, LinkIf, PartyLink } from '../parts/links.tsx'
import { NamePill, Pill, violationPill } from '../parts/pills.tsx'
import { useViewer } from '../viewer.ts'

const SOURCES: Record<Hop['source'], string> = {
  report: '',
  self_report: ', a self-report',
  provenance: ", in a result's provenance",
}

function toneOf({ violations, outcome, score, source, void: isVoid }: Hop, hasProblem: boolean): string {
  if (isVoid) return 'plain'
  if (violations.length > 0 || (score !== null && score < ACCEPT)) return 'bad'
  if (hasProblem || outcome === 'unavailable') return 'warn'
  return score !== null && source === 'report' ? 'good' : 'plain'
}

/** Which task a hop worked on, where that is not the page's. */
function taskFacts(hop: Hop, taskId: string): Record<string, ComponentChildren> {
  const { task_id, parent_task_id: parent } = hop
  if (parent === null) return { Task: task_id !== taskId && task_id }
  const isRetry = taskBehind({ task_id, parent_task_id: parent }) === parent
  return {
    [isRetry ? 'Retry' : 'Subtask']: task_id,
    [isRetry ? 'Of' : 'Part of']: <LinkIf may={parent !== taskId} href={to.task(parent)} text={parent} />,
  }
}

function HopCard({ hop, taskId, problems }: { hop: Hop; taskId: string; problems: TaskLineage['problems'] }): VNode {
  const { readsHistoryOf } = useViewer()
  const { delegate_id, skill, violations, error, not_counted, reported_by, source } = hop
  // A step of someone's provenance may name a delegate that was never registered.
  const name = source === 'provenance' ? delegate_id : <DelegateLink id={delegate_id} skill={skill ?? undefined} />
  return (
    <div class={`hop ${toneOf(hop, problems.length > 0)}`}>
      <div class="actions">
        <strong>{name}</strong>
        {hop.step !== null && <Pill tone="info">Step {hop.step}</Pill>}
        {hop.fallback && hop.step === null && <NamePill of="fallback" />}
        <NamePill of={hop.verification_status} />
        {hop.void && <NamePill of="void" />}
        {error && <Pill tone="warn">{error}</Pill>}
        {violations.map(({ code }) => violationPill(code))}
        {problems.map(({ code }) => (
          <Pill key={code} tone="warn">
            {label(code)}
          </Pill>
        ))}
      </div>
      <Facts
        of={{
          Score: source !== 'provenance' && (error === null ? resultInBrief(hop) : score(hop.score)),
          'Late scores': lateScoresInWords(hop),
          Model: hop.model_version,
          Skill: skill,
          ...taskFacts(hop, taskId),
          Contract: hop.contract_id,
          'Says so': `${reported_by}${SOURCES[source]}`,
          Entry: <EntryLink index={hop.log_index} may={readsHistoryOf(delegate_id) || readsHistoryOf(reported_by)} />,
        }}
      />
      {not_counted && <small>Not counted: {NOT_COUNTED[not_counted]}.</small>}
    </div>
  )
}

const Branch = ({ card, below }: { card: ComponentChildren; below: VNode[] }): VNode => (
  <li>
    {card}
    {below.length > 0 && <ul>{below}</ul>}
  </li>
)

export function LineageGraph({ of: { task_id, hops, decisions, problems } }: { of: TaskLineage }): VNode {
  // Each hop comes before those that it led to, so going backwards finds its branches already made.
  const branches = hops.map((): VNode[] => [])
  const callers = new Map<string, VNode[]>(decisions.map(({ router }) => [router, []]))
  for (const { parent, reported_by } of hops) if (parent === null) callers.set(reported_by, [])
  for (const [place, hop] of [...hops.entries()].reverse()) {
    const siblings = hop.parent === null ? callers.get(hop.reported_by) : branches[hop.parent]
    siblings?.unshift(
      <Branch
        key={place}
        card={<HopCard hop={hop} taskId={task_id} problems={problems.filter((problem) => problem.hop === place)} />}
        below={branches[place] ?? []}
      />,
    )
  }
  const origin = (caller: string): VNode => (
    <div class="hop origin info">
      <strong>
        <PartyLink id={caller} />
      </strong>
      {decisions
        .filter(({ router }) => router === caller)
        .map(({ id, delegate_id, fallbacks, expected }) => (
          <small key={id}>
            <a href={to.decision(id)}>{id}</a>{' '}
            {expected ? `planned ${[delegate_id, ...fallbacks].join(', then ')}` : `chose ${delegate_id}`}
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
