// What a decision believes of a delegate: the score's posterior, read with an eye to the asker's next task.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import { sumOf } from '../../collections.ts'
import { applyOddsRatio } from '../arithmetic.ts'
import { DOUBT, INHERITED, ISSUER_PULL, LEARNING, UNATTESTED, WEAK_PULL } from '../constants.ts'
import { LIVE } from '../evidence/owners.ts'
import { codeAt, countOf, FAILED, FALLBACK, FULL_MARKS } from '../evidence/packed-results.ts'
import {
  type DelegateEvidence,
  isIndependent,
  type SkillContext,
  type Source,
  type Sources,
} from '../evidence/sources.ts'
import { betaPrior, expectiles, likeliestRate, type Term, UNIFORM, type Vote } from '../scores/posterior.ts'
import { type Scoring, type SourceTerm, votesOf, weightOf } from '../scores/votes.ts'
import { type RouterTrend, routerTrendsOf } from './router-trends.ts'
import { qualityTrend } from './trend.ts'

/** Which sources a decision uses: all; all, but with weak evidence almost ignored; or only its owner's. */
export type SourceSet = 'everybody' | 'doubting' | 'own'

/** A cautious stake, and then the powers of two. */
export const STAKES = [0.25, ...Array.from({ length: 14 }, (_, power) => 1 << power)]

/** What one owner's beliefs rest on, besides each delegate's own evidence. */
export interface OwnerPrior {
  viewer: string
  /** The odds of success on the owner's work, over those on the scale of the scores. */
  oddsRatio: number
  /** The prior mean, on that work, of a delegate that no issuer has attested. */
  unattested: number
  /** The benchmarks whose difficulty is little known. */
  loose: readonly string[]
}

export interface Belief {
  /** The expectile at each of `STAKES`, on the asker's work. */
  rates: number[]
  /** The weight of the evidence behind them, in tasks. */
  weight: number
  trends: RouterTrend[]
  /** The owner's fallback attempts, and the sum of their scores. */
  fallbacks: number
  fallbackSum: number
}

/** `best` is the first-ranked delegate's estimate. The figures are coarse, so that beliefs are seldom redone. */
export function ownerPriorOf({ scales, owners }: SkillContext & Scoring, viewer: string, best = 0.5): OwnerPrior {
  const oddsRatio = exp(Math.round(4 * scales.offsetOf(owners.scale(LIVE, viewer))) / 4)
  const mean = Math.min(UNATTESTED.most, UNATTESTED.ofBest * applyOddsRatio(best, oddsRatio))
  return { viewer, oddsRatio, unattested: Math.ceil(32 * mean) / 32, loose: scales.looseBenchmarks }
}

/** Its earlier models' record, as a few tasks for each of them, so that declaring versions washes nothing away. */
function inheritance(
  { delegate }: DelegateEvidence,
  past: Source[],
  scoring: Scoring,
  viewer?: string,
): Term | undefined {
  if (past.length === 0) return undefined
  const votes = votesOf(
    past.filter(({ isPeer }) => !isPeer),
    scoring,
    viewer,
  )
  const weight = Math.min(sumOf(votes, weightOf), INHERITED * Math.max(1, delegate.models.length - 1))
  return weight > 0 ? { weight, mean: likeliestRate(votes), oddsRatio: 1, isUpperBound: false } : undefined
}

/** The better of what its earlier models' record and the viewer's own results would be after two more passes. */
export function optimisticEstimate(
  subject: DelegateEvidence,
  { current, past }: Sources,
  scoring: Scoring,
  viewer?: string,
): number {
  const afterTwoPasses = (weight: number, mean: number): number => (weight * mean + 2) / (weight + 2)
  const inherited = inheritance(subject, past, scoring, viewer)
  let optimistic = inherited ? afterTwoPasses(inherited.weight, inherited.mean) : 0
  for (const source of current) {
    const { owner, stats, scale } = source
    if (owner !== viewer || stats.weight === 0 || !isIndependent(source)) continue
    const rate = afterTwoPasses(stats.weight, stats.plainMean)
    optimistic = Math.max(optimistic, applyOddsRatio(rate, 1 / scoring.scales.oddsRatioOf(scale)))
  }
  return optimistic
}

/** Falls are allowed for apart, so a reporter's term is its results from outside them. */
function outsideFalls(term: SourceTerm): Term {
  const { weight, oddsRatio, isUpperBound, source } = term
  if (!source.record || isUpperBound) return term
  const { count, sum, usualCount, usualSum } = qualityTrend(source.record)
  const lift = sum > 0 ? ((usualSum / usualCount) * count) / sum : 1
  const mean = Math.min(1, source.stats.plainMean * lift)
  return { weight: (weight * usualCount) / count, mean, oddsRatio, isUpperBound }
}

function voteInDecision(vote: Vote<SourceTerm>, { loose }: OwnerPrior, sourceSet: SourceSet): Vote {
  const terms = vote.terms.map(outsideFalls)
  if (vote.pull === Number.POSITIVE_INFINITY) return { terms, pull: vote.pull }
  const isFirm = vote.terms.some(({ source }) => source.attestation && !loose.includes(source.scale.family))
  if (isFirm) return { terms, pull: ISSUER_PULL }
  const share = sourceSet === 'doubting' ? Math.min(1, DOUBT.tasks / weightOf(vote)) : 1
  return { terms: terms.map((term) => ({ ...term, weight: share * term.weight })), pull: WEAK_PULL }
}

/** The more that is known of a delegate, the less one more task can teach. */
function stakesAfter(tasks: number): number[] {
  const share = exp(-LEARNING * ln(Math.max(1, tasks / UNATTESTED.weight)))
  return STAKES.map((stake) => (stake <= 1 ? stake : 1 + (stake - 1) * share))
}

export function believe(
  subject: DelegateEvidence,
  sources: Sources,
  context: SkillContext & Scoring,
  ownerPrior: OwnerPrior,
  sourceSet: SourceSet,
): Belief {
  const { viewer, oddsRatio, unattested } = ownerPrior
  const isUsed = (source: Source): boolean =>
    isIndependent(source) && (source.owner === viewer || (!source.isPeer && sourceSet !== 'own'))
  const used = sources.current.filter(isUsed)
  const votes = votesOf(used, context, viewer).map((vote) => voteInDecision(vote, ownerPrior, sourceSet))
  const past = sources.past.filter(isUsed)
  const inherited = inheritance(subject, past, context, viewer)
  if (inherited) votes.push({ terms: [inherited], pull: ISSUER_PULL })
  const isAttested = used.some(({ attestation }) => attestation)
  const prior = isAttested ? UNIFORM : betaPrior(unattested, UNATTESTED.weight, oddsRatio)
  const belief: Belief = {
    rates: expectiles([...votes, prior], oddsRatio, stakesAfter),
    weight: sumOf(votes, weightOf),
    trends: routerTrendsOf(used, past, viewer, context.time),
    fallbacks: 0,
    fallbackSum: 0,
  }
  for (const { record, owner } of used) if (record && owner === viewer) addFallbacks(belief, record.results)
  return belief
}

function addFallbacks(belief: Belief, results: string): void {
  for (let place = 0; place < countOf(results); place++) {
    const code = codeAt(results, place) - FALLBACK
    if (code < 0 || code > FAILED) continue
    belief.fallbacks++
    if (code <= FULL_MARKS) belief.fallbackSum += code / FULL_MARKS
  }
}
