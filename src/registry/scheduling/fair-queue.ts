import { fail } from '../../protocol/errors.ts'

export interface Shares {
  /** What waits, for a refusal to name. */
  what: string
  perParty: number
  /** Past this, only a party with nothing waiting is let in. */
  inAll: number
}

/** A lock with a line for each party. The lines take turns, so a party waits for one piece of each other's work. */
export class FairQueue {
  readonly #shares: Shares
  /** The first of the first line holds the lock. */
  readonly #lines = new Map<string, (() => void)[]>()
  #length = 0

  constructor(shares: Shares) {
    this.#shares = shares
  }

  /** Those that hold it or wait for it. */
  get length(): number {
    return this.#length
  }

  async run<T>(party: string, work: () => Promise<T>): Promise<T> {
    const { what, perParty, inAll } = this.#shares
    const line = this.#lines.get(party) ?? []
    if (line.length >= perParty) fail('RATE_LIMITED', `${perParty} of your ${what} are waiting: try again in a second`)
    if (line.length > 0 && this.#length >= inAll) {
      fail('RATE_LIMITED', `too many ${what} are waiting: ask one at a time, or try again in a second`)
    }
    this.#lines.set(party, line)
    await new Promise<void>((begin) => {
      line.push(begin)
      if (++this.#length === 1) begin()
    })
    try {
      return await work()
    } finally {
      this.#length--
      line.shift()
      this.#lines.delete(party)
      if (line.length > 0) this.#lines.set(party, line)
      this.#lines.values().next().value?.[0]?.()
    }
  }
}
