// A comparison's verdict, and what it rests on.
import type { VNode } from 'preact'
import type { Comparison as Answer, Verdict } from '../../protocol/routes/comparisons.ts'
import { changesInWords, differenceInWords, notesOn, RELATIONS, signed } from '../../protocol/text/comparisons.ts'
import { to } from '../addresses.ts'
import { cost, count, latency, score } from '../format.ts'
import { Disclosure } from '../parts/layout.tsx'
import { Legend } from '../parts/legend.tsx'
import { DelegateLink } from '../parts/links.tsx'
import { Message, Notes } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'

const TONES: Record<Verdict, string> = { better: 'good', no_worse: 'good', worse: 'bad', cannot_tell: 'warn' }
const TASKS_SHOWN = 10

const nameOf = ({ delegate_id, model_version }: Answer['old']): string => `${delegate_id}@${model_version}`

/** The interval, on a scale that has no change in its middle. The verdict's sentence gives the same figures. */
function Difference({ of: { low, high, difference, margin, verdict } }: { of: Answer }): VNode {
  const reach = Math.min(1, Math.ceil(20 * Math.max(-low, high, margin) + 0.5) / 20)
  const place = (value: number): string => `${50 + (50 * value) / reach}%`
  return (
    <div class={`difference ${TONES[verdict]}`} aria-hidden="true">
      <div class="interval">
        <i class="tolerated" style={{ left: place(-margin), width: `${(50 * margin) / reach}%` }} />
        <i class="range" style={{ left: place(low), width: `${(50 * (high - low)) / reach}%` }} />
        <i class="estimate" style={{ left: place(difference) }} />
      </div>
      <div class="axis">
        <span>{signed(-reach, 2)}</span>
        <span>No change</span>
        <span>{signed(reach, 2)}</span>
      </div>
      <Legend of={{ '90% interval of the difference': 'range', 'A fall that is tolerated': 'band faint' }} />
    </div>
  )
}

function Changes({
  title,
  of,
  hasSeveralBenchmarks,
}: {
  title: string
  of: Answer['lost']
  hasSeveralBenchmarks: boolean
}): VNode | null {
  if (!of?.tasks?.length) return null
  const { tasks, count: total } = of
  const table = (rows: typeof tasks): VNode => (
    <Table
      name={title}
      rows={rows}
      columns={[
        ['Task', ({ task_id }) => task_id, 'lead'],
        hasSeveralBenchmarks && ['Benchmark', ({ benchmark }) => benchmark],
        ['Old', (task) => score(task.old), 'number'],
        ['New', (task) => score(task.new), 'number'],
      ]}
    />
  )
  const rest = tasks.slice(TASKS_SHOWN)
  return (
    <section class="stack">
      <h2>
        {title}{' '}
        <small>{tasks.length < total ? `the largest ${count(tasks.length)} of ${count(total)}` : count(total)}</small>
      </h2>
      {table(tasks.slice(0, TASKS_SHOWN))}
      {rest.length > 0 && <Disclosure title={`Show ${count(rest.length)} more`}>{table(rest)}</Disclosure>}
    </section>
  )
}

function Sides({ of }: { of: Answer }): VNode {
  const origins = (side: 'old' | 'new'): VNode[] =>
    of.sources.map(({ benchmark, [side]: { source, attestation_id, runs } }) => (
      <div key={benchmark}>
        {attestation_id ? <a href={to.attestation(attestation_id)}>{benchmark ?? 'Attestation'}</a> : 'Observations'}{' '}
        from {source}
        {runs && runs.count > 1 && `, one of ${runs.count} runs (${score(runs.low)} to ${score(runs.high)})`}
      </div>
    ))
  const who = (side: 'old' | 'new'): VNode => (
    <>
      <DelegateLink id={of[side].delegate_id} skill={of.skill} /> <small>{of[side].model_version}</small>
    </>
  )
  return (
    <Table
      name="The two sides"
      rows={['old', 'new'] as ('old' | 'new')[]}
      columns={[
        ['Side', (side) => (side === 'old' ? 'Old' : 'New'), 'tight muted'],
        ['Delegate', who, 'lead'],
        ['Evidence', origins],
        ['Score', (side) => score(of[side].score), 'number'],
        ['Mean cost', (side) => cost(of[side].cost_usd), 'number'],
        ['Median latency', (side) => latency(of[side].latency_ms), 'number'],
      ]}
    />
  )
}

export function Comparison({ of }: { of: Answer }): VNode {
  const hasSeveralBenchmarks = of.sources.length > 1
  return (
    <>
      <div class={`notice verdict ${TONES[of.verdict]}`} role="status">
        <Message title={`${nameOf(of.new)} ${RELATIONS[of.verdict]} ${nameOf(of.old)}`}>
          {differenceInWords(of, 'the fall to tolerate')} {changesInWords(of)}
        </Message>
      </div>
      <Difference of={of} />
      <Notes notes={notesOn(of)} />
      <Sides of={of} />
      <div class="columns changes">
        <Changes title="Tasks lost" of={of.lost} hasSeveralBenchmarks={hasSeveralBenchmarks} />
        <Changes title="Tasks gained" of={of.gained} hasSeveralBenchmarks={hasSeveralBenchmarks} />
      </div>
    </>
  )
}
