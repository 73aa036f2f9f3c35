// A delegate's published figures, as one owner sees them or as everybody does.
import type { Quality } from '../../../protocol/rankings.ts'
import { sumOf } from '../../collections.ts'
import { rounded } from '../arithmetic.ts'
import { optimisticEstimate } from '../decisions/belief.ts'
import type { DelegateEvidence, SkillContext, Source, Sources } from '../evidence/sources.ts'
import { quantiles, UNIFORM, type Vote } from './posterior.ts'
import { type Service, serviceOf } from './service.ts'
import { type Scoring, votesOf, weightOf } from './votes.ts'

const LEVELS = [0.05, 0.5, 0.95]

export interface Assessment extends Service {
  subject: DelegateEvidence
  /** Set when it is one owner's own view. */
  viewer: string | undefined
  delegate_id: string
  quality: Quality | null
  /** Where latest results lower its trust score: what that would be without their doing so. */
  recordTrust: number | undefined
  weight: number
  /** Decisions look closely only at the delegates for which this is highest. */
  optimistic: number
  /** The log index of its latest card, or else of its enrolment. */
  declared: number
}

const isLowered = ({ stats }: Source): boolean => stats.mean < stats.plainMean

const atPlainMean = (source: Source): Source => ({
  ...source,
  stats: { ...source.stats, mean: source.stats.plainMean },
})

export function qualityOf(votes: readonly Vote[]): Quality {
  const rates = quantiles(votes.concat(UNIFORM), LEVELS) as [number, number, number]
  return { estimate: rounded(rates[1]), low: rounded(rates[0]), high: rounded(rates[2]) }
}

export function assess(
  subject: DelegateEvidence,
  sources: Sources,
  context: SkillContext & Scoring,
  viewer?: string,
  service = serviceOf(sources.current, context, viewer),
): Assessment {
  const { current } = sources
  const votes = votesOf(current, context, viewer)
  const weight = sumOf(votes, weightOf)
  const quality = weight > 0 ? qualityOf(votes) : null
  const recordTrust =
    quality && current.some(isLowered) ? qualityOf(votesOf(current.map(atPlainMean), context, viewer)).low : undefined
  return {
    subject,
    viewer,
    delegate_id: subject.delegate.id,
    quality,
    recordTrust,
    weight,
    cost_per_call_usd: service.cost_per_call_usd,
    latency_ms: service.latency_ms,
    availability: service.availability,
    isDown: service.isDown,
    optimistic: Math.max(quality?.high ?? 0, recordTrust ?? 0, optimisticEstimate(subject, sources, context, viewer)),
    declared: (subject.delegate.card ?? subject.delegate).log_index,
  }
}
