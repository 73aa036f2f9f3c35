// The order of delegates under each strategy.

import type { Filters } from '../../protocol/rankings.ts'
import type { Policy } from '../../protocol/stored/policy.ts'
import { NO_AMOUNT, type RankingIndex, type Row } from './ranking-index.ts'
import type { Selection } from './select.ts'

/** Up to this many are picked out one by one; for more, sorting them all is quicker. */
const FEW = 128

let balanced = new Float64Array()

/** The least trust that is good enough under a strategy that looks at prices. */
export const goodEnough = (best: number, { min_trust }: Filters, { near_best }: Pick<Policy, 'near_best'>): number =>
  min_trust ?? Math.max(0, best - near_best)

const barOf = ({ trust }: RankingIndex, slots: Int32Array, filters: Filters, policy: Policy): number =>
  goodEnough(trust[slots[0] as number] as number, filters, policy)

/** The first `count` of a selection, of which no more is listed than could come among them. */
export function firstOf<R extends Row>(selection: Selection<R>, filters: Filters, policy: Policy, count: number): R[] {
  const { index } = selection
  const { strategy = 'quality', min_trust } = filters
  if (strategy === 'quality' || selection.total === 0) return index.rowsAt(selection.slots(count).subarray(0, count))
  if (min_trust === undefined) {
    const bar = barOf(index, selection.slots(1), filters, policy)
    return orderOf(index, selection.slots(count, bar), filters, policy, count)
  }
  // All are good enough, and the columns are read several times faster from end to end than by trust.
  const fit = selection.inSlotOrder()
  return index.rowsAt(cheapestOf(index, fit, pricesOf(index, fit, strategy), count))
}

/** The first `count`. Prices order those that are good enough; the rest follow by trust. */
export function orderOf<R extends Row>(
  index: RankingIndex<R>,
  slots: Int32Array,
  filters: Filters,
  policy: Policy,
  count: number,
): R[] {
  const { strategy = 'quality' } = filters
  if (strategy === 'quality' || slots.length === 0) return index.rowsAt(slots.subarray(0, count))

  const bar = barOf(index, slots, filters, policy)
  const fit = index.atLeast(slots, bar)
  const prices = pricesOf(index, fit, strategy)
  return index.rowsAt([...cheapestOf(index, fit, prices, count), ...slots.subarray(fit.length, count)])
}

const pricesOf = (index: RankingIndex, slots: Int32Array, strategy: 'cost' | 'latency' | 'balanced'): Float64Array =>
  strategy === 'balanced' ? balance(index, slots) : index[strategy]

function lowestOf(slots: Int32Array, column: Float64Array): number {
  let lowest = NO_AMOUNT
  for (let place = 0; place < slots.length; place++) {
    const value = column[slots[place] as number] as number
    if (value < lowest) lowest = value
  }
  return lowest
}

const nearness = (best: number, amount: number): number =>
  amount === NO_AMOUNT ? 0 : amount === best ? 1 : best / amount

/**
 * As a price, so negated: half of the merit is trust alone, and a quarter each is trust times how near it comes to the
 * cheapest and to the fastest.
 */
function balance({ trust, cost, latency }: RankingIndex, slots: Int32Array): Float64Array {
  if (balanced.length < trust.length) balanced = new Float64Array(trust.length)
  const prices = balanced
  const cheapest = lowestOf(slots, cost)
  const fastest = lowestOf(slots, latency)
  for (let place = 0, end = slots.length; place < end; place++) {
    const slot = slots[place] as number
    const thrift = nearness(cheapest, cost[slot] as number) + nearness(fastest, latency[slot] as number)
    prices[slot] = -(trust[slot] as number) * (0.5 + thrift / 4)
  }
  return prices
}

/** The `count` slots with the lowest prices. Equals go by trust. */
function cheapestOf(index: RankingIndex, slots: Int32Array, prices: Float64Array, count: number): number[] {
  const compare = (a: number, b: number): number => (prices[a] as number) - (prices[b] as number) || index.compare(a, b)
  if (count > FEW) return Array.from(slots).sort(compare).slice(0, count)

  const first: number[] = []
  let bar = Number.POSITIVE_INFINITY
  for (let place = 0, end = slots.length; place < end; place++) {
    const slot = slots[place] as number
    if ((prices[slot] as number) > bar) continue
    let at = first.length
    while (at > 0 && compare(slot, first[at - 1] as number) < 0) at--
    if (at === count) continue
    first.splice(at, 0, slot)
    if (first.length > count) first.pop()
    if (first.length === count) bar = prices[first[count - 1] as number] as number
  }
  return first
}
