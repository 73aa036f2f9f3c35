import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import { sha256, utf8 } from '#platform'

/** MurmurHash3's finaliser. */
function mix(value: number): number {
  const a = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  const b = Math.imul(a ^ (a >>> 13), 0xc2b2ae35)
  return b ^ (b >>> 16)
}

/** A stream of numbers that its name fixes. */
export class Random {
  readonly #keys: [number, number]
  #drawn = 0

  constructor(name: string) {
    const seed = new DataView(Uint8Array.from(sha256(utf8(name))).buffer)
    this.#keys = [seed.getInt32(0), seed.getInt32(4)]
  }

  /** From `low` to below `high`. */
  between(low = 0, high = 1): number {
    const count = mix(this.#drawn++)
    const word = (mix(this.#keys[0] ^ count) + mix(this.#keys[1] ^ count)) >>> 0
    return low + (high - low) * (word / 0x1_0000_0000)
  }

  /** The same, but even in the logarithm, as sizes are. */
  logBetween(low: number, high: number): number {
    return exp(this.between(ln(low), ln(high)))
  }

  chance(probability: number): boolean {
    return this.between() < probability
  }

  oneOf<T>(items: readonly T[]): T {
    return items[Math.floor(this.between(0, items.length))] as T
  }

  /** A standard normal, by Marsaglia's polar method. */
  normal(): number {
    for (;;) {
      const x = this.between(-1, 1)
      const y = this.between(-1, 1)
      const square = x * x + y * y
      if (square > 0 && square < 1) return x * Math.sqrt((-2 * ln(square)) / square)
    }
  }

  /** A Beta variate, for shapes of at least 1. */
  beta(a: number, b: number): number {
    const first = this.#gamma(a)
    return first / (first + this.#gamma(b))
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

  /** Marsaglia and Tsang's rejection method, which is exact for a shape of at least 1. */
  #gamma(shape: number): number {
    const d = shape - 1 / 3
    const c = 1 / Math.sqrt(9 * d)
    for (;;) {
      const x = this.normal()
      const root = 1 + c * x
      if (root <= 0) continue
      const v = root * root * root
      const u = this.between()
      if (u < 1 - 0.0331 * x * x * x * x || ln(u) < (x * x) / 2 + d * (1 - v + ln(v))) return d * v
    }
  }
}
