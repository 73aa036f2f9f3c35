// A delegate's row in a ranking.
import type { Lineage, Placing } from '../../protocol/rankings.ts'
import { CLAIM_TYPES, type ClaimType } from '../../protocol/values.ts'
import { currentModel } from '../../state/parties/models.ts'
import { rounded } from '../rule2/arithmetic.ts'
import { type SkillContext, type Source, tierOf } from '../rule2/evidence/sources.ts'
import type { Assessment } from '../rule2/scores/assess.ts'
import { seesOutage } from '../rule2/scores/change-detection.ts'
import type { Scoring } from '../rule2/scores/votes.ts'
import { type Findings, findingsOf, flagsOf } from './flags.ts'
import { LISTED, lineageOf } from './lineage.ts'

/** A row without its lineage, which is most of the work. */
export type Listing = Omit<Placing, 'lineage'>

export function listingOf(
  row: Assessment,
  sources: Source[],
  context: SkillContext & Scoring,
  findings = findingsOf(row, sources, context),
): Listing {
  const { subject, delegate_id, quality, weight, cost_per_call_usd, latency_ms, availability } = row
  const { delegate } = subject
  const claimed = delegate.card?.capabilities.find(({ name }) => name === context.skill)?.quality_score ?? null
  return {
    rank: 0,
    delegate_id,
    endpoint: delegate.card?.endpoint ?? null,
    model_version: currentModel(delegate).version,
    trust_score: quality?.low ?? null,
    quality,
    effective_sample_size: rounded(weight),
    claim_type: CLAIM_TYPES[quality ? tierOf(sources) : 0] as ClaimType,
    claimed_quality: claimed,
    cost_per_call_usd,
    latency_ms,
    availability: availability && rounded(availability),
    flags: flagsOf(row, findings, claimed, context.time),
  }
}

export function placingOf(row: Assessment, sources: Source[], context: SkillContext & Scoring): Placing {
  const findings = findingsOf(row, sources, context)
  const lineage = lineageOf(row, sources, findings.votes, context)
  const alarms = alarmsOf(findings, context)
  if (alarms.length > 0) lineage.alarms = alarms.slice(0, LISTED)
  return Object.assign(listingOf(row, sources, context, findings), { lineage })
}

function alarmsOf({ reporters, falling }: Findings, { policy, time }: SkillContext): NonNullable<Lineage['alarms']> {
  const reporterOf = ({ record }: Source): string => record?.reporter as string
  const cutOff = reporters.filter((source) => seesOutage(source, policy, time))
  return [
    ...falling.map((source) => ({ source: reporterOf(source), flag: 'degrading' as const })),
    ...cutOff.map((source) => ({ source: reporterOf(source), flag: 'unavailable' as const })),
  ]
}
