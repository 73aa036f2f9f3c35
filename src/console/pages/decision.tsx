import type { VNode } from 'preact'
import type { Candidate, DecisionExplanation, ReportedOutcome } from '../../protocol/routes/audit.ts'
import { decisionIndex } from '../../protocol/stored/entries.ts'
import { scaleInWords } from '../../protocol/text/meanings.ts'
import { to } from '../addresses.ts'
import { cost, count, dateTime, label, latency, score } from '../format.ts'
import { useReply } from '../load.ts'
import { Code, Json } from '../parts/code.tsx'
import { IntervalLegend } from '../parts/interval.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { DelegateLink, EntryLink, PartyLink } from '../parts/links.tsx'
import { NamePill, violationPill } from '../parts/pills.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Alarms } from '../sections/alarms.tsx'
import { RankingTable } from '../sections/ranking-table.tsx'

const partOf = ({ part }: Candidate): VNode | false => part !== 'passed_over' && <NamePill of={part} />

const resultOf = ({ error, outcome, fallback, violations, score: value }: ReportedOutcome): VNode => (
  <>
    {error ?? (outcome === 'ungraded' ? 'Ungraded' : score(value))}
    {fallback && ', as a fallback'} {violations.map(violationPill)}
  </>
)

function Explanation({ of }: { of: DecisionExplanation }): VNode {
  const { decision, reason, candidates, total, scale, outcomes } = of
  const { skill, task_id, contract_id, strategy = 'quality' } = decision.query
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
      <Card title={`Why ${decision.delegate_id} won`}>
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
      <Card
        title="Candidates"
        about={`${count(candidates.length)} of ${count(total)}, as the router saw them then. ${scale ? scaleInWords(scale) : ''}`}
        actions={<IntervalLegend />}
      >
        <RankingTable skill={skill} rows={candidates} remark={partOf} />
        <Alarms of={candidates} />
      </Card>
      <Card title="What happened next">
        <Table
          name="Outcomes"
          rows={outcomes}
          empty={<Empty title="Its router has reported nothing yet" />}
          columns={[
            ['Delegate', ({ delegate_id }) => <DelegateLink id={delegate_id} skill={skill} />, 'lead'],
            ['Task', ({ task_id }) => <a href={to.task(task_id)}>{task_id}</a>],
            ['Result', resultOf],
            ['Status', ({ status }) => <NamePill of={status} />, 'tight'],
            ['Entry', ({ log_index }) => <EntryLink index={log_index} />, 'tight'],
          ]}
        />
      </Card>
      <Card title="The record">
        <Json summary="What the router asked" name="the query" value={decision.query} />
        {decision.receipt && <Code summary="The signed receipt" name="the receipt" text={decision.receipt} />}
      </Card>
    </>
  )
}

export function DecisionPage({ id }: { id: string }): VNode {
  const load = useReply('explainDecision', { id })
  return (
    <Page kind="Routing" title={`Decision ${decisionIndex(id) ?? id}`}>
      <Loaded load={load}>{(explanation) => <Explanation of={explanation} />}</Loaded>
    </Page>
  )
}
