// Flat arrays with a slot for each delegate.

import type { Table } from '../../state/table.ts'
import type { Candidate } from '../rule.ts'
import { Bands } from './bands.ts'
import { type Bits, bitAt, bitsFor, setBit } from './bits.ts'
import { compareText, countWhile } from '../collections.ts'

/** In a column, where a value is not known. It fails any bound, and sorts last. */
const NO_TRUST = -1
export const NO_AMOUNT = 2e15

/** What the index reads of a delegate's figures. */
export interface Row extends Candidate {
  isDown: boolean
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

const NUMBERS = ['trust', 'cost', 'latency', 'lackOfPromise', 'age'] as const

/** The columns that a query can bound: 1 from above, and -1 from below. */
const BOUNDED = { trust: -1, cost: 1, latency: 1 } as const
type Bounded = keyof typeof BOUNDED

/** The pool in order of trust. */
export class Board<R extends Row = Row> extends Columns<R> {
  #rows: (R | undefined)[] = []
  #ladder = new Int32Array()
  #length = 0
  /** Each is made when it is first needed. */
  readonly #bands = new Map<Bounded, Bands>()
  /** The slots on the ladder. */
  ranked = bitsFor(0)
  trust = NO_NUMBERS
  cost = NO_NUMBERS
  latency = NO_NUMBERS
  /** `promise` and `declared`, negated so that they order as a price does. */
  lackOfPromise = NO_NUMBERS
  age = NO_NUMBERS
  /** How many are unavailable. */
  down = 0

  /** The ranked delegates' slots: by trust, then id. */
  get ladder(): Int32Array {
    return this.#ladder.subarray(0, this.#length)
  }

  readonly compare = (a: number, b: number): number =>
    (this.trust[b] as number) - (this.trust[a] as number) ||
    compareText(this.rowAt(a).delegate_id, this.rowAt(b).delegate_id)

  rowAt(slot: number): R {
    return this.#rows[slot] as R
  }

  rowsAt(slots: Iterable<number>): R[] {
    return [...slots].map((slot) => this.rowAt(slot))
  }

  /** Those of `slots`, which are in the ladder's order, with at least this trust. */
  atLeast(slots: Int32Array, trust: number): Int32Array {
    return slots.subarray(
      0,
      countWhile(slots, slots.length, (slot) => (this.trust[slot] as number) >= trust),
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
    this.down = 0
    for (let slot = 0; slot < rows.length; slot++) this.#set(slot, rows[slot])
    this.#ladder = new Int32Array(this.capacity)
    this.#sort()
  }

  /** Trust has six places, so it fits in one number with the slot, and the built-in sort of numbers is far quicker. */
  #sort(): void {
    const { trust, capacity } = this
    const keys = new Float64Array(capacity)
    this.#length = 0
    for (let slot = 0; slot < this.#rows.length; slot++) {
      if (this.#rows[slot]) keys[this.#length++] = Math.round((1 - (trust[slot] as number)) * 1e6) * capacity + slot
    }
    const { ladder } = this
    ladder.set(
      keys
        .subarray(0, ladder.length)
        .sort()
        .map((key) => key % capacity),
    )
    for (let start = 0, end = 1; start < ladder.length; start = end++) {
      while (end < ladder.length && trust[ladder[end] as number] === trust[ladder[start] as number]) end++
      if (end - start > 1) ladder.subarray(start, end).sort(this.compare)
    }
  }

  protected write(slot: number, row: R | undefined): void {
    const ladder = this.#ladder
    const rung = (): number => countWhile(ladder, this.#length, (other) => this.compare(other, slot) < 0)
    if (this.#rows[slot]) {
      const from = rung()
      ladder.copyWithin(from, from + 1, this.#length--)
    }
    this.#set(slot, row)
    if (!row) return
    for (const bands of this.#bands.values()) bands.write(slot)
    const to = rung()
    ladder.copyWithin(to + 1, to, this.#length++)
    ladder[to] = slot
  }

  #set(slot: number, row: R | undefined): void {
    this.down += Number(!!row?.isDown) - Number(!!this.#rows[slot]?.isDown)
    this.#rows[slot] = row
    setBit(this.ranked, slot, !!row)
    if (!row) return
    this.trust[slot] = row.quality?.low ?? NO_TRUST
    this.cost[slot] = row.cost_per_call_usd ?? NO_AMOUNT
    this.latency[slot] = row.latency_ms ?? NO_AMOUNT
    this.lackOfPromise[slot] = -row.promise
    this.age[slot] = -row.declared
  }
}

/** The slot with the highest value, or with a `sign` of -1, the lowest. */
export function extremeOf(slots: Int32Array, column: Float64Array, sign: 1 | -1): number {
  let extreme = Number.NEGATIVE_INFINITY
  let found = 0
  for (let place = 0; place < slots.length; place++) {
    const value = sign * (column[slots[place] as number] as number)
    if (value <= extreme) continue
    extreme = value
    found = slots[place] as number
  }
  return found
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
