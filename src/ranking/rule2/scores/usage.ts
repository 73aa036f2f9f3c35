// A delegate's cost and latency: the median over owners, each by its best-measured source.
import { capped, median, type Weighted } from '../arithmetic.ts'
import { isIndependent, type Source } from '../evidence/sources.ts'

/** The cap on an owner's weight. It is nearly full at a few dozen calls, so that no claim of size buys a majority. */
const CALLS_CAP = 10

/** A mean amount, and the calls behind it. */
type Measure = (source: Source) => Weighted | undefined

/** `count` and `sum` are places in a record's `Usage`. */
const measure =
  (claim: 'cost_per_call_usd' | 'latency_p50_ms', count: 1 | 3, sum: 2 | 4): Measure =>
  ({ attestation, record, stats }) => {
    if (!record) {
      const amount = attestation?.[claim]
      return amount === undefined ? undefined : [amount, stats.weight * stats.fade]
    }
    const { usage, earlierUsage } = record
    const calls = usage[count] + (earlierUsage?.[count] ?? 0)
    return calls > 0 ? [(usage[sum] + (earlierUsage?.[sum] ?? 0)) / calls, calls * stats.fade] : undefined
  }

function medianOverOwners(
  sources: readonly Source[],
  measureOf: Measure,
  isHeard: (source: Source) => boolean,
): number | null {
  const best = new Map<string, Weighted>()
  for (const source of sources) {
    const amount = isIndependent(source) && isHeard(source) ? measureOf(source) : undefined
    if (amount && amount[1] > (best.get(source.owner)?.[1] ?? 0)) best.set(source.owner, amount)
  }
  const amounts: Weighted[] = []
  for (const amount of best.values()) amounts.push([amount[0], capped(amount[1], CALLS_CAP)])
  return amounts.length > 0 ? median(amounts) : null
}

/** Other delegates count only where nobody else has measured. */
const usageBy =
  (measureOf: Measure) =>
  (sources: readonly Source[], viewer?: string): number | null =>
    medianOverOwners(sources, measureOf, ({ isPeer, owner }) => !isPeer || owner === viewer) ??
    medianOverOwners(sources, measureOf, ({ isPeer }) => isPeer)

export const costOf = usageBy(measure('cost_per_call_usd', 3, 4))
export const latencyOf = usageBy(measure('latency_p50_ms', 1, 2))
