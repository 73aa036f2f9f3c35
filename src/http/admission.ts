import { fail } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'

/** Bounds the memory of requests in progress, for each party and in all. */
export class Admission {
  readonly #held = new Map<string, number>()
  #total = 0

  enter(party: string, bytes: number): void {
    const held = this.#held.get(party) ?? 0
    if (held + bytes > LIMITS.openBytesPerParty) {
      fail('RATE_LIMITED', 'too many of your requests are in progress: try again in a second')
    }
    // A party with one small request is always served, so that the busy cannot shut out the quiet.
    if (this.#total + bytes > LIMITS.openBytes && held + bytes > 2 * LIMITS.requestOverheadBytes) {
      fail('UNAVAILABLE', 'the registry has too many requests in progress: try again in a second')
    }
    this.#held.set(party, held + bytes)
    this.#total += bytes
  }

  leave(party: string, bytes: number): void {
    const held = (this.#held.get(party) as number) - bytes
    if (held > 0) this.#held.set(party, held)
    else this.#held.delete(party)
    this.#total -= bytes
  }
}
