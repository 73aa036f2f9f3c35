// Flat arrays with a slot for each delegate.

import type { Assessment } from './assess.ts'
import { Bands } from './bands.ts'
import { type Bits, bitAt, bitsFor, setBit } from './bits.ts'
import { compareText, countWhile } from './collections.ts'

/** In a column, where a value is not known. It fails any bound, and sorts last. */
const NO_TRUST = -1
export const NO_AMOUNT = 2e15

/** Columns catch up with the pool when they are next read. */
export abstract class Columns {
  revision = -1
  capacity = 0
  /** Starts again, with room for `capacity` slots. */
  abstract fill(shared: readonly (Assessment | undefined)[]): void
  abstract write(slot: number, shared: Assessment | undefined): void
}

const NO_NUMBERS = new Float64Array()

const NUMBERS = ['trust', 'cost', 'latency', 'mean', 'weight', 'declared'] as const

/** The columns that a query can bound: 1 from above, and -1 from below. */
const BOUNDED = { trust: -1, cost: 1, latency: 1 } as const
type Bounded = keyof typeof BOUNDED

/** The pool in order of trust. */
export class Board extends Columns {
  #rows: (Assessment | undefined)[] = []
  #ladder = new Int32Array()
  #length = 0
  /** Each is made when it is first needed. */
  readonly #bands = new Map<Bounded, Bands>()
  /** The slots on the ladder. */
  ranked = bitsFor(0)
  trust = NO_NUMBERS
  cost = NO_NUMBERS
  latency = NO_NUMBERS
  /** Of the prospect. */
  mean = NO_NUMBERS
  weight = NO_NUMBERS
  declared = NO_NUMBERS
  /** 1 where the prospect's mean and weight do not tell a decision all that it needs to know. */
  irregular = new Uint8Array()
  /** How many are unavailable. */
  down = 0

  /** The ranked delegates' slots: by trust, then id. */
  get ladder(): Int32Array {
    return this.#ladder.subarray(0, this.#length)
  }

  readonly compare = (a: number, b: number): number =>
    (this.trust[b] as number) - (this.trust[a] as number) ||
    compareText(this.rowAt(a).delegate_id, this.rowAt(b).delegate_id)

  rowAt(slot: number): Assessment {
    return this.#rows[slot] as Assessment
  }

  rowsAt(slots: Iterable<number>): Assessment[] {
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

  fill(shared: readonly (Assessment | undefined)[]): void {
    this.#bands.clear()
    this.ranked = bitsFor(this.capacity)
    for (const name of NUMBERS) this[name] = new Float64Array(this.capacity)
    this.irregular = new Uint8Array(this.capacity)
    this.#rows = []
    this.down = 0
    for (let slot = 0; slot < shared.length; slot++) this.#set(slot, shared[slot])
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

  write(slot: number, shared: Assessment | undefined): void {
    const ladder = this.#ladder
    const rung = (): number => countWhile(ladder, this.#length, (other) => this.compare(other, slot) < 0)
    if (this.#rows[slot]) {
      const from = rung()
      ladder.copyWithin(from, from + 1, this.#length--)
    }
    this.#set(slot, shared)
    if (!shared) return
    for (const bands of this.#bands.values()) bands.write(slot)
    const to = rung()
    ladder.copyWithin(to + 1, to, this.#length++)
    ladder[to] = slot
  }

  protected copy(other: Board): void {
    for (const name of NUMBERS) this[name] = other[name].slice()
    this.irregular = other.irregular.slice()
    this.ranked = other.ranked.slice()
    this.#bands.clear()
    this.#rows = other.#rows.slice()
    this.#ladder = other.#ladder.slice()
    this.#length = other.#length
    this.capacity = other.capacity
    this.down = other.down
  }

  #set(slot: number, row: Assessment | undefined): void {
    this.down += Number(!!row?.isDown) - Number(!!this.#rows[slot]?.isDown)
    this.#rows[slot] = row
    setBit(this.ranked, slot, !!row)
    if (!row) return
    const { mean, weight, declared, lapse, ceiling, prior } = row.prospect
    this.trust[slot] = row.quality?.low ?? NO_TRUST
    this.cost[slot] = row.cost_per_call_usd ?? NO_AMOUNT
    this.latency[slot] = row.latency_ms ?? NO_AMOUNT
    this.mean[slot] = mean
    this.weight[slot] = weight
    this.declared[slot] = declared
    this.irregular[slot] = Number(!!lapse || ceiling > 0 || prior !== undefined)
  }
}

/** The pool as one owner sees it: the common board, but for the few delegates on which that owner dissents. */
export class OwnBoard extends Board {
  readonly #common: () => Board
  readonly #view: (shared: Assessment) => Assessment

  constructor(common: () => Board, view: (shared: Assessment) => Assessment) {
    super()
    this.#common = common
    this.#view = view
  }

  override fill(shared: readonly (Assessment | undefined)[]): void {
    this.copy(this.#common())
    for (let slot = 0; slot < shared.length; slot++) {
      const row = shared[slot]
      if (!row || row.dissenters.length === 0) continue
      const own = this.#view(row)
      if (own !== row) super.write(slot, own)
    }
  }

  override write(slot: number, shared: Assessment | undefined): void {
    super.write(slot, shared && this.#view(shared))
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

export class Mask extends Columns {
  passes = bitsFor(0)
  /** How many pass. */
  count = 0
  readonly #test: (row: Assessment) => boolean

  constructor(test: (row: Assessment) => boolean) {
    super()
    this.#test = test
  }

  fill(shared: readonly (Assessment | undefined)[]): void {
    this.passes = bitsFor(this.capacity)
    this.count = 0
    for (let slot = 0; slot < shared.length; slot++) this.write(slot, shared[slot])
  }

  write(slot: number, shared: Assessment | undefined): void {
    const passes = !!shared && this.#test(shared)
    this.count += Number(passes) - bitAt(this.passes, slot)
    setBit(this.passes, slot, passes)
  }
}
