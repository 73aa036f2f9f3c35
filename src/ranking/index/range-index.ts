import { countWhile } from '../collections.ts'
import { type Bits, bitsFor, lowestSlot, setBit } from './bits.ts'

const BINS = 64
const SLOTS_PER_BIN = 64
const SAMPLES_PER_BIN = 16

/**
 * A range-encoded bitmap index of one column: for each quantile, the slots whose values are no higher. A bound then reads
 * only the values in the bin that it falls in. With a `sign` of -1, "no higher" is "no lower".
 */
export class RangeIndex {
  /** Writes since the quantiles were taken. Stale quantiles slow a query, and never change its answer. */
  writes = 0
  readonly #column: Float64Array
  readonly #sign: 1 | -1
  /** Each bin's highest value. The last is infinite. */
  readonly #tops: number[] = []
  readonly #within: Bits[]
  /** Each slot's bin. Those that are not in use are in the last. */
  readonly #bins: Uint8Array

  constructor(column: Float64Array, length: number, sign: 1 | -1) {
    this.#column = column
    this.#sign = sign
    const bins = Math.min(BINS, Math.ceil(length / SLOTS_PER_BIN))
    const sample = new Float64Array(bins * SAMPLES_PER_BIN)
      .map((_, place, { length: samples }) => this.#valueAt(Math.floor((place * length) / samples)))
      .sort()
    for (let bin = 1; bin < bins; bin++) this.#tops.push(sample[bin * SAMPLES_PER_BIN] as number)
    this.#tops.push(Number.POSITIVE_INFINITY)

    this.#within = this.#tops.map(() => bitsFor(column.length))
    this.#bins = new Uint8Array(column.length).map((_, slot) =>
      this.#binOf(slot < length ? this.#valueAt(slot) : Infinity),
    )
    for (let slot = 0; slot < column.length; slot++)
      setBit(this.#within[this.#bins[slot] as number] as Bits, slot, true)
    this.#within.reduce((lower, bits) => {
      for (let place = 0; place < bits.length; place++) bits[place] = (bits[place] as number) | (lower[place] as number)
      return bits
    })
  }

  /** After the slot's value in the column has changed. */
  write(slot: number): void {
    const from = this.#bins[slot] as number
    const to = this.#binOf(this.#valueAt(slot))
    for (let bin = Math.min(from, to); bin < Math.max(from, to); bin++)
      setBit(this.#within[bin] as Bits, slot, to < from)
    this.#bins[slot] = to
    this.writes++
  }

  /** Takes out of `bits` the slots that are past `bound`. */
  narrow(bits: Bits, bound: number): void {
    const limit = this.#sign * bound
    const bin = this.#binOf(limit)
    const possible = this.#within[bin] as Bits
    const certain = this.#within[bin - 1]
    for (let place = 0; place < bits.length; place++) {
      let word = (bits[place] as number) & (possible[place] as number)
      for (let doubtful = word & ~(certain?.[place] ?? 0); doubtful !== 0; doubtful &= doubtful - 1) {
        const slot = lowestSlot(doubtful, place)
        // By arithmetic, since a branch here would be a coin's toss.
        word ^= +(this.#valueAt(slot) > limit) << slot
      }
      bits[place] = word
    }
  }

  #valueAt(slot: number): number {
    return this.#sign * (this.#column[slot] as number)
  }

  #binOf(value: number): number {
    return countWhile(this.#tops.length, (bin) => (this.#tops[bin] as number) < value)
  }
}
