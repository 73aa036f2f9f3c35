import { type Bits, bitsFor, setBit } from './bits.ts'

const BANDS = 32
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
    for (let slot = 0; slot < length; slot++)
      setBit(this.#within[this.#bandOf(this.#valueAt(slot))] as Bits, slot, true)
    this.#within.reduce((lower, bits) => {
      for (let place = 0; place < bits.length; place++) bits[place] = (bits[place] as number) | (lower[place] as number)
      return bits
    })
  }

  /** After the slot's value in the column has changed. */
  write(slot: number): void {
    const own = this.#bandOf(this.#valueAt(slot))
    for (let band = 0; band < this.#within.length; band++) setBit(this.#within[band] as Bits, slot, band >= own)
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
        const bit = doubtful & -doubtful
        // By arithmetic, since a branch here would be a coin's toss.
        word ^= bit & -(this.#valueAt(32 * place + 31 - Math.clz32(bit)) > limit)
      }
      bits[place] = word
    }
  }

  #valueAt(slot: number): number {
    return this.#sign * (this.#column[slot] as number)
  }

  #bandOf(value: number): number {
    let band = 0
    while (value > (this.#tops[band] as number)) band++
    return band
  }
}
