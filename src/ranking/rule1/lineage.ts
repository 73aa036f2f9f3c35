// Says why a delegate stands where it does.

import type { Discount, Lineage, Placing } from '../../protocol/rankings.ts'
import { CLAIM_TYPES, type ClaimType } from '../../protocol/values.ts'
import { annulment, faultOf, standingAttestations, walkSeries } from '../../state/attestations/attestations.ts'
import { currentModel } from '../../state/parties/models.ts'
import { type Assessment, flagsOf } from './assess.ts'
import { groupBy } from './collections.ts'
import { disagree } from './consensus.ts'
import { type Dossier, isIndependent, type Reading, type Setting } from './dossier.ts'
import { sourceOf } from './sources.ts'
import { excusesOutage, SCORE_UNIT } from './standings.ts'
import { onScale, rounded, shift, sumOf, weightOf } from './statistics.ts'
import type { Scoring, Vote } from './votes.ts'
import { type Weighing, weigh } from './weigh.ts'

const LISTED = 10
const RECENT_TASKS = 5

type Weighed = Pick<Lineage['observations'][number], 'weight' | 'counted_as' | 'discounts'>

export function rowOf(assessment: Assessment, rank: number, skill: string): Omit<Placing, 'lineage'> {
  const { dossier, delegate_id, quality, cost_per_call_usd, latency_ms, availability } = assessment
  const { delegate } = dossier
  const claimed = delegate.card?.capabilities.find(({ name }) => name === skill)?.quality_score ?? null
  return {
    rank,
    delegate_id,
    endpoint: delegate.card?.endpoint ?? null,
    model_version: currentModel(delegate).version,
    trust_score: quality?.low ?? null,
    quality,
    effective_sample_size: rounded(assessment.weight),
    claim_type: CLAIM_TYPES[assessment.tier] as ClaimType,
    claimed_quality: claimed,
    cost_per_call_usd,
    latency_ms,
    availability,
    flags: flagsOf(assessment, claimed),
  }
}

export function lineageOf({ dossier, viewer }: Assessment, context: Setting & Scoring): Lineage {
  const weighing = weigh(dossier, context, viewer)
  const explained = explainVotes(weighing, context)
  const attestations: Lineage['attestations'] = []
  const observations: Lineage['observations'] = []
  for (const reading of dossier.readings) {
    const { attestation, standings, tier: claim_type } = reading
    const weighed = explained.get(attestation ?? standings) ?? unweighed(reading)
    if (attestation) {
      const { id, issuer, benchmark = null, quality_score, sample_size, log_index } = attestation
      attestations.push({ id, issuer, claim_type, benchmark, quality_score, sample_size, ...weighed, log_index })
    }
    const total = sumOf(standings, ({ count }) => count)
    for (const [source, own] of groupBy(standings, ({ reporter }) => reporter)) {
      const count = sumOf(own, ({ count }) => count)
      if (count === 0) continue
      const mean = rounded(sumOf(own, ({ score }) => score) / SCORE_UNIT / count)
      observations.push({ source, claim_type, count, mean, ...weighed, weight: (weighed.weight * count) / total })
    }
  }
  const heaviest = <T extends Weighed>(items: T[]): T[] => items.sort((a, b) => b.weight - a.weight).slice(0, LISTED)
  const { inherited } = weighing
  return {
    card: { log_index: (dossier.delegate.card ?? dossier.delegate).log_index },
    attestations: heaviest(attestations),
    observations: heaviest(observations),
    excluded: exclusionsOf(dossier, context),
    omitted: Math.max(0, attestations.length - LISTED) + Math.max(0, observations.length - LISTED),
    ...(inherited?.share
      ? { inherited: { quality_score: rounded(onScale(inherited, 1)), weight: inherited.share } }
      : {}),
    recent_tasks: recentTasks(dossier),
  }
}

function unweighed(reading: Reading): Weighed {
  const discounts: Discount[] = [isIndependent(reading) ? 'counted_as_observations' : 'same_owner']
  return { weight: 0, counted_as: reading.mean, discounts }
}

