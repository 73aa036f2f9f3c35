// The order of delegates under each strategy.
import type { Policy } from '../protocol/policy.ts'
import type { Filters } from '../protocol/rankings.ts'
import type { Assessment } from './assess.ts'
import { type Board, NO_AMOUNT } from './columns.ts'
import { extremeOf } from './passes.ts'

/** Up to this many are picked out one by one; for more, sorting them all is quicker. */
const FEW = 128

let merits = new Float64Array()

export interface Order {
  first: Assessment[]
  /** Under a strategy that looks at prices, the higher the better. It holds until the next ordering. */
  meritOf?: (slot: number) => number
}

/** The first `count`. Prices order those that are good enough; the rest follow by trust. */
export function orderOf(board: Board, slots: Int32Array, filters: Filters, policy: Policy, count: number): Order {
  const { trust, cost, latency } = board
  const { strategy = 'quality' } = filters
  const rowsOf = (some: Iterable<number>): Assessment[] => [...some].map((slot) => board.rowAt(slot))
  if (strategy === 'quality' || slots.length === 0) return { first: rowsOf(slots.subarray(0, count)) }

  const bar = filters.min_trust ?? Math.max(0, (trust[slots[0] as number] as number) - policy.near_best)
  const fit = board.atLeast(slots, bar)
  if (merits.length < trust.length) merits = new Float64Array(trust.length)
  if (strategy === 'balanced') balance(board, fit, merits)
  else negate(strategy === 'cost' ? cost : latency, fit, merits)

  return {
    first: rowsOf([...firstOf(fit, merits, count), ...slots.subarray(fit.length, count)]),
    meritOf: (slot) => ((trust[slot] as number) >= bar ? (merits[slot] as number) : -2 * NO_AMOUNT),
  }
}

function negate(prices: Float64Array, slots: Int32Array, into: Float64Array): void {
  for (let place = 0; place < slots.length; place++)
    into[slots[place] as number] = -(prices[slots[place] as number] as number)
}

const nearness = (best: number, amount: number): number =>
  amount === NO_AMOUNT ? 0 : amount === best ? 1 : best / amount

/** Half of the merit is trust alone; a quarter each is trust times how near it comes to the cheapest and the fastest. */
function balance({ trust, cost, latency }: Board, slots: Int32Array, into: Float64Array): void {
  const cheapest = cost[extremeOf(slots, cost, -1)] as number
  const fastest = latency[extremeOf(slots, latency, -1)] as number
  for (let place = 0; place < slots.length; place++) {
    const slot = slots[place] as number
    const thrift = nearness(cheapest, cost[slot] as number) + nearness(fastest, latency[slot] as number)
    into[slot] = (trust[slot] as number) * (0.5 + thrift / 4)
  }
}

/** The first `count` slots by merit. Equals keep their order. */
function firstOf(slots: Int32Array, merit: Float64Array, count: number): number[] {
  const compare = (a: number, b: number): number => (merit[b] as number) - (merit[a] as number)
  if (count > FEW) return Array.from(slots).sort(compare).slice(0, count)

  const first: number[] = []
  let bar = Number.NEGATIVE_INFINITY
  for (let place = 0; place < slots.length; place++) {
    const slot = slots[place] as number
    if ((merit[slot] as number) <= bar) continue
    let at = first.length
    for (; at > 0 && compare(slot, first[at - 1] as number) < 0; at--)
      if (at < count) first[at] = first[at - 1] as number
    if (at < count) first[at] = slot
    if (first.length === count) bar = merit[first[count - 1] as number] as number
  }
  return first
}
