// A delegate's row in a ranking. Its flags describe the posterior and the results behind it, and change neither.
import type { Flag, Lineage, Placing } from '../../protocol/rankings.ts'
import { CLAIM_TYPES, type ClaimType } from '../../protocol/values.ts'
import { currentModel } from '../../state/models.ts'
import { groupsOf } from '../collections.ts'
import { COMPLETION, currentWitnesses, GRADE, isAgreed, isAlarmed, seesOutage } from '../rule2/alarms.ts'
import { rounded } from '../rule2/arithmetic.ts'
import { type Assessment, THIN } from '../rule2/assess.ts'
import type { ReporterRecord } from '../rule2/records.ts'
import { isIndependent, type Setting, type Source } from '../rule2/sources.ts'
import { type Scoring, votesOf, weightOf } from '../rule2/votes.ts'
import { contradicts, LISTED, lineageOf } from './lineage.ts'

/** How far above its interval a card must claim to be flagged. */
const OVERCLAIM = 0.05

export function placingOf(row: Assessment, tier: number, sources: Source[], context: Setting & Scoring): Placing {
  const { subject, viewer, delegate_id, quality, weight, cost_per_call_usd, latency_ms, availability, isDown } = row
  const { delegate } = subject
  const { skill, policy, time } = context
  const claimed = delegate.card?.capabilities.find(({ name }) => name === skill)?.quality_score ?? null
  const votes = votesOf(sources, context, viewer)
  const solid = votes.filter((vote) => weightOf(vote) > THIN)
  const dissenting = solid.filter((vote) => quality && contradicts(vote, quality.estimate))

  const routers = sources.filter((source) => source.record && isIndependent(source) && (!source.isPeer || source.owner === viewer))
  const falling = routers.filter(({ record }) => showsFall(record as ReporterRecord, policy.alarm_odds))
  // Routers that have gone quiet say nothing of a fall, unless all have.
  const current = currentWitnesses(routers, time, viewer)
  const witnesses = current.length > 0 ? current : groupsOf(routers, ({ owner }) => owner)
  const alarm = (flag: 'degrading' | 'unavailable') => ({ record }: Source): NonNullable<Lineage['alarms']>[number] => ({ source: record?.reporter as string, flag })
  const alarms = [...falling.map(alarm('degrading')), ...routers.filter((source) => seesOutage(source, policy, time)).map(alarm('unavailable'))]

  const flags: [Flag, boolean][] = [
    ['overclaims', !!quality && claimed !== null && claimed > quality.high + OVERCLAIM],
    ['degrading', falling.some(({ owner }) => owner === viewer) || isAgreed(witnesses, (source) => falling.includes(source), witnesses.length > 1 ? 2 : 1)],
    ['unavailable', isDown],
    ['disputed', solid.length > 1 && 2 * dissenting.length >= solid.length],
    ['thin_evidence', !!quality && weight <= THIN],
  ]
  return {
    rank: 0,
    delegate_id,
    endpoint: delegate.card?.endpoint ?? null,
    model_version: currentModel(delegate).version,
    trust_score: quality?.low ?? null,
    quality,
    effective_sample_size: rounded(weight),
    claim_type: CLAIM_TYPES[quality ? tier : 0] as ClaimType,
    claimed_quality: claimed,
    cost_per_call_usd,
    latency_ms,
    availability: availability && rounded(availability),
    flags: flags.filter(([, applies]) => applies).map(([flag]) => flag),
    lineage: { ...lineageOf(row, sources, votes, context), ...(alarms.length > 0 ? { alarms: alarms.slice(0, LISTED) } : {}) },
  }
}

function showsFall({ results, failed }: ReporterRecord, odds: number): boolean {
  return isAlarmed(results, 0, GRADE, odds) || (failed > 0 && isAlarmed(results, 0, COMPLETION, odds))
}
