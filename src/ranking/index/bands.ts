import { countWhile } from '../collections.ts'
import { type Bits, bitsFor, lowestSlot, setBit } from './bits.ts'

const BANDS = 64
const SLOTS_PER_BAND = 64
const SAMPLES_PER_BAND = 16

/**
 * An index of one column: for each of its quantiles, the slots whose values are no higher. A bound then reads only the
 * values of the band that it falls in. With a `sign` of -1, "no higher" is "no lower".
 */
export class Bands {
  /** Since the quantiles were taken. They only bear on speed. */
  writes = 0
  readonly #column: Float64Array
  readonly #sign: 1 | -1
  /** The last is infinite. */
  readonly #tops: number[] = []
  readonly #within: Bits[]
  /** Each slot's band. Those that are not in use are in the last. */
  readonly #bands: Uint8Array

  constructor(column: Float64Array, length: number, sign: 1 | -1) {
    this.#column = column
    this.#sign = sign
    const bands = Math.min(BANDS, Math.ceil(length / SLOTS_PER_BAND))
    const sample = new Float64Array(bands * SAMPLES_PER_BAND)
      .map((_, place, { length: samples }) => this.#valueAt(Math.floor((place * length) / samples)))
      .sort()
    for (let band = 1; band < bands; band++) this.#tops.push(sample[band * SAMPLES_PER_BAND] as number)
    this.#tops.push(Number.POSITIVE_INFINITY)

    this.#within = this.#tops.map(() => bitsFor(column.length))
    this.#bands = new Uint8Array(column.length).map((_, slot) =>
      this.#bandOf(slot < length ? this.#valueAt(slot) : Infinity),
    )
    for (let slot = 0; slot < column.length; slot++)
      setBit(this.#within[this.#bands[slot] as number] as Bits, slot, true)
    this.#within.reduce((lower, bits) => {
      for (let place = 0; place < bits.length; place++) bits[place] = (bits[place] as number) | (lower[place] as number)
      return bits
    })
  }

  /** After the slot's value in the column has changed. */
  write(slot: number): void {
    const from = this.#bands[slot] as number
    const to = this.#bandOf(this.#valueAt(slot))
    for (let band = Math.min(from, to); band < Math.max(from, to); band++)
      setBit(this.#within[band] as Bits, slot, to < from)
    this.#bands[slot] = to
    this.writes++
  }

  /** Takes out of `bits` the slots that are past `bound`. */
  narrow(bits: Bits, bound: number): void {
    const limit = this.#sign * bound
    const band = this.#bandOf(limit)
    const possible = this.#within[band] as Bits
    const certain = this.#within[band - 1]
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

  #bandOf(value: number): number {
    return countWhile(this.#tops.length, (band) => (this.#tops[band] as number) < value)
  }
}
