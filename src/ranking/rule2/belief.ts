// What a decision believes of a delegate: the score's posterior, read with an eye to the asker's next task.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import { sumOf } from '../collections.ts'
import { applyOddsRatio } from './arithmetic.ts'
import { DOUBT, INHERITED, ISSUER_PULL, LEARNING, UNATTESTED, WEAK_PULL } from './constants.ts'
import { LIVE } from './owners.ts'
import { codeAt, countOf, FAILED, FALLBACK, FULL_MARKS } from './packed-results.ts'
import { betaPrior, expectiles, likeliestRate, type Term, UNIFORM, type Vote } from './posterior.ts'
import { isIndependent, type Setting, type Source, type Sources, type Subject } from './sources.ts'
import { qualityTrend } from './trend.ts'
import { type Scoring, type SourceTerm, votesOf, weightOf } from './votes.ts'
import { type Witness, witnessesOf } from './witnesses.ts'

/** Whose word a decision takes: everybody's, everybody's with all that may not carry over made light, or only its owner's. */
export type Hearing = 'everybody' | 'doubting' | 'own'

/** A cautious stake, and then the powers of two. */
export const STAKES = [0.25, ...Array.from({ length: 14 }, (_, power) => 1 << power)]

/** What one owner's beliefs rest on, besides each delegate's own evidence. */
export interface Outlook {
  viewer: string
  /** Of the owner's work, against the scale of the scores. */
  oddsRatio: number
  /** The prior mean, on that work, of a delegate that no issuer has attested. */
  unattested: number
  /** The benchmarks whose difficulty is little known. */
  loose: readonly string[]
}

export interface Belief {
  /** The expectile at each of `STAKES`, on the asker's work. */
  rates: number[]
  /** Of the evidence behind them, in tasks. */
  weight: number
  witnesses: Witness[]
  /** The owner's fallback attempts, and the sum of their scores. */
  fallbacks: number
  fallbackSum: number
}

/** `best` is the first-ranked delegate's estimate. The figures are coarse, so that beliefs are seldom redone. */
export function outlookOf({ scales, owners }: Setting & Scoring, viewer: string, best = 0.5): Outlook {
  const oddsRatio = exp(Math.round(4 * scales.offsetOf(owners.scale(LIVE, viewer))) / 4)
  const mean = Math.min(UNATTESTED.most, UNATTESTED.ofBest * applyOddsRatio(best, oddsRatio))
  return { viewer, oddsRatio, unattested: Math.ceil(32 * mean) / 32, loose: scales.looseBenchmarks }
}

/** Its earlier models' record, as a few tasks for each of them, so that declaring versions washes nothing away. */
function inheritance({ delegate }: Subject, past: Source[], scoring: Scoring, viewer?: string): Term | undefined {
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
export function promiseOf(subject: Subject, { current, past }: Sources, scoring: Scoring, viewer?: string): number {
  const hopeful = (weight: number, mean: number): number => (weight * mean + 2) / (weight + 2)
  const inherited = inheritance(subject, past, scoring, viewer)
  let promise = inherited ? hopeful(inherited.weight, inherited.mean) : 0
  for (const source of current) {
    const { owner, tally, scale } = source
    if (owner !== viewer || tally.weight === 0 || !isIndependent(source)) continue
    const rate = hopeful(tally.weight, tally.plainMean)
    promise = Math.max(promise, applyOddsRatio(rate, 1 / scoring.scales.oddsRatioOf(scale)))
  }
  return promise
}

/** Falls are allowed for apart, so a reporter's term is its results from outside them. */
function outsideFalls(term: SourceTerm): Term {
  const { weight, oddsRatio, isUpperBound, source } = term
  if (!source.record || isUpperBound) return term
  const { count, sum, usualCount, usualSum } = qualityTrend(source.record)
  const lift = sum > 0 ? ((usualSum / usualCount) * count) / sum : 1
  const mean = Math.min(1, source.tally.plainMean * lift)
  return { weight: (weight * usualCount) / count, mean, oddsRatio, isUpperBound }
}

function voteInDecision(vote: Vote<SourceTerm>, { loose }: Outlook, hearing: Hearing): Vote {
  const terms = vote.terms.map(outsideFalls)
  if (vote.pull === Number.POSITIVE_INFINITY) return { terms, pull: vote.pull }
  const isFirm = vote.terms.some(({ source }) => source.attestation && !loose.includes(source.scale.family))
  if (isFirm) return { terms, pull: ISSUER_PULL }
  const share = hearing === 'doubting' ? Math.min(1, DOUBT.tasks / weightOf(vote)) : 1
  return { terms: terms.map((term) => ({ ...term, weight: share * term.weight })), pull: WEAK_PULL }
}

/** The more that is known of a delegate, the less one more task can teach. */
function stakesAfter(tasks: number): number[] {
  const share = exp(-LEARNING * ln(Math.max(1, tasks / UNATTESTED.weight)))
  return STAKES.map((stake) => (stake <= 1 ? stake : 1 + (stake - 1) * share))
}

export function believe(
  subject: Subject,
  sources: Sources,
  context: Setting & Scoring,
  outlook: Outlook,
  hearing: Hearing,
): Belief {
  const { viewer, oddsRatio, unattested } = outlook
  const isHeard = (source: Source): boolean =>
    isIndependent(source) && (source.owner === viewer || (!source.isPeer && hearing !== 'own'))
  const heard = sources.current.filter(isHeard)
  const votes = votesOf(heard, context, viewer).map((vote) => voteInDecision(vote, outlook, hearing))
  const past = sources.past.filter(isHeard)
  const inherited = inheritance(subject, past, context, viewer)
  if (inherited) votes.push({ terms: [inherited], pull: ISSUER_PULL })
  const isAttested = heard.some(({ attestation }) => attestation)
  const prior = isAttested ? UNIFORM : betaPrior(unattested, UNATTESTED.weight, oddsRatio)
  const belief: Belief = {
    rates: expectiles([...votes, prior], oddsRatio, stakesAfter),
    weight: sumOf(votes, weightOf),
    witnesses: witnessesOf(heard, past, viewer, context.time),
    fallbacks: 0,
    fallbackSum: 0,
  }
  for (const { record, owner } of heard) if (record && owner === viewer) addFallbacks(belief, record.results)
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
