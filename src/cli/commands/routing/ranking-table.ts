// A ranking for people: one row for each delegate, and the evidence behind a place.

import type { Lineage, RankedDelegate, Runs } from '../../../protocol/rankings.ts'
import type { Candidate } from '../../../protocol/routes/audit.ts'
import { ALARMS, DISCOUNTS, EXCLUSION_REASONS, FLAGS } from '../../../protocol/text/meanings.ts'
import { sourcesOf } from '../../../protocol/text/sources.ts'
import { asCost, asScore, type Cell, indented, type Lines, optionalTable, plural, table } from '../../output.ts'

const percent = (share: number): string => `${Math.round(share * 100)}%`
const scoreOn = (score: number, tasks: number): string => `${asScore(score)} on ${tasks}`

export const runsInWords = ({ count, low, high }: Runs): string =>
  count === 1 ? '1' : `${count} (${asScore(low)}-${asScore(high)})`

/** The heaviest attestation that counts. */
export function attested({ lineage }: RankedDelegate): Cell {
  const [first, ...others] = lineage.attestations.filter(
    ({ claim_type, discounts, weight }) =>
      claim_type !== 'self_claimed' &&
      !discounts.includes('unshared_benchmark') &&
      (weight > 0 || !discounts.includes('smaller_set')),
  )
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
  ['COST', ({ cost_per_call_usd }) => asCost(cost_per_call_usd)],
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

/** A flag needs alarms from several owners, or the asker's own. These lines show each router's alarm separately. */
export function alarmLines(delegates: (RankedDelegate | Candidate)[]): Lines {
  const rows = delegates.flatMap(({ delegate_id, lineage: { alarms = [] } }) =>
    alarms.map(({ source, flag }) => [delegate_id, source, ALARMS[flag]]),
  )
  return optionalTable(['ALARM ON', 'ROUTER', 'ITS OWN RESULTS SHOW'], rows)
}

function exclusionLines(excluded: Lineage['excluded']): string[] {
  return [...new Set(excluded.map(({ reason }) => reason))].map((reason) => {
    const entries = excluded.filter((one) => one.reason === reason).map(({ log_index }) => log_index)
    return `Not counted: ${entries.length > 1 ? 'entries' : 'entry'} ${entries.join(', ')} (${reason}). ${EXCLUSION_REASONS[reason]}.`
  })
}

export function explainPlacing(delegate: RankedDelegate): Lines {
  const { excluded, inherited, omitted } = delegate.lineage
  const rows = sourcesOf(delegate.lineage).map((one) => {
    const name = one.attestation?.benchmark ? `${one.source}: ${one.attestation.benchmark}` : one.source
    const reasons = one.discounts.map((discount) => DISCOUNTS[discount]?.toLowerCase() ?? discount).join('; ')
    const runs = one.attestation?.runs && runsInWords(one.attestation.runs)
    return [
      name,
      one.claim_type,
      asScore(one.score),
      one.count,
      runs,
      asScore(one.counted),
      percent(one.weight),
      reasons,
    ]
  })
  const worth = `evidence worth ${plural(Math.round(delegate.effective_sample_size), 'task')}`
  const evidence = indented([
    table(['SOURCE', 'TIER', 'SCORE', 'TASKS', 'RUNS', 'COUNTS AS', 'WEIGHT', 'WHY'], rows, 'No evidence counts.'),
    omitted > 0 && `and ${plural(omitted, 'lighter source')}, which its history has`,
    inherited && `Earlier models' record of ${asScore(inherited.quality_score)} weighs ${percent(inherited.weight)}.`,
    exclusionLines(excluded),
    delegate.flags.map((flag) => `${flag}: ${FLAGS[flag]?.toLowerCase() ?? 'known to a later release'}.`),
  ])
  return ['', `${delegate.rank}. ${delegate.delegate_id}, model ${delegate.model_version}: ${worth}`, evidence]
}
