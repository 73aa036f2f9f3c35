// A delegate's published figures, as one owner sees them or as everybody does.
import type { Quality } from '../../protocol/rankings.ts'
import { groupsOf, sumOf } from '../collections.ts'
import { availabilityOf, currentWitnesses, isAgreed, seesOutage } from './alarms.ts'
import { capped, median, rounded, type Weighted } from './arithmetic.ts'
import { promiseOf } from './belief.ts'
import { quantiles, UNIFORM } from './posterior.ts'
import { isIndependent, type Setting, type Source, type Sources, type Subject } from './sources.ts'
import { type Scoring, votesOf, weightOf } from './votes.ts'

const LEVELS = [0.05, 0.5, 0.95]
/** Evidence of no more than this weight, in tasks, is thin. */
export const THIN = 10

export interface Assessment {
  subject: Subject
  /** Set when it is one owner's own view. */
  viewer: string | undefined
  delegate_id: string
  quality: Quality | null
  weight: number
  cost_per_call_usd: number | null
  latency_ms: number | null
  availability: number | null
  isDown: boolean
  /** Decisions look closely only at the delegates for which this is highest. */
  promise: number
  /** The log index of its card, or of its enrolment if it has none. */
  declaredAt: number
}

export function assess(subject: Subject, sources: Sources, context: Setting & Scoring, viewer?: string): Assessment {
  const { policy, time } = context
  const { current } = sources
  const votes = votesOf(current, context, viewer)
  const weight = sumOf(votes, weightOf)
  const rates = weight > 0 ? quantiles([...votes, UNIFORM], LEVELS).map(rounded) : undefined
  const quality = rates ? { estimate: rates[1] as number, low: rates[0] as number, high: rates[2] as number } : null

  const witnesses = currentWitnesses(current, time, viewer)
  const isOut = (source: Source): boolean => seesOutage(source, policy, time)
  const isDown = isAgreed(witnesses, isOut, 2, viewer)
  return {
    subject,
    viewer,
    delegate_id: subject.delegate.id,
    quality,
    weight,
    cost_per_call_usd: usageOf(current, costOf, viewer),
    latency_ms: usageOf(current, latencyOf, viewer),
    availability: availabilityOf(isDown ? witnesses.filter((own) => own.some(isOut)) : witnesses, time),
    isDown,
    promise: Math.max(quality?.high ?? 0, promiseOf(subject, sources, context, viewer)),
    declaredAt: (subject.delegate.card ?? subject.delegate).log_index,
  }
}

/** A mean amount, and the calls behind it. */
type Measure = (source: Source) => Weighted | undefined

const measure =
  (claim: 'cost_per_call_usd' | 'latency_p50_ms', count: 1 | 3, sum: 2 | 4): Measure =>
  ({ attestation, record, tally }) => {
    if (!record) return attestation?.[claim] === undefined ? undefined : [attestation[claim], tally.weight * tally.fade]
    const { usage, earlierUsage } = record
    const calls = usage[count] + (earlierUsage?.[count] ?? 0)
    return calls > 0 ? [(usage[sum] + (earlierUsage?.[sum] ?? 0)) / calls, calls * tally.fade] : undefined
  }

const costOf = measure('cost_per_call_usd', 3, 4)
const latencyOf = measure('latency_p50_ms', 1, 2)

/** The median over owners, each by its best-measured source. Other delegates count only where nobody else has measured. */
function usageOf(sources: readonly Source[], measureOf: Measure, viewer?: string): number | null {
  const known: { owner: string; isPeer: boolean; amount: Weighted }[] = []
  for (const source of sources) {
    const amount = isIndependent(source) ? measureOf(source) : undefined
    if (amount && amount[1] > 0) known.push({ owner: source.owner, isPeer: source.isPeer && source.owner !== viewer, amount })
  }
  if (known.length < 2) return known[0]?.amount[0] ?? null
  const counted = known.every(({ isPeer }) => isPeer) ? known : known.filter(({ isPeer }) => !isPeer)
  return median(
    groupsOf(counted, ({ owner }) => owner).map((own) => {
      const { amount } = own.reduce((a, b) => (b.amount[1] > a.amount[1] ? b : a))
      // Nearly full at a few dozen tasks, so that no claim of size buys a majority.
      return [amount[0], capped(amount[1], THIN)]
    }),
  )
}