/** By each reading's attestation or standings, since a viewer's own reading is a copy. */
function explainVotes(weighing: Weighing, scoring: Scoring): Map<unknown, Weighed> {
  const total = sumOf(weighing.parts, weightOf) / (1 - (weighing.inherited?.share ?? 0))
  const explained = new Map<unknown, Weighed>()
  const cast = new Map(weighing.votes.map((vote) => [vote.readings[0], vote]))
  for (const part of weighing.parts) {
    const tasks = sumOf(part.readings, (reading) => stakeOf(reading, part))
    for (const reading of part.readings) {
      explained.set(reading.attestation ?? reading.standings, {
        weight: Math.min(1, (part.weight / total) * (stakeOf(reading, part) / tasks)),
        counted_as: rounded(onScale(part, 1)),
        discounts: discountsOf(reading, part, cast.get(part.readings[0]), weighing, scoring),
      })
    }
  }
  return explained
}

const isOneOwner = ({ readings }: Vote): boolean => readings[0]?.owner === readings.at(-1)?.owner

const stakeOf = (reading: Reading, part: Vote): number =>
  isOneOwner(part) ? reading.count * reading.fade : reading.weight

function discountsOf(
  reading: Reading,
  part: Vote,
  vote: Vote | undefined,
  weighing: Weighing,
  { difficulties }: Scoring,
): Discount[] {
  const { hearsay, standings, fade, count, weight } = reading
  const ease = difficulties.easeOf(reading.scale)
  const isOverruled = part === weighing.overruled
  const isRecent = !isOverruled && (weighing.fallen.has(reading) || (!!weighing.fall && !hearsay))
  const wasPulled =
    !!vote && !isRecent && !isOverruled && vote !== part && shift(vote.mean, part.ease / vote.ease) !== part.mean
  const reasons: [Discount, boolean][] = [
    ['peer', hearsay],
    [
      'shared_vote',
      !isOverruled &&
        (part.readings.length > 1 || standings.some(({ reporter }) => reporter !== standings[0]?.reporter)),
    ],
    ['capped', weight < (count * fade) / 2],
    ['aged', fade < 0.9],
    ['rescaled', ease !== 1],
    [
      'outlier',
      wasPulled &&
        disagree(vote, { ...part, weight: Math.max(part.weight, (weighing.record?.weight ?? 0) - part.weight) }),
    ],
    ['outage_excused', standings.some(excusesOutage)],
    ['recent_results', isRecent],
    ['overruled', isOverruled],
  ]
  return reasons.filter(([, applies]) => applies).map(([discount]) => discount)
}

/** The latest attestations that do not count, and the latest reports that do not, each with its reason. */
function exclusionsOf(
  { delegate, evidence, standings }: Dossier,
  { state, skill, time }: Setting,
): Lineage['excluded'] {
  const model = currentModel(delegate)
  const standing = new Set(standingAttestations(state, skill, evidence, model).map(({ id }) => id))
  const excluded: Lineage['excluded'] = []
  for (const series of evidence.series) {
    const otherwise = model.keys.includes(series.model) ? 'superseded' : 'other_model'
    let listed = 0
    for (const attestation of walkSeries(state, skill, series)) {
      const reason = standing.has(attestation.id)
        ? faultOf(state, attestation, time)
        : (annulment(state, attestation) ?? otherwise)
      if (reason) excluded.push({ log_index: attestation.log_index, reason })
      if (++listed > LISTED) break
    }
  }
  for (const { reporter, model: key, recent } of standings) {
    const reason = !model.keys.includes(key)
      ? 'other_model'
      : !sourceOf(state, reporter).isActive && 'reporter_inactive'
    const latest = recent.at(-1)
    if (reason && latest) excluded.push({ log_index: latest.log_index, reason })
  }
  return excluded.sort((a, b) => b.log_index - a.log_index).slice(0, LISTED)
}

/** Newest first. Self-reports are listed only where there is nothing else, so that a flood hides nothing. */
function recentTasks({ readings }: Dossier): Lineage['recent_tasks'] {
  const observed = readings.filter(({ attestation }) => !attestation)
  const indexes: number[] = []
  for (const { standings } of observed.some(isIndependent) ? observed.filter(isIndependent) : observed) {
    for (const { recent } of standings) {
      for (const { log_index } of recent.slice(-RECENT_TASKS)) indexes.push(log_index)
    }
  }
  return indexes
    .sort((a, b) => b - a)
    .slice(0, RECENT_TASKS)
    .map((log_index) => ({ log_index }))
}
