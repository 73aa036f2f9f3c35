// How several owners' votes become one measure that no single owner controls.
import ln from '@stdlib/math-base-special-ln'
import {
  clamp,
  combine,
  type Measure,
  onScale,
  saturate,
  sayOf,
  shift,
  standardError,
  sumOf,
  THIN,
  weightedMedian,
  weightOf,
} from './statistics.ts'

/** The log-likelihood ratio at which two measures disagree: three standard errors. */
const DISAGREE = 4.5
/** The share of the say that must disagree for the rest to be no clear majority. */
const DISPUTE = 0.38

export interface Consensus extends Measure {
  /** The votes, in their order, as they were counted. */
  counted: readonly Measure[]
  disputed: boolean
}

/** `measure`, moved to within sampling error of `anchor`. Unlike dropping it, this never rewards a lower score. */
function pullTowards(measure: Measure, anchor: Measure): Measure {
  const centre = onScale(anchor, measure.ease)
  const joint = saturate(measure.weight, anchor.weight)
  // The second term leaves room for one or two tasks, whose mean can only be extreme.
  const margin = 2 * standardError(centre, joint) + 1 / joint
  const mean = clamp(measure.mean, centre - margin, centre + margin)
  return mean === measure.mean ? measure : { mean, weight: measure.weight, ease: measure.ease }
}

const surprise = (seen: number, expected: number): number => (seen > 0 && expected > 0 ? seen * ln(seen / expected) : 0)

const divergence = (mean: number, from: number): number => surprise(mean, from) + surprise(1 - mean, 1 - from)

/** The G-test of whether two measures can be of the same quality. */
export function disagree(a: Measure, b: Measure): boolean {
  const common = combine([a, b])
  const misfit = (one: Measure): number => one.weight * divergence(one.mean, onScale(common, one.ease))
  return misfit(a) + misfit(b) > DISAGREE
}

export function consensus(votes: readonly Measure[]): Consensus {
  let counted = votes
  let disputed = false
  if (votes.length === 2) {
    const [first, second] = votes as [Measure, Measure]
    disputed = Math.min(first.weight, second.weight) >= THIN && disagree(first, second)
  } else if (votes.length > 2) {
    const total = sumOf(votes, weightOf)
    const median = weightedMedian(votes.map((vote) => [shift(vote.mean, 1 / vote.ease), sayOf(vote)]))
    let dissent = 0
    counted = votes.map((vote) => {
      const others = { mean: median, weight: total - vote.weight, ease: 1 }
      const pulled = pullTowards(vote, others)
      if (pulled !== vote && disagree(vote, { ...others, mean: shift(median, vote.ease), ease: vote.ease }))
        dissent += sayOf(vote)
      return pulled
    })
    disputed = dissent > DISPUTE * sumOf(votes, sayOf)
  }
  const { mean, weight, ease } = combine(counted)
  return { mean, weight, ease, counted, disputed }
}

/** All hearsay as one small vote, which counts only as far as the firsthand evidence allows. */
export function crowdVote(voices: readonly Measure[], cap: number, firsthand?: Measure): Measure {
  const crowd = combine(voices)
  const { mean, ease } = firsthand ? pullTowards({ ...crowd, weight: firsthand.weight }, firsthand) : crowd
  return { mean, weight: Math.min(crowd.weight, cap), ease }
}
