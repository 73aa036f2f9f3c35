import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Transaction } from './transaction.ts'

/** A change to the log, as a handler describes it. */
export interface Write<T> {
  by: string
  /** The API key that asked. If it is replaced while this waits, the write is refused. */
  keyId?: string
  idempotency?: { key: string; digest: string }
  /** How many items it carries. */
  weight?: number
  /**
   * `first` reads the committed log, so it goes before the rest of its batch. `alone` may also read the store.
   * `by_clock` is alone too, and takes its time from the clock even if the log is ahead of that.
   */
  batching?: 'first' | 'alone' | 'by_clock'
  /** Index keys for `Transaction.find`, fetched for the whole batch at once. */
  lookUp?: number[]
  /** The ids of the contracts that it may read from the state. */
  contracts?: string[]
  /** Work to finish before it joins the queue. A preview skips it. */
  prepare?(): Promise<void>
  /** Its result is kept as JSON for retries. */
  apply(transaction: Transaction): T | Promise<T>
}

export interface Waiting {
  write: Write<unknown>
  resolve(value: unknown): void
  reject(error: unknown): void
}

/** Large enough to spread a commit's cost, small enough that reads are not kept waiting. */
const BATCH_WEIGHT = 4096

/** With more writes than this, a batch takes only half, so that the server answers one half while the other commits. */
const UNSPLIT_WRITES = 32

const weightOf = ({ write }: Waiting): number => write.weight ?? 1
const isAlone = ({ write }: Waiting): boolean => write.batching === 'alone' || write.batching === 'by_clock'

/** Waiting writes, in a queue for each party. Batches take from the queues round-robin, so no party starves another. */
export class WriteQueue {
  readonly #queues = new Map<string, { waiting: Waiting[]; weight: number }>()
  #weight = 0
  #writes = 0

  get weight(): number {
    return this.#weight
  }

  add(waiting: Waiting): void {
    const weight = weightOf(waiting)
    const queue = this.#queues.get(waiting.write.by) ?? { waiting: [], weight: 0 }
    if (queue.weight + weight > LIMITS.waitingItemsPerParty) {
      fail(
        'RATE_LIMITED',
        `over ${LIMITS.waitingItemsPerParty} of your items are waiting to be logged: try again in a second`,
      )
    }
    if (this.#weight + weight > LIMITS.waitingItems && queue.weight > 0) {
      fail('UNAVAILABLE', 'the registry has too many writes waiting: try again in a second')
    }
    queue.waiting.push(waiting)
    queue.weight += weight
    this.#weight += weight
    this.#writes++
    this.#queues.set(waiting.write.by, queue)
  }

  take(): Waiting[] {
    const first: Waiting[] = []
    const rest: Waiting[] = []
    let weight = 0
    const leave = this.#writes - Math.max(UNSPLIT_WRITES, this.#writes / 2)
    // A queue that is put back goes to the end of the map, where this loop meets it again.
    for (const [party, queue] of this.#queues) {
      const next = queue.waiting[0] as Waiting
      if (weight >= BATCH_WEIGHT || this.#writes <= leave || (isAlone(next) && weight > 0)) break
      queue.waiting.shift()
      this.#writes--
      queue.weight -= weightOf(next)
      weight += weightOf(next)
      this.#queues.delete(party)
      if (queue.waiting.length > 0) this.#queues.set(party, queue)
      ;(next.write.batching ? first : rest).push(next)
      if (isAlone(next)) break
    }
    this.#weight -= weight
    return first.concat(rest)
  }
}
