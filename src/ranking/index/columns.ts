// Flat arrays with a slot for each delegate.

import type { Table } from '../../state/table.ts'
import { compareText, countWhile, remembered } from '../collections.ts'
import type { Candidate } from '../rule.ts'
import { Bands } from './bands.ts'
import { type Bits, bitAt, bitsFor, setBit } from './bits.ts'
import { Ladder } from './ladder.ts'

/** In a column, where a value is not known. It fails any bound, and sorts last. */
const NO_TRUST = -1
export const NO_AMOUNT = 2e15

/** What the index reads of a delegate's figures. */
export interface Row extends Candidate {
  isDown: boolean
  recordTrust: number | undefined
  promise: number
  declared: number
}

/** With more changes than this, filling the columns again is quicker. */
const PATCHES = 2000

/** Columns catch up with their table when they are next read. A row's place in it is its slot. */
export abstract class Columns<T> {
  revision = -1
  capacity = 0
  /** Starts again, with room for `capacity` slots. */
  protected abstract fill(rows: readonly (T | undefined)[]): void
  protected abstract write(slot: number, row: T | undefined): void

  catchUp(table: Table<T | undefined>): this {
    const { revision, values: rows, size } = table
    if (this.revision === revision) return this
    const isPatchable = this.capacity >= size && revision - this.revision < Math.min(size, PATCHES)
    const changed = isPatchable && table.changedSince(this.revision)
    if (changed) {
      for (const slot of changed) this.write(slot, rows[slot])
    } else {
      this.capacity = size + (size >> 3)
      this.fill(rows)
    }
    this.revision = revision
    return this
  }
}

const NO_NUMBERS = new Float64Array()

const NUMBERS = ['trust', 'cost', 'latency', 'promise', 'declared'] as const

/** The columns that a query can bound: 1 from above, and -1 from below. */
const BOUNDED = { trust: -1, cost: 1, latency: 1 } as const
type Bounded = keyof typeof BOUNDED

/** The columns from whose top a decision takes a shortlist. */
export type Shortlisted = 'promise' | 'declared'

/** A whole number, since returning a fraction allocates. */
const highestFirst = (column: Float64Array, a: number, b: number): number =>
  column[a] === column[b] ? 0 : (column[a] as number) > (column[b] as number) ? -1 : 1

/** The pool in order of trust. */
export class Board<R extends Row = Row> extends Columns<R> {
  #rows: (R | undefined)[] = []
  #byTrust = new Ladder(new Int32Array(), 0, () => 0)
  /** Each of these ladders and bands is made when it is first needed. */
  readonly #ladders = new Map<Shortlisted, Ladder>()
  readonly #bands = new Map<Bounded, Bands>()
  /** The slots on the ladder. */
  ranked = bitsFor(0)
  trust = NO_NUMBERS
  cost = NO_NUMBERS
  latency = NO_NUMBERS
  promise = NO_NUMBERS
  declared = NO_NUMBERS
  /** The slots of those that are unavailable. */
  down = bitsFor(0)
  downCount = 0
  /** The slots of those whose latest results lower their trust. */
  readonly lowered = new Set<number>()

  /** The ranked delegates' slots: by trust, then id. */
  get ladder(): Int32Array {
    return this.#byTrust.slots
  }

  /** The same slots, from the highest value in a column. Equals go by trust, then id. */
  ladderBy(name: Shortlisted): Int32Array {
    return remembered(this.#ladders, name, () => {
      const column = this[name]
      const compare = (a: number, b: number): number => highestFirst(column, a, b) || this.compare(a, b)
      return new Ladder(this.ladder.toSorted(compare), this.capacity, compare)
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

  /** Those of `slots`, which are in the ladder's order, with at least this trust. */
  atLeast(slots: Int32Array, trust: number): Int32Array {
    return slots.subarray(
      0,
      countWhile(slots.length, (place) => (this.trust[slots[place] as number] as number) >= trust),
    )
  }

  /** Takes out of `bits` the slots whose value in a column is past `bound`. */
  narrow(bits: Bits, name: Bounded, bound: number): void {
    let bands = this.#bands.get(name)
    if (!bands || bands.writes > this.capacity) {
      bands = new Bands(this[name], this.#rows.length, BOUNDED[name])
      this.#bands.set(name, bands)
    }
    bands.narrow(bits, bound)
  }

  protected fill(rows: readonly (R | undefined)[]): void {
    this.#bands.clear()
    this.ranked = bitsFor(this.capacity)
    for (const name of NUMBERS) this[name] = new Float64Array(this.capacity)
    this.#rows = []
    this.down = bitsFor(this.capacity)
    this.downCount = 0
    this.lowered.clear()
    for (let slot = 0; slot < rows.length; slot++) this.#set(slot, rows[slot])
    this.#byTrust = new Ladder(this.#sorted(), this.capacity, this.compare)
    this.#ladders.clear()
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
      for (const ladder of this.#ladders.values()) ladder.remove(slot)
    }
    this.#set(slot, row)
    if (!row) return
    for (const bands of this.#bands.values()) bands.write(slot)
    this.#byTrust.insert(slot)
    for (const ladder of this.#ladders.values()) ladder.insert(slot)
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
    this.promise[slot] = row.promise
    this.declared[slot] = row.declared
  }
}

export class Mask<T> extends Columns<T> {
  passes = bitsFor(0)
  /** How many pass. */
  count = 0
  readonly #test: (row: T) => boolean

  constructor(test: (row: T) => boolean) {
    super()
    this.#test = test
  }

  protected fill(rows: readonly (T | undefined)[]): void {
    this.passes = bitsFor(this.capacity)
    this.count = 0
    for (let slot = 0; slot < rows.length; slot++) this.write(slot, rows[slot])
  }

  protected write(slot: number, row: T | undefined): void {
    const passes = !!row && this.#test(row)
    this.count += Number(passes) - bitAt(this.passes, slot)
    setBit(this.passes, slot, passes)
  }
}
