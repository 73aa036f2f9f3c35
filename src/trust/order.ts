// The order of delegates under each strategy.
import type { Policy } from '../protocol/policy.ts'
import type { Filters } from '../protocol/rankings.ts'
import type { Assessment } from './assess.ts'
import { type Board, extremeOf, NO_AMOUNT } from './columns.ts'
import type { Selection } from './select.ts'

/** Up to this many are picked out one by one; for more, sorting them all is quicker. */
const FEW = 128

let balanced = new Float64Array()

export interface Order {
  first: Assessment[]
  /** Under a strategy that looks at prices, the higher the better. It holds until the next ordering. */
  meritOf?: (slot: number) => number
}

/** The least trust that is good enough under a strategy that looks at prices. */
const barOf = ({ trust }: Board, slots: Int32Array, { min_trust }: Filters, { near_best }: Policy): number =>
  min_trust ?? Math.max(0, (trust[slots[0] as number] as number) - near_best)

/** The first `count` of a selection, of which no more is listed than could come among them. */
export function firstOf(selection: Selection, filters: Filters, policy: Policy, count: number): Assessment[] {
  const { board } = selection
  let slots = selection.slots(count)
  if ((filters.strategy ?? 'quality') !== 'quality' && slots.length > 0)
    slots = selection.slots(count, barOf(board, slots, filters, policy))
  return orderOf(board, slots, filters, policy, count).first
}

/** The first `count`. Prices order those that are good enough; the rest follow by trust. */
export function orderOf(board: Board, slots: Int32Array, filters: Filters, policy: Policy, count: number): Order {
  const { trust, cost, latency } = board
  const { strategy = 'quality' } = filters
  if (strategy === 'quality' || slots.length === 0) return { first: board.rowsAt(slots.subarray(0, count)) }

  const bar = barOf(board, slots, filters, policy)
  const fit = board.atLeast(slots, bar)
  const prices = strategy === 'balanced' ? balance(board, fit) : strategy === 'cost' ? cost : latency
  return {
    first: board.rowsAt([...cheapestOf(fit, prices, count), ...slots.subarray(fit.length, count)]),
    meritOf: (slot) => ((trust[slot] as number) >= bar ? -(prices[slot] as number) : -2 * NO_AMOUNT),
  }
}

const nearness = (best: number, amount: number): number =>
  amount === NO_AMOUNT ? 0 : amount === best ? 1 : best / amount

/**
 * As a price, so negated: half of the merit is trust alone, and a quarter each is trust times how near it comes to the
 * cheapest and to the fastest.
 */
function balance({ trust, cost, latency }: Board, slots: Int32Array): Float64Array {
  if (balanced.length < trust.length) balanced = new Float64Array(trust.length)
  const prices = balanced
  const cheapest = cost[extremeOf(slots, cost, -1)] as number
  const fastest = latency[extremeOf(slots, latency, -1)] as number
  for (let place = 0, end = slots.length; place < end; place++) {
    const slot = slots[place] as number
    const thrift = nearness(cheapest, cost[slot] as number) + nearness(fastest, latency[slot] as number)
    prices[slot] = -(trust[slot] as number) * (0.5 + thrift / 4)
  }
  return prices
}

/** The `count` slots with the lowest prices. Equals keep their order. */
function cheapestOf(slots: Int32Array, prices: Float64Array, count: number): number[] {
  const priceOf = (slot: number | undefined): number => prices[slot as number] as number
  if (count > FEW)
    return Array.from(slots)
      .sort((a, b) => priceOf(a) - priceOf(b))
      .slice(0, count)

  const first: number[] = []
  let bar = Number.POSITIVE_INFINITY
  for (let place = 0, end = slots.length; place < end; place++) {
    const slot = slots[place] as number
    const price = prices[slot] as number
    if (price >= bar) continue
    let at = Math.min(first.length, count - 1)
    for (; at > 0 && price < priceOf(first[at - 1]); at--) first[at] = first[at - 1] as number
    first[at] = slot
    if (first.length === count) bar = priceOf(first[count - 1])
  }
  return first
}
