// The order of delegates under each strategy.
import type { Policy } from '../protocol/policy.ts'
import type { Filters } from '../protocol/rankings.ts'
import type { Assessment } from './assess.ts'
import { type Board, NO_AMOUNT, NO_TRUST } from './boards.ts'
import type { Selection } from './select.ts'
import { compareText } from './statistics.ts'

/** Up to this many are picked out one by one; for more, sorting them all is quicker. */
const FEW = 128
/** The merit of a delegate that is not good enough, which is below that of any that is. */
const UNFIT = Number.NEGATIVE_INFINITY

let scratch = new Float64Array(1024)

/** Each selected slot's merit: the higher the better. It is overwritten by the next call. */
export function meritsOf(selection: Selection, filters: Filters, policy: Policy): Float64Array {
  const { board, slots } = selection
  const { trust, cost, latency } = board
  const { strategy = 'quality' } = filters
  if (strategy === 'quality') return trust
  if (scratch.length < trust.length) scratch = new Float64Array(trust.length)
  const merits = scratch
  const bar = filters.min_trust ?? Math.max(0, highest(trust, slots) - policy.near_best)

  if (strategy !== 'balanced') {
    const price = strategy === 'cost' ? cost : latency
    for (let place = 0; place < slots.length; place++) {
      const slot = slots[place] as number
      merits[slot] = (trust[slot] as number) >= bar ? -(price[slot] as number) : UNFIT
    }
    return merits
  }
  const fit: number[] = []
  for (let place = 0; place < slots.length; place++) {
    const slot = slots[place] as number
    merits[slot] = UNFIT
    if ((trust[slot] as number) >= bar) fit.push(slot)
  }
  const cheapest = lowest(cost, fit)
  const fastest = lowest(latency, fit)
  for (const slot of fit) {
    const thrift = nearness(cheapest, cost[slot] as number) + nearness(fastest, latency[slot] as number)
    merits[slot] = (trust[slot] as number) * (0.5 + thrift / 4)
  }
  return merits
}

const nearness = (best: number, amount: number): number =>
  amount === NO_AMOUNT ? 0 : amount === best ? 1 : best / amount

function highest(column: Float64Array, slots: Int32Array): number {
  let most = NO_TRUST
  for (let place = 0; place < slots.length; place++) {
    const value = column[slots[place] as number] as number
    if (value > most) most = value
  }
  return most
}

function lowest(column: Float64Array, slots: number[]): number {
  let least = NO_AMOUNT
  for (const slot of slots) if ((column[slot] as number) < least) least = column[slot] as number
  return least
}

/** The first `count` slots: by merit, then trust, then id. */
export function firstOf({ board, slots }: Selection, merits: Float64Array, count: number): number[] {
  const { trust } = board
  const compare = (a: number, b: number): number =>
    (merits[b] as number) - (merits[a] as number) ||
    (trust[b] as number) - (trust[a] as number) ||
    compareText(rowAt(board, a).delegate_id, rowAt(board, b).delegate_id)
  if (count > FEW) return Array.from(slots).sort(compare).slice(0, count)

  const first: number[] = []
  let bar = UNFIT
  for (let place = 0; place < slots.length; place++) {
    const slot = slots[place] as number
    if ((merits[slot] as number) < bar) continue
    let at = first.length
    while (at > 0 && compare(slot, first[at - 1] as number) < 0) at--
    if (at === count) continue
    first.splice(at, 0, slot)
    if (first.length > count) first.pop()
    if (first.length === count) bar = merits[first[count - 1] as number] as number
  }
  return first
}

export const rowAt = (board: Board, slot: number): Assessment => board.rows[slot] as Assessment
