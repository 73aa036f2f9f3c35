// The one write path, and the committed state that it keeps. The order of its steps is the argument for its safety.
import { Mutex } from 'async-mutex'
import type { Frontier } from '../../log/frontier.ts'
import { leafHash } from '../../log/merkle.ts'
import { type LdpError, ldpError } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { isUpgradeRequired } from '../../protocol/stored/versions.ts'
import { fold } from '../../ranking/fold.ts'
import { isUnderRule1 } from '../../ranking/rule-in-force.ts'
import type { State } from '../../state/state.ts'
import { leavesOf, parseLeaf } from '../archive/entries.ts'
import type { Clock, Head, Plan, Store } from '../ports.ts'
import { yieldToEventLoop } from '../scheduling/slices.ts'
import { type Batch, planBatch } from './batch.ts'
import { reread } from './clock-correction.ts'
import { requireNotAhead } from './clock-skew.ts'
import { type Waiting, type Write, WriteQueue } from './queue.ts'
import { unavailable } from './unavailable.ts'

/** How far log time may run ahead of the clock to keep a new entry after an answer already given. */
const MAX_LEAD_MS = 1000
const FIRST_SLICE = 1000

export class Ledger {
  readonly state: State
  frontier: Frontier
  /** Called after the state has grown. */
  onGrowth: () => void = () => {}
  /** How many commits the store has failed. Refused writes do not count. */
  failedCommits = 0
  readonly #store: Store
  readonly #clock: Clock
  readonly #queue = new WriteQueue()
  #last: string | undefined
  /** Keeps a commit and a catch-up from running at the same time. */
  readonly #mutex = new Mutex()
  #sequencing: Promise<void> | undefined
  #nextHeadRead: Promise<void> | undefined
  #headRead: Promise<unknown> = Promise.resolve()
  /** A commit failed, and may have taken effect all the same. */
  #inDoubt = false
  #halted: LdpError | undefined
  /** Why writes are no longer taken. */
  #closed: LdpError | undefined
  #answeredAt = 0
  #committingAt = Number.POSITIVE_INFINITY

  constructor(store: Store, clock: Clock, loaded: { state: State; frontier: Frontier; last?: string }) {
    this.#store = store
    this.#clock = clock
    this.state = loaded.state
    this.frontier = loaded.frontier
    this.#last = loaded.last
  }

  get waiting(): number {
    return this.#queue.weight
  }

