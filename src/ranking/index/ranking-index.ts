// One view's figures as columns, with its delegates in order of trust.
import { compareText, countWhile, remembered } from '../collections.ts'
import type { Candidate } from '../rule.ts'
import { type Bits, bitAt, bitsFor, setBit } from './bits.ts'
import { Columns } from './columns.ts'
import { RangeIndex } from './range-index.ts'
import { SortedSlots } from './sorted-slots.ts'

/** In a column, where a value is not known. It fails any bound, and sorts last. */
const NO_TRUST = -1
export const NO_AMOUNT = 2e15

/** What the index reads of a delegate's figures. */
export interface Row extends Candidate {
  isDown: boolean
  recordTrust: number | undefined
  optimistic: number
  declared: number
}

const NO_NUMBERS = new Float64Array()

const NUMBERS = ['trust', 'cost', 'latency', 'optimistic', 'declared'] as const

/** The columns that a query can bound: 1 from above, and -1 from below. */
const BOUNDED = { trust: -1, cost: 1, latency: 1 } as const
type Bounded = keyof typeof BOUNDED

/** The columns from whose best end a decision takes a shortlist. */
export type Shortlisted = 'optimistic' | 'declared' | 'cost'

/** A whole number, since returning a fraction allocates. */
const highestFirst = (column: Float64Array, a: number, b: number): number =>
  column[a] === column[b] ? 0 : (column[a] as number) > (column[b] as number) ? -1 : 1

export class RankingIndex<R extends Row = Row> extends Columns<R> {
  #rows: (R | undefined)[] = []
  #byTrust = new SortedSlots(new Int32Array(), 0, () => 0)
  /** Each of these is made when it is first needed. */
  readonly #sortedSlots = new Map<Shortlisted, SortedSlots>()
  readonly #ranges = new Map<Bounded, RangeIndex>()
  /** The slots that hold a ranked delegate. */
  ranked = bitsFor(0)
  trust = NO_NUMBERS
  cost = NO_NUMBERS
  latency = NO_NUMBERS
  optimistic = NO_NUMBERS
  declared = NO_NUMBERS
  /** The slots of those that are unavailable. */
  down = bitsFor(0)
  downCount = 0
  /** The slots of those whose latest results lower their trust. */
  readonly lowered = new Set<number>()

  /** The ranked delegates' slots: by trust, then id. */
  get byTrust(): Int32Array {
    return this.#byTrust.slots
  }

  /** The same slots, from the highest value in a column, or from the lowest cost. Equals go by trust, then id. */
  sortedBy(name: Shortlisted): Int32Array {
    return remembered(this.#sortedSlots, name, () => {
      const column = this[name]
      const sign = name === 'cost' ? -1 : 1
      const compare = (a: number, b: number): number => sign * highestFirst(column, a, b) || this.compare(a, b)
      return new SortedSlots(this.byTrust.toSorted(compare), this.capacity, compare)
    }).slots
  }

  readonly compare = (a: number, b: number): number =>
    highestFirst(this.trust, a, b) || compareText(this.rowAt(a).delegate_id, this.rowAt(b).delegate_id)

  rowAt(slot: number): R {
    return this.#rows[slot] as R
  }

  rowsAt(slots: ArrayLike<number>): R[] {
    const rows: R[] = []
    for (let place = 0; place < slots.length; place++) rows.push(this.rowAt(slots[place] as number))
    return rows
  }

  /** Those of `slots`, which are in order of trust, with at least this trust. */
  atLeast(slots: Int32Array, trust: number): Int32Array {
    return slots.subarray(
      0,
      countWhile(slots.length, (place) => (this.trust[slots[place] as number] as number) >= trust),
    )
  }

  /** Takes out of `bits` the slots whose value in a column is past `bound`. */
  narrow(bits: Bits, name: Bounded, bound: number): void {
    this.#rangeOf(name).narrow(bits, bound)
  }

  /** Makes in slices the orders and ranges that `other` has needed, so that no query has to. */
  *prepareLike(other: RankingIndex<R>): Generator<void> {
    for (const name of [...other.#sortedSlots.keys()]) {
      yield
      this.sortedBy(name)
    }
    for (const name of [...other.#ranges.keys()]) {
      yield
      this.#rangeOf(name)
    }
  }

  #rangeOf(name: Bounded): RangeIndex {
    let range = this.#ranges.get(name)
    if (!range || range.writes > this.capacity) {
      range = new RangeIndex(this[name], this.#rows.length, BOUNDED[name])
      this.#ranges.set(name, range)
    }
    return range
  }

  protected fill(rows: readonly (R | undefined)[]): void {
    this.#ranges.clear()
    this.ranked = bitsFor(this.capacity)
    for (const name of NUMBERS) this[name] = new Float64Array(this.capacity)
    this.#rows = []
    this.down = bitsFor(this.capacity)
    this.downCount = 0
    this.lowered.clear()
    for (let slot = 0; slot < rows.length; slot++) this.#set(slot, rows[slot])
    this.#byTrust = new SortedSlots(this.#sorted(), this.capacity, this.compare)
    this.#sortedSlots.clear()
  }

  /** Trust has six places, so it fits in one number with the slot, and the built-in sort of numbers is far quicker. */
  #sorted(): Int32Array {
    const { trust, capacity } = this
    const keys = new Float64Array(capacity)
    let length = 0
    for (let slot = 0; slot < this.#rows.length; slot++) {
      if (this.#rows[slot]) keys[length++] = Math.round((1 - (trust[slot] as number)) * 1e6) * capacity + slot
    }
    const slots = new Int32Array(
      keys
        .subarray(0, length)
        .sort()
        .map((key) => key % capacity),
    )
    for (let start = 0, end = 1; start < length; start = end++) {
      while (end < length && trust[slots[end] as number] === trust[slots[start] as number]) end++
      if (end - start > 1) slots.subarray(start, end).sort(this.compare)
    }
    return slots
  }

  protected write(slot: number, row: R | undefined): void {
    if (this.#rows[slot]) {
      this.#byTrust.remove(slot)
      for (const sorted of this.#sortedSlots.values()) sorted.remove(slot)
    }
    this.#set(slot, row)
    if (!row) return
    for (const range of this.#ranges.values()) range.write(slot)
    this.#byTrust.insert(slot)
    for (const sorted of this.#sortedSlots.values()) sorted.insert(slot)
  }

  #set(slot: number, row: R | undefined): void {
    this.downCount += Number(!!row?.isDown) - bitAt(this.down, slot)
    this.#rows[slot] = row
    setBit(this.down, slot, !!row?.isDown)
    setBit(this.ranked, slot, !!row)
    if (row?.recordTrust === undefined) this.lowered.delete(slot)
    else this.lowered.add(slot)
    if (!row) return
    this.trust[slot] = row.quality?.low ?? NO_TRUST
    this.cost[slot] = row.cost_per_call_usd ?? NO_AMOUNT
    this.latency[slot] = row.latency_ms ?? NO_AMOUNT
    this.optimistic[slot] = row.optimistic
    this.declared[slot] = row.declared
  }
}
