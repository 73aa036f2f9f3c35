import { sha256, utf8 } from '#platform'
import { draw } from '../trust/draw.ts'

/** A stream of numbers that its name fixes. */
export class Random {
  readonly #seed: Uint8Array
  #drawn = 0

  constructor(name: string) {
    this.#seed = sha256(utf8(name))
  }

  /** From `low` to below `high`. */
  between(low = 0, high = 1): number {
    const subject = this.#drawn++
    return low + (high - low) * ((draw(this.#seed, 0, subject) + draw(this.#seed, 1, subject)) % 1)
  }

  /** The share of `tasks` that a delegate of this quality passes. */
  passRate(quality: number, tasks = 1): number {
    let passed = 0
    for (let task = 0; task < tasks; task++) passed += Number(this.between() < quality)
    return passed / tasks
  }

  shuffled<T>(items: readonly T[]): T[] {
    const lots = items.map((item) => ({ item, lot: this.between() }))
    return lots.sort((a, b) => a.lot - b.lot).map(({ item }) => item)
  }

  bytes(): Uint8Array {
    return sha256(utf8(`${this.between()} ${this.#drawn}`))
  }
}
