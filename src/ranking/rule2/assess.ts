// A delegate's published figures, as one owner sees them or as everybody does.
import type { Quality } from '../../protocol/rankings.ts'
import { sumOf } from '../collections.ts'
import { availabilityOf, currentWitnesses, isAgreed, seesOutage } from './alarms.ts'
import { rounded } from './arithmetic.ts'
import { promiseOf } from './belief.ts'
import { quantiles, UNIFORM } from './posterior.ts'
import type { Setting, Source, Sources, Subject } from './sources.ts'
import { costOf, latencyOf } from './usage.ts'
import { type Scoring, votesOf, weightOf } from './votes.ts'

const LEVELS = [0.05, 0.5, 0.95]

export interface Assessment {
  subject: Subject
  /** Set when it is one owner's own view. */
  viewer: string | undefined
  delegate_id: string
  quality: Quality | null
  /** Where latest results lower its trust score: what that would be without their doing so. */
  recordTrust: number | undefined
  weight: number
  cost_per_call_usd: number | null
  latency_ms: number | null
  availability: number | null
  isDown: boolean
  /** Decisions look closely only at the delegates for which this is highest. */
  promise: number
  /** The log index of its latest card, or else of its enrolment. */
  declared: number
}

const isLowered = ({ tally }: Source): boolean => tally.mean < tally.plainMean

const atPlainMean = (source: Source): Source => ({
  ...source,
  tally: { ...source.tally, mean: source.tally.plainMean },
})

const trustOf = (sources: Source[], scoring: Scoring, viewer?: string): number =>
  rounded(quantiles([...votesOf(sources, scoring, viewer), UNIFORM], LEVELS)[0] as number)

export function assess(subject: Subject, sources: Sources, context: Setting & Scoring, viewer?: string): Assessment {
  const { policy, time } = context
  const { current } = sources
  const votes = votesOf(current, context, viewer)
  const weight = sumOf(votes, weightOf)
  const rates = weight > 0 ? quantiles([...votes, UNIFORM], LEVELS).map(rounded) : undefined
  const quality = rates ? { estimate: rates[1] as number, low: rates[0] as number, high: rates[2] as number } : null
  const recordTrust =
    quality && current.some(isLowered) ? trustOf(current.map(atPlainMean), context, viewer) : undefined

  const witnesses = currentWitnesses(current, time, viewer)
  const isOut = (source: Source): boolean => seesOutage(source, policy, time)
  const isDown = isAgreed(witnesses, isOut, 2, viewer)
  return {
    subject,
    viewer,
    delegate_id: subject.delegate.id,
    quality,
    recordTrust,
    weight,
    cost_per_call_usd: costOf(current, viewer),
    latency_ms: latencyOf(current, viewer),
    availability: availabilityOf(isDown ? witnesses.filter((own) => own.some(isOut)) : witnesses, time),
    isDown,
    promise: Math.max(quality?.high ?? 0, recordTrust ?? 0, promiseOf(subject, sources, context, viewer)),
    declared: (subject.delegate.card ?? subject.delegate).log_index,
  }
}
