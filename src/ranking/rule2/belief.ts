// What a decision believes of a delegate: the same posterior, read with an eye to the next task.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import { dayOf } from '../../protocol/values.ts'
import { sumOf } from '../collections.ts'
import { applyOddsRatio, rateOf } from './arithmetic.ts'
import { K } from './constants.ts'
import { LIVE } from './owners.ts'
import { codeAt, countOf, FAILED, FALLBACK, FULL_MARKS } from './packed-results.ts'
import { betaPrior, likeliestRate, expectiles, type Term, UNIFORM, type Vote } from './posterior.ts'
import { isIndependent, type Setting, type Source, type Sources, type Subject } from './sources.ts'
import { availabilityTrend, chanceAt, qualityTrend, type Trend } from './trend.ts'
import { type Scoring, type SourceTerm, votesOf, weightOf } from './votes.ts'

/** Whose word a decision takes. */
export type Hearing = 'everybody' | 'doubting' | 'own'

/** A safe bet, and then ever bolder ones. */
export const STAKES = [0.25, ...Array.from({ length: 14 }, (_, step) => 1 << step)]

/** What the asker's owner expects of a delegate that no issuer has attested. */
export interface Prior {
  mean: number
  oddsRatio: number
}

interface Witness {
  isOwn: boolean
  quality: Trend
  availability: Trend | undefined
}

export interface Belief {
  /** At each of `STAKES`, on the asker's work. */
  rates: number[]
  isKnown: boolean
  witnesses: Witness[]
  /** The owner's fallback attempts, and the sum of their scores. */
  fallbacks: number
  fallbackSum: number
}

/** In proportion to the best that is known, on the owner's own work. It is coarse, so that beliefs are seldom redone. */
export function priorOf({ scales, owners }: Setting & Scoring, owner: string, best = 0.5): Prior {
  const oddsRatio = exp(Math.round(4 * scales.offsetOf(owners.scale(LIVE, owner))) / 4)
  return { mean: Math.ceil(32 * Math.min(K.floor, K.ofBest * applyOddsRatio(best, oddsRatio))) / 32, oddsRatio }
}

/** Its earlier models' record, as a few tasks for each of them, so that declaring versions washes nothing away. */
function inheritance({ delegate }: Subject, past: Source[], scoring: Scoring, viewer?: string): Term | undefined {
  if (past.length === 0) return undefined
  const votes = votesOf(past.filter(({ isPeer }) => !isPeer), scoring, viewer)
  const weight = Math.min(sumOf(votes, weightOf), K.INHERITED * Math.max(1, delegate.models.length - 1))
  return weight > 0 ? { weight, mean: likeliestRate(votes), oddsRatio: 1, isUpperBound: false } : undefined
}

/** The better of what its earlier models' record and the viewer's own results would be after two more passes. */
export function promiseOf(subject: Subject, { current, past }: Sources, scoring: Scoring, viewer?: string): number {
  const hopeful = ({ weight, mean }: Pick<Term, 'weight' | 'mean'>): number => (weight * mean + 2) / (weight + 2)
  const inherited = inheritance(subject, past, scoring, viewer)
  let promise = inherited ? hopeful(inherited) : 0
  for (const source of current) {
    const { owner, tally, scale } = source
    if (owner !== viewer || tally.weight === 0 || !isIndependent(source)) continue
    promise = Math.max(promise, applyOddsRatio(hopeful({ weight: tally.weight, mean: tally.plainMean }), 1 / scoring.scales.oddsRatioOf(scale)))
  }
  return promise
}

/** Falls are allowed for apart, so a reporter's term is its results from outside them. */
function outsideFalls(term: SourceTerm): Term {
  const { weight, oddsRatio, isUpperBound, source } = term
  if (!source.record || isUpperBound) return term
  const { count, sum, usualCount, usualSum } = qualityTrend(source.record)
  const lift = sum > 0 ? ((usualSum / usualCount) * count) / sum : 1
  return { weight: (weight * usualCount) / count, mean: Math.min(1, source.tally.plainMean * lift), oddsRatio, isUpperBound }
}

