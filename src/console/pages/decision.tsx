import type { VNode } from 'preact'
import type { Candidate, DecisionExplanation, ReportedOutcome } from '../../protocol/routes/audit.ts'
import { decisionId } from '../../protocol/stored/entries.ts'
import { expectedInWords, scaleInWords } from '../../protocol/text/meanings.ts'
import { indexNamed } from '../../protocol/text/numbered.ts'
import { lateScoresInWords, NOT_COUNTED, resultInBrief } from '../../protocol/text/reports.ts'
import { to } from '../addresses.ts'
import { cost, count, dateTime, label, latency, score } from '../format.ts'
import { useReply } from '../load.ts'
import { Code, Json } from '../parts/code.tsx'
import { IntervalLegend } from '../parts/interval.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { DelegateLink, EntryLink, PartyLink } from '../parts/links.tsx'
import { NamePill, Pill, violationPill } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Alarms } from '../sections/alarms.tsx'
import { RankingTable } from '../sections/ranking-table.tsx'

function resultOf(outcome: ReportedOutcome): VNode {
  return (
    <>
      {resultInBrief(outcome)} {outcome.violations.map(violationPill)}
      {outcome.departed && <Pill tone="warn">Departs from the decision</Pill>}
      {outcome.late_scores.length > 0 && <div class="about">With late scores: {lateScoresInWords(outcome)}</div>}
    </>
  )
}

const countingOf = ({ status, not_counted, outcome }: ReportedOutcome): string => {
  if (status === 'corrected') return 'No: it was corrected'
  if (not_counted) return `No: ${NOT_COUNTED[not_counted]}`
  return outcome === 'unavailable' ? 'Only against availability' : outcome === 'ungraded' ? 'Once it is scored' : 'Yes'
}

function Plan({ of: { plan, decision } }: { of: DecisionExplanation }): VNode | null {
  if (!plan || !decision.expected) return null
  return (
    <Card title="The plan" about={`It expected ${expectedInWords(decision.expected)}.`}>
      <Table
        name="Steps of the plan"
        rows={plan.map((step, place) => ({ ...step, place }))}
        columns={[
          ['Step', ({ place }) => place + 1, 'place'],
          ['Delegate', ({ delegate_id }) => <DelegateLink id={delegate_id} skill={decision.query.skill} />, 'who'],
          ['Reported', ({ ran }) => <NamePill of={ran ? 'ran' : 'no_report'} />, 'tight'],
        ]}
      />
    </Card>
  )
}

function Sequel({ of: { decision, outcomes, next, sequel } }: { of: DecisionExplanation }): VNode {
  const { skill } = decision.query
  const actions = next && <a href={to.decision(next.id)}>The fallback's decision</a>
  return (
    <Card title="What happened next" actions={actions}>
      <p class="lede">{sequel.join(' ')}</p>
      <Table
        name="Outcomes"
        rows={[...outcomes, ...(next?.outcomes ?? [])]}
        columns={[
          ['Delegate', ({ delegate_id }) => <DelegateLink id={delegate_id} skill={skill} />, 'lead'],
          ['Task', ({ task_id }) => <a href={to.task(task_id)}>{task_id}</a>],
          ['Result', resultOf],
          ['In the trust score', countingOf],
          ['Entry', ({ log_index }) => <EntryLink index={log_index} />, 'tight'],
        ]}
      />
    </Card>
  )
}

function Explanation({ of }: { of: DecisionExplanation }): VNode {
  const { decision, reason, candidates, total, scale, plan } = of
  const { skill, task_id, contract_id, strategy = 'quality' } = decision.query
  const partOf = ({ part, delegate_id }: Candidate): VNode | false => {
    const place = plan?.findIndex((step) => step.delegate_id === delegate_id) ?? -1
    return place < 0 ? part !== 'passed_over' && <NamePill of={part} /> : <Pill tone="info">Step {place + 1}</Pill>
  }
  const pick = candidates.find(({ part }) => part === 'picked')
  return (
    <>
      <div class="summary">
        <Facts
          of={{
            Router: <PartyLink id={decision.router} />,
            Skill: <a href={to.rankings({ skill })}>{skill}</a>,
            Strategy: label(strategy),
            Task: task_id && <a href={to.task(task_id)}>{task_id}</a>,
            Contract: contract_id,
            When: dateTime(decision.at),
            'Logged as': <EntryLink index={decision.log_index} />,
          }}
        />
      </div>
      <Card title={`Why ${decision.delegate_id} ${plan && plan.length > 1 ? 'goes first' : 'won'}`}>
        <p class="lede">{reason}</p>
        <Facts
          figures
          of={{
            Trust: score(pick?.trust_score),
            Rank: count(pick?.rank),
            'Cost per call': cost(pick?.cost_per_call_usd),
            Latency: latency(pick?.latency_ms),
          }}
        />
      </Card>
      <Plan of={of} />
      <Card
        title="Candidates"
        about={`${count(candidates.length)} of ${count(total)} that passed its filters, as the router saw them then. ${scale ? scaleInWords(scale) : ''}`}
        actions={<IntervalLegend />}
      >
        <RankingTable skill={skill} at={decision.at} rows={candidates} remark={partOf} />
        <Alarms of={candidates} />
      </Card>
      <Sequel of={of} />
      <Card title="The record">
        <Json summary="What the router asked" name="the query" value={decision.query} />
        {decision.receipt && <Code summary="The signed receipt" name="the receipt" text={decision.receipt} />}
      </Card>
    </>
  )
}

export function DecisionPage({ id }: { id: string }): VNode {
  const index = indexNamed(id)
  const load = useReply('explainDecision', { id: index === undefined ? id : decisionId(index) })
  return (
    <Page kind="Routing" title={`Decision ${index ?? id}`}>
      <Loaded load={load}>{(explanation) => <Explanation of={explanation} />}</Loaded>
    </Page>
  )
}
