// A ranking for people: one row for each delegate, and the evidence behind a place.
import { DISCOUNTS, FLAGS } from '../../protocol/meanings.ts'
import type { RankedDelegate } from '../../protocol/rankings.ts'
import { asScore, type Cell, indented, plural, table } from '../output.ts'

const percent = (share: number): string => `${Math.round(share * 100)}%`
const scoreOn = (score: number, tasks: number): string => `${asScore(score)} on ${tasks}`

/** The heaviest attestation. */
export function attested({ lineage }: RankedDelegate): Cell {
  const [first, ...others] = lineage.attestations.filter(({ claim_type }) => claim_type !== 'self_claimed')
  return first && scoreOn(first.quality_score, first.sample_size) + (others.length > 0 ? ` +${others.length}` : '')
}

/** The mean of what others have reported. */
export function observed({ lineage }: RankedDelegate): Cell {
  const sources = lineage.observations.filter(({ claim_type }) => claim_type !== 'self_claimed')
  const tasks = sources.reduce((sum, { count }) => sum + count, 0)
  return tasks > 0 ? scoreOn(sources.reduce((sum, { count, mean }) => sum + count * mean, 0) / tasks, tasks) : undefined
}

/** A column in which no delegate has anything is left out, unless it is always shown. */
const COLUMNS: [title: string, cell: (delegate: RankedDelegate) => Cell, always?: true][] = [
  ['#', ({ rank }) => rank],
  ['DELEGATE', ({ delegate_id }) => delegate_id],
  ['TRUST', ({ trust_score }) => asScore(trust_score), true],
  [
    'QUALITY (90%)',
    ({ quality }) => quality && `${asScore(quality.estimate)} (${quality.low.toFixed(2)}-${quality.high.toFixed(2)})`,
  ],
  ['ATTESTED', attested, true],
  ['OBSERVED', observed],
  ['CLAIMS', ({ claimed_quality }) => asScore(claimed_quality), true],
  ['COST', ({ cost_per_call_usd: cost }) => (cost === null ? null : `$${cost.toFixed(cost < 0.001 ? 6 : 4)}`)],
  ['MS', ({ latency_ms }) => latency_ms && Math.round(latency_ms)],
  ['TIER', ({ claim_type }) => claim_type],
  ['FLAGS', ({ flags }) => flags.join(', ') || undefined, true],
]

export function rankingTable(delegates: RankedDelegate[]): string[] {
  const columns = COLUMNS.filter(([, cell, always]) => always || delegates.some((one) => (cell(one) ?? null) !== null))
  return table(
    columns.map(([title]) => title),
    delegates.map((delegate) => columns.map(([, cell]) => cell(delegate))),
  )
}

export function explainPlacing(delegate: RankedDelegate): string[] {
  const { attestations, observations, excluded, inherited, omitted } = delegate.lineage
  const sources = [
    ...attestations.map((made) => ({
      ...made,
      source: made.benchmark ? `${made.issuer}: ${made.benchmark}` : made.issuer,
      mean: made.quality_score,
      count: made.sample_size,
    })),
    ...observations,
  ].sort((a, b) => b.weight - a.weight)
  const rows = sources.map(({ source, claim_type, mean, count, counted_as, weight, discounts }) => {
    const reasons = discounts.map((discount) => DISCOUNTS[discount].toLowerCase()).join('; ')
    return [source, claim_type, asScore(mean), count, asScore(counted_as), percent(weight), reasons]
  })
  const lines = [
    rows.length > 0
      ? table(['SOURCE', 'TIER', 'SCORE', 'TASKS', 'COUNTS AS', 'WEIGHT', 'WHY'], rows)
      : 'No evidence counts.',
    omitted > 0 ? `and ${plural(omitted, 'lighter source')}, which its history has` : [],
    inherited
      ? `Earlier models' record of ${asScore(inherited.quality_score)} weighs ${percent(inherited.weight)}.`
      : [],
    excluded.length > 0
      ? `Not counted: ${excluded.map((one) => `entry ${one.log_index} (${one.reason})`).join(', ')}.`
      : [],
    delegate.flags.map((flag) => `${flag}: ${FLAGS[flag].toLowerCase()}.`),
  ].flat()
  const worth = `evidence worth ${plural(Math.round(delegate.effective_sample_size), 'task')}`
  return [
    '',
    `${delegate.rank}. ${delegate.delegate_id}, model ${delegate.model_version}: ${worth}`,
    ...indented(lines),
  ]
}