  /** The time of an answer from the current state. Later entries get later times, so that `as_of` finds this state. */
  now(): number {
    const time = Math.max(this.state.at, Math.min(this.#clock(), this.#committingAt - 1))
    this.#answeredAt = Math.max(this.#lastAnswerBy(time), time)
    return time
  }

  requireOpenTo(write: Write<unknown>): void {
    if (this.#closed) throw this.#closed
    // The server's own writes at start-up have no API key. They are let through even if the log is ahead of the
    // clock, since the server must start before an admin can correct that.
    if (write.keyId !== undefined && write.batching !== 'by_clock') requireNotAhead(this.state.at, this.#clock())
  }

  /** Resolves once the write is durable. */
  write<T>(write: Write<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.requireOpenTo(write)
      this.#queue.add({ write, resolve, reject })
      this.#sequencing ??= this.#sequence()
    })
  }

  /** Waits until the state holds every write acknowledged anywhere before this call. Undefined if it already does. */
  refresh(): Promise<void> | undefined {
    if (this.#halted) throw this.#halted
    return this.#store.shared || this.#inDoubt ? this.readHead() : undefined
  }

  /** Callers share a read of the head, but only one that begins after they arrive. */
  readHead(): Promise<void> {
    this.#nextHeadRead ??= this.#headRead.then(yieldToEventLoop).then(async () => {
      this.#nextHeadRead = undefined
      if (this.#halted) throw this.#halted
      const [size, last] = [this.state.size, this.#last]
      const reading = this.#store.head()
      this.#headRead = reading.catch(() => {})
      try {
        const head = await reading
        // A commit or another catch-up may overtake this read, and then there is nothing to wait for.
        const isHeld = (): boolean => head.last === last || (size < head.size && head.size <= this.state.size)
        if (isHeld()) this.#inDoubt = false
        else await this.#mutex.runExclusive(() => (isHeld() ? undefined : this.#catchUp(head)))
      } catch (error) {
        throw unavailable(error)
      }
    })
    return this.#nextHeadRead
  }

  /** Stops all answers for good: the database is not the log that was published, or only a later release can read it. */
  halt(error: LdpError): never {
    this.#halted = error
    throw error
  }

  /** Finishes the writes already accepted, and answers later ones with `refusal`. */
  async close(refusal = ldpError('UNAVAILABLE', 'the registry is shutting down')): Promise<void> {
    this.#closed = refusal
    await this.#sequencing
  }

  async #sequence(): Promise<void> {
    let size = this.state.size
    do {
      // No timer: only requests that have already arrived join the batch. After a commit, which let others run, the
      // next one starts at once, so that the disk works while its callers are answered.
      if (size === this.state.size) await yieldToEventLoop()
      size = this.state.size
      await this.#commit()
    } while (this.#queue.weight > 0)
    this.#sequencing = undefined
  }

  async #commit(): Promise<void> {
    let taken: Waiting[] | undefined
    let batch: Batch | undefined
    let release: (() => void) | undefined
    try {
      await this.#store
        .append(async (head) => {
          // The mutex is taken only now, so that reads go on catching up while another replica holds the head.
          release = await this.#mutex.acquire()
          await this.#catchUp(head)
          taken = this.#queue.take()
          const writes = taken.map(({ write }) => write)
          const at = writes[0]?.batching === 'by_clock' ? this.#clock() : this.#nextTime()
          batch = await planBatch(this.#store, this, writes, at)
          return batch.plan.entries.length + batch.plan.answers.length > 0 ? batch.plan : undefined
        })
        .catch(async (error) => {
          if (!batch || !(await this.#wasCommitted(batch.plan))) throw error
        })
      this.#adopt(batch as Batch, taken as Waiting[])
    } catch (error) {
      this.#inDoubt = true
      this.failedCommits++
      for (const { reject } of taken ?? this.#queue.take()) reject(unavailable(error))
    } finally {
      this.#committingAt = Number.POSITIVE_INFINITY
      release?.()
    }
  }

  /** Updates memory and then answers the writers. It must run only after the commit. */
  #adopt({ draft, frontier, plan, results }: Batch, taken: Waiting[]): void {
    draft.merge()
    this.frontier = frontier
    this.#last = plan.entries.at(-1) ?? this.#last
    for (const [place, result] of results.entries()) {
      const { resolve, reject } = taken[place] as Waiting
      if ('error' in result) reject(result.error)
      else resolve(result.value)
    }
    if (plan.entries.length > 0) this.onGrowth()
  }

  /** Whether a commit whose reply was lost took effect. It looks under the head's lock, so that commit has ended. */
  async #wasCommitted({ from, entries }: Plan): Promise<boolean> {
    let stored: string | undefined
    const look = async (): Promise<undefined> => {
      stored = (await this.#store.entries(from, from + 1))[0]
    }
    if (entries.length > 0) await this.#store.append(look).catch(() => {})
    return stored !== undefined && stored === entries[0]
  }

  async #catchUp(head: Head): Promise<void> {
    if (this.#halted) throw this.#halted
    const { state } = this
    if (head.last !== this.#last) {
      // The first slice begins with our own last entry, to show that the database still holds it.
      const overlap = Math.min(state.size, 1)
      const firstEnd = Math.max(state.size, Math.min(head.size, state.size + FIRST_SLICE))
      const first = await this.#store.entries(state.size - overlap, firstEnd)
      if (first.length !== firstEnd - state.size + overlap || (overlap > 0 && first[0] !== this.#last)) {
        this.halt(
          ldpError(
            'LOG_INCONSISTENT',
            `the database no longer holds entry ${state.size - 1} as this process saw it: it was rolled back or replaced`,
          ),
        )
      }
      await this.#fold(first.slice(overlap))
      for await (const leaves of leavesOf(this.#store, state.size, head.size)) await this.#fold(leaves)
      this.onGrowth()
    }
    this.#inDoubt = false
  }

  async #fold(leaves: string[]): Promise<void> {
    try {
      for (const leaf of leaves) {
        const entry = parseLeaf(leaf)
        const adopt = entry.kind === 'clock_correction' && (await reread(this.#store, this.state, entry))
        fold(this.state, entry)
        if (adopt) adopt(this.state)
        this.frontier.append(leafHash(leaf))
        this.#last = leaf
      }
    } catch (error) {
      if (isUpgradeRequired(error)) this.halt(error)
      throw error
    }
  }

  /** The time of the last answer, or 0 if it is so far after `time` that the clock must have been wrong. */
  #lastAnswerBy(time: number): number {
    return this.#answeredAt > time + LIMITS.clockSkewMs ? 0 : this.#answeredAt
  }

  #nextTime(): number {
    const clock = this.#clock()
    this.#committingAt = Math.max(clock, this.state.at, Math.min(this.#lastAnswerBy(clock) + 1, clock + MAX_LEAD_MS))
    // Under rule 1 the next entry changes the rule. It gets a later time, so that `as_of` can stop just before it.
    if (isUnderRule1(this.state)) this.#committingAt++
    return this.#committingAt
  }
}
