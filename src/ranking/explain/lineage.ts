// Says why a delegate stands where it does.

import type { Discount, Lineage } from '../../protocol/rankings.ts'
import { exclusionOf, runsOf, standingAttestations, walkSeries } from '../../state/attestations/attestations.ts'
import { currentModel } from '../../state/parties/models.ts'
import type { Attestation, Runs } from '../../state/rows.ts'
import { groupsOf, sumOf } from '../collections.ts'
import { applyOddsRatio, rounded } from '../rule2/arithmetic.ts'
import { codeAt, countOf, FALLBACK, FULL_MARKS, indexAt } from '../rule2/evidence/packed-results.ts'
import type { ReporterRecord } from '../rule2/evidence/reporter-record.ts'
import { type DelegateEvidence, isIndependent, type SkillContext, type Source } from '../rule2/evidence/sources.ts'
import type { Assessment } from '../rule2/scores/assess.ts'
import { freeSlope, type Vote } from '../rule2/scores/posterior.ts'
import type { Scoring, SourceTerm } from '../rule2/scores/votes.ts'

export const LISTED = 10
const RECENT_TASKS = 5
/** In standard errors. Two votes that are each this far from the estimate are 3.5 from one another. */
const CONTRADICTION = 2.5
/** A smaller change of a score is not worth a reader's notice. */
const NOTICEABLE = 0.005

type Weighed = Pick<Lineage['observations'][number], 'weight' | 'counted_as' | 'discounts'>

const oddsOf = (rate: number): number => rate / (1 - rate)

/** The score test of whether a vote can be of a delegate with this rate. */
export function contradicts(vote: Vote, rate: number): boolean {
  const variance = sumOf(vote.terms, ({ weight, oddsRatio }) => {
    const expected = applyOddsRatio(rate, oddsRatio)
    return weight * expected * (1 - expected)
  })
  return Math.abs(freeSlope(vote, oddsOf(rate))) > CONTRADICTION * Math.sqrt(variance) + 0.5
}

export function lineageOf(
  { subject, quality, declared }: Assessment,
  sources: Source[],
  votes: Vote<SourceTerm>[],
  setting: SkillContext & Scoring,
): Lineage {
  const explained = quality ? explainVotes(votes, quality.estimate, setting) : new Map<Source, Weighed>()
  const weighed = (source: Source): Weighed => explained.get(source) ?? unweighed(source, setting)
  const attestations = sources.flatMap((source) => {
    if (!source.attestation) return []
    const { id, issuer, benchmark = null, quality_score, sample_size, log_index, replies } = source.attestation
    return {
      id,
      issuer,
      claim_type: source.tier,
      benchmark,
      quality_score,
      sample_size,
      ...weighed(source),
      log_index,
      ...(replies && { replies }),
    }
  })
  // A model that has gone by several names has a record under each.
  const reporters = groupsOf(
    sources.filter(({ record }) => record && callsIn(record) > 0),
    ({ record }) => record?.reporter,
  )
  const observations = reporters.map((own) => {
    const records = own.map(({ record }) => record as ReporterRecord)
    const heaviest = own.reduce((a, b) => (weighed(b).weight > weighed(a).weight ? b : a))
    const weight = Math.min(
      1,
      sumOf(own, (source) => weighed(source).weight),
    )
    return {
      source: records[0]?.reporter as string,
      claim_type: heaviest.tier,
      ...totalsOf(records),
      ...weighed(heaviest),
      weight,
    }
  })
  const heaviest = <T extends Weighed>(items: T[]): T[] => items.sort((a, b) => b.weight - a.weight).slice(0, LISTED)
  const model = currentModel(subject.delegate)
  const runs = (id: string): Runs =>
    runsOf(setting.state, setting.state.attestations(setting.skill).get(id) as Attestation, model)
  return {
    card: { log_index: declared },
    attestations: heaviest(attestations).map((one) => Object.assign(one, { runs: runs(one.id) })),
    observations: heaviest(observations),
    excluded: exclusionsOf(subject, setting, LISTED),
    omitted: Math.max(0, attestations.length - LISTED) + Math.max(0, observations.length - LISTED),
    recent_tasks: recentTasks(sources),
  }
}

const callsIn = ({ graded, ungraded, failed }: ReporterRecord): number => graded + ungraded + failed

/** Of all time, though only the latest count. The count is of the tasks that the mean rests on. */
function totalsOf(records: ReporterRecord[]): { count: number; mean: number } {
  const [calls, graded, failed] = [
    sumOf(records, callsIn),
    sumOf(records, (one) => one.graded),
    sumOf(records, (one) => one.failed),
  ]
  const grade = graded > 0 ? sumOf(records, ({ marks }) => marks) / FULL_MARKS / graded : 1
  const count = failed === calls ? failed : Math.round((graded * calls) / (calls - failed))
  return { count, mean: rounded((1 - failed / calls) * grade) }
}

