// Each party's share of the server: memory for its requests in progress, and turns at the database.
import { fail } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import type { Operation } from '../protocol/routes/index.ts'

/** What a host has room for. A request counts as its body and `LIMITS.requestOverheadBytes`. */
export interface Capacity {
  openBytes: number
  openBytesPerParty: number
}

/** Half of a replica's connections for reading, which its writes need too. */
export const READS_PER_PARTY = 4

/** A ranking is mostly answered from memory, and one of the past takes turns of its own. */
const UNQUEUED: ReadonlySet<Operation> = new Set(['rank', 'leaderboard'])

interface Share {
  bytes: number
  reading: number
  waiting: (() => void)[]
}

/** A request in progress. */
export interface Place {
  /** Counts more of a body whose length was not declared. */
  grow(bytes: number): void
  /** Resolves when a read may go on, or is undefined if it need not wait. */
  turnToRead(operation: Operation): Promise<void> | undefined
  leave(): void
}

export class Admission {
  readonly #capacity: Capacity
  readonly #shares = new Map<string, Share>()
  #total = 0

  constructor(capacity: Capacity = LIMITS) {
    this.#capacity = capacity
  }

  enter(party: string, bodyBytes: number): Place {
    const share = this.#shares.get(party) ?? { bytes: 0, reading: 0, waiting: [] }
    let held = 0
    let isReading = false
    const grow = (bytes: number): void => {
      this.#requireRoom(share, bytes, share.bytes > held)
      held += bytes
      share.bytes += bytes
      this.#total += bytes
    }
    grow(LIMITS.requestOverheadBytes + bodyBytes)
    this.#shares.set(party, share)
    return {
      grow,
      turnToRead(operation) {
        isReading = !UNQUEUED.has(operation)
        if (!isReading || ++share.reading <= READS_PER_PARTY) return undefined
        return new Promise((resolve) => share.waiting.push(resolve))
      },
      leave: () => {
        if (isReading && --share.reading >= READS_PER_PARTY) share.waiting.shift()?.()
        share.bytes -= held
        this.#total -= held
        if (share.bytes === 0) this.#shares.delete(party)
      },
    }
  }

  /** For a reply that waits for its reader. These have a share apart, so that slow readers hold up only other long replies. */
  hold(party: string, replyBytes: number): Place {
    // However long, one can be sent.
    return this.enter(`${party}\nreplies`, Math.min(replyBytes, this.#capacity.openBytesPerParty / 2))
  }

  /** A party may have a fixed fraction of what the others leave, so the busy always leave room for one more. */
  #requireRoom(share: Share, bytes: number, hasOthers: boolean): void {
    const { openBytes, openBytesPerParty } = this.#capacity
    const room = ((openBytes - (this.#total - share.bytes)) * openBytesPerParty) / openBytes
    // One small request is always served.
    if (share.bytes + bytes <= Math.max(room, 2 * LIMITS.requestOverheadBytes)) return
    if (hasOthers) fail('RATE_LIMITED', 'too many of your requests are in progress: try again in a second')
    fail('UNAVAILABLE', 'the registry has too many requests in progress: try again in a second')
  }
}
