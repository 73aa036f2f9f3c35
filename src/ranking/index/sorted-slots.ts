import { countWhile } from '../collections.ts'

type Compare = (a: number, b: number) => number

/** Slots that are kept in order. One must be removed before the values that order it change, and inserted after. */
export class SortedSlots {
  readonly #slots: Int32Array
  readonly #compare: Compare
  #length: number

  constructor(sorted: Int32Array, capacity: number, compare: Compare) {
    this.#slots = new Int32Array(capacity)
    this.#slots.set(sorted)
    this.#length = sorted.length
    this.#compare = compare
  }

  get slots(): Int32Array {
    return this.#slots.subarray(0, this.#length)
  }

  remove(slot: number): void {
    const position = this.#positionOf(slot)
    this.#slots.copyWithin(position, position + 1, this.#length--)
  }

  insert(slot: number): void {
    const position = this.#positionOf(slot)
    this.#slots.copyWithin(position + 1, position, this.#length++)
    this.#slots[position] = slot
  }

  #positionOf(slot: number): number {
    return countWhile(this.#length, (position) => this.#compare(this.#slots[position] as number, slot) < 0)
  }
}