function unweighed(source: Source, { scales }: Scoring): Weighed {
  const { attestation, stats } = source
  const counted_as = rounded(stats.plainMean)
  if (!isIndependent(source)) return { weight: 0, counted_as, discounts: ['same_owner'] }
  if (!attestation) return { weight: 0, counted_as, discounts: ['ungraded'] }
  if (stats.weight === 0) return { weight: 0, counted_as, discounts: ['counted_as_observations'] }
  const isSmaller = scales.unlinkedSets.shareOf(source) < 1
  return { weight: 0, counted_as, discounts: [isSmaller ? 'smaller_set' : 'unshared_benchmark'] }
}

/** A vote that pulls as hard as it may counts as the lighter vote that would pull so hard. */
function explainVotes(votes: Vote<SourceTerm>[], estimate: number, { scales }: Scoring): Map<Source, Weighed> {
  const explained = new Map<Source, Weighed>()
  for (const vote of votes) {
    const kept = Math.min(1, vote.pull / Math.abs(freeSlope(vote, oddsOf(estimate))))
    for (const terms of groupsOf(vote.terms, ({ source }) => source)) {
      const { source, mean, oddsRatio } = terms[0] as SourceTerm
      const { stats, attestation, isPeer } = source
      const weight = sumOf(terms, (term) => term.weight)
      const counted = applyOddsRatio(mean, 1 / oddsRatio)
      const isShared = vote.terms.length > terms.length
      const reasons: [Discount, boolean][] = [
        ['peer', isPeer && Number.isFinite(vote.pull)],
        ['shared_vote', isShared],
        ['capped', !isShared && weight < ((stats.weight + stats.otherFailures) * (attestation ? stats.fade : 1)) / 2],
        ['aged', stats.fade < 0.9],
        ['rescaled', Math.abs(counted - mean) > NOTICEABLE],
        ['smaller_set', scales.unlinkedSets.shareOf(source) < 1],
        ['outlier', kept < 1 && contradicts(vote, estimate)],
        ['recent_results', stats.plainMean - stats.mean > NOTICEABLE],
        ['ungraded', stats.weight === 0],
      ]
      const discounts = reasons.filter(([, applies]) => applies).map(([discount]) => discount)
      explained.set(source, { weight: kept * weight, counted_as: rounded(counted), discounts })
    }
  }
  const total = sumOf([...explained.values()], ({ weight }) => weight)
  for (const one of explained.values()) one.weight = rounded(one.weight / total)
  return explained
}

/** The latest attestations that do not count, and the latest reports that do not, each with its reason. */
export function exclusionsOf(
  { delegate, evidence, records }: DelegateEvidence,
  { state, skill, time }: Pick<SkillContext, 'state' | 'skill' | 'time'>,
  limit: number,
): Lineage['excluded'] {
  const model = currentModel(delegate)
  const standing = new Set(standingAttestations(state, skill, evidence, model).map(({ id }) => id))
  const excluded: Lineage['excluded'] = []
  for (const series of evidence.series) {
    let listed = 0
    for (const attestation of walkSeries(state, skill, series)) {
      const reason = exclusionOf(state, attestation, model, standing, time)
      if (reason) excluded.push({ log_index: attestation.log_index, reason })
      if (++listed > limit) break
    }
  }
  for (const { reporter, model: key, results } of records) {
    const reason = !model.keys.includes(key)
      ? 'other_model'
      : state.parties.get(reporter)?.status === 'active'
        ? 'fallback'
        : 'reporter_inactive'
    let place = countOf(results) - 1
    while (reason === 'fallback' && place >= 0 && codeAt(results, place) < FALLBACK) place--
    if (place >= 0) excluded.push({ log_index: indexAt(results, place), reason })
  }
  return excluded.sort((a, b) => b.log_index - a.log_index).slice(0, limit)
}

/** Newest first. Self-reports are listed only where there is nothing else, so that a flood hides nothing. */
function recentTasks(sources: Source[]): Lineage['recent_tasks'] {
  const observed = sources.filter(({ record }) => record)
  const indexes: number[] = []
  for (const { record } of observed.some(isIndependent) ? observed.filter(isIndependent) : observed) {
    const { results } = record as ReporterRecord
    for (let place = Math.max(0, countOf(results) - RECENT_TASKS); place < countOf(results); place++)
      indexes.push(indexAt(results, place))
  }
  return indexes
    .sort((a, b) => b - a)
    .slice(0, RECENT_TASKS)
    .map((log_index) => ({ log_index }))
}
