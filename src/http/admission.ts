// Admission control: each party gets a fair part of the memory for requests in progress, and of the database's readers.
import { fail } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'

/** What a host has room for. A request counts as its body and `LIMITS.requestOverheadBytes`. */
export interface Capacity {
  openBytes: number
  openBytesPerParty: number
}

/** This is half of a replica's connections for reading, which leaves the rest to other parties and to writes. */
export const READS_PER_PARTY = 4

/** What one party's requests in progress hold between them. */
interface Usage {
  bytes: number
  reads: number
  queuedReads: (() => void)[]
}

/** What one admitted request holds, until it is released. */
export interface Ticket {
  readonly party: string
  readonly usage: Usage
  bytes: number
  isReading: boolean
}

export class Admission {
  readonly #capacity: Capacity
  readonly #usage = new Map<string, Usage>()
  #totalBytes = 0

  constructor(capacity: Capacity = LIMITS) {
    this.#capacity = capacity
  }

  get bytesPerParty(): number {
    return this.#capacity.openBytesPerParty
  }

  admit(party: string, bodyBytes: number): Ticket {
    const usage = this.#usage.get(party) ?? { bytes: 0, reads: 0, queuedReads: [] }
    const ticket = { party, usage, bytes: 0, isReading: false }
    this.reserve(ticket, LIMITS.requestOverheadBytes + bodyBytes)
    this.#usage.set(party, usage)
    return ticket
  }

  /** Long replies are counted apart from requests, so that slow readers hold up only other long replies. */
  admitReply(party: string, replyBytes: number): Ticket {
    // The count is capped so that one reply can always be sent, however long it is.
    return this.admit(`${party}\nreplies`, Math.min(replyBytes, this.#capacity.openBytesPerParty / 2))
  }

  /** A party may have a fixed fraction of what the others leave, so busy parties always leave room for one more. */
  reserve(ticket: Ticket, bytes: number): void {
    const { usage } = ticket
    const { openBytes, openBytesPerParty } = this.#capacity
    const room = ((openBytes - (this.#totalBytes - usage.bytes)) * openBytesPerParty) / openBytes
    // One small request is always served.
    if (usage.bytes + bytes > Math.max(room, 2 * LIMITS.requestOverheadBytes)) {
      if (usage.bytes > ticket.bytes)
        fail('RATE_LIMITED', 'too many of your requests are in progress: try again in a second')
      fail('UNAVAILABLE', 'the registry has too many requests in progress: try again in a second')
    }
    ticket.bytes += bytes
    usage.bytes += bytes
    this.#totalBytes += bytes
  }

  /** Resolves when the request may read the database. Returns undefined if it need not wait. */
  queueRead(ticket: Ticket): Promise<void> | undefined {
    ticket.isReading = true
    if (++ticket.usage.reads <= READS_PER_PARTY) return undefined
    return new Promise((resolve) => ticket.usage.queuedReads.push(resolve))
  }

  release({ party, usage, bytes, isReading }: Ticket): void {
    if (isReading && --usage.reads >= READS_PER_PARTY) usage.queuedReads.shift()?.()
    usage.bytes -= bytes
    this.#totalBytes -= bytes
    if (usage.bytes === 0) this.#usage.delete(party)
  }
}
