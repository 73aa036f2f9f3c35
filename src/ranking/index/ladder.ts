import { countWhile } from '../collections.ts'

type Compare = (a: number, b: number) => number

/** Slots that are kept in order. One must be removed before the values that order it change, and inserted after. */
export class Ladder {
  readonly #rungs: Int32Array
  readonly #compare: Compare
  #length: number

  constructor(sorted: Int32Array, capacity: number, compare: Compare) {
    this.#rungs = new Int32Array(capacity)
    this.#rungs.set(sorted)
    this.#length = sorted.length
    this.#compare = compare
  }

  get slots(): Int32Array {
    return this.#rungs.subarray(0, this.#length)
  }

  remove(slot: number): void {
    const rung = this.#rungOf(slot)
    this.#rungs.copyWithin(rung, rung + 1, this.#length--)
  }

  insert(slot: number): void {
    const rung = this.#rungOf(slot)
    this.#rungs.copyWithin(rung + 1, rung, this.#length++)
    this.#rungs[rung] = slot
  }

  #rungOf(slot: number): number {
    return countWhile(this.#length, (rung) => this.#compare(this.#rungs[rung] as number, slot) < 0)
  }
}