/** The more that is known of a delegate, the less one more task can teach. */
function stakesAfter(tasks: number): number[] {
  const share = exp(-K.learn * ln(Math.max(1, tasks / K.n0)))
  return STAKES.map((stake) => (stake <= 1 ? stake : 1 + (stake - 1) * share))
}

export function believe(
  subject: Subject,
  sources: Sources,
  context: Setting & Scoring,
  { viewer, hearing, prior }: { viewer: string; hearing: Hearing; prior: Prior },
): Belief {
  const isHeard = (source: Source): boolean =>
    isIndependent(source) &&
    (source.owner === viewer || (!source.isPeer && (hearing !== 'own')))
  const heard = sources.current.filter(isHeard)
  const votes = votesOf(heard, context, viewer).map(({ terms, pull }): Vote => {
    const isRouter = terms.every(({ source }) => source.record)
    const isDoubted = hearing === 'doubting' && isRouter && pull !== Number.POSITIVE_INFINITY
    const share = isDoubted ? Math.min(1, K.DOUBTED / weightOf({ terms, pull })) : 1
    return { terms: terms.map(outsideFalls).map((term) => (share < 1 ? { ...term, weight: share * term.weight } : term)), pull: pull === Number.POSITIVE_INFINITY ? pull : isRouter ? K.ROUTER_PULL : K.ISSUER_PULL }
  })
  const inherited = inheritance(subject, sources.past.filter(isHeard), context, viewer)
  if (inherited) votes.push({ terms: [inherited], pull: K.ISSUER_PULL })
  const isAttested = heard.some(({ attestation }) => attestation)
  const belief: Belief = {
    rates: expectiles([...votes, isAttested ? UNIFORM : betaPrior(prior.mean, K.PRIOR_WEIGHT, prior.oddsRatio)], prior.oddsRatio, stakesAfter),
    isKnown: votes.some((vote) => weightOf(vote) > 0),
    witnesses: [],
    fallbacks: 0,
    fallbackSum: 0,
  }
  for (const { record, tally, owner } of heard) {
    if (!record || (hearing !== 'everybody' && owner !== viewer && K.share < 2)) continue
    const availability = tally.outageDay >= dayOf(context.time) - 1 ? availabilityTrend(record, context.time) : undefined
    belief.witnesses.push({ isOwn: owner === viewer, quality: qualityTrend(record), availability })
    for (let place = 0; owner === viewer && place < countOf(record.results); place++) {
      const code = codeAt(record.results, place) - FALLBACK
      if (code < 0 || code > FAILED) continue
      belief.fallbacks++
      if (code <= FULL_MARKS) belief.fallbackSum += code / FULL_MARKS
    }
  }
  return belief
}

/** The share of its usual worth that a delegate has at the log's entry `index`, by one reporter's latest results. */
function shareLeft({ quality, availability }: Witness, index: number): number {
  const usual = (quality.usualSum + 0.5) / (quality.usualCount + 1)
  const share = 1 - chanceAt(quality, index) * Math.max(0, 1 - quality.fallenRate / usual)
  if (!availability) return share
  const chance = chanceAt(availability, index)
  const answered = (availability.usualSum + 20) / (availability.usualCount + 20)
  return share * ((1 - chance) * answered + chance * availability.fallenRate)
}

/** The asker's own worst news, or that of most of two or more other routers. */
export function shareNow({ witnesses }: Belief, index: number): number {
  let own = 1
  const others: number[] = []
  for (const witness of witnesses) {
    if (witness.isOwn) own = Math.min(own, shareLeft(witness, index))
    else others.push(shareLeft(witness, index))
  }
  return others.length < 2 ? own : Math.min(own, others.sort((a, b) => a - b)[others.length >> 1] as number)
}
