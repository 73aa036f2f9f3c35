// The one write path, and the committed state that it keeps. The order of its steps is the argument for its safety.
import type { Frontier } from '../../log/frontier.ts'
import { leafHash } from '../../log/merkle.ts'
import { fail, LdpError, ldpError } from '../../protocol/errors.ts'
import { fold } from '../../state/fold.ts'
import type { State } from '../../state/state.ts'
import type { Clock, Head, Plan, Store } from '../ports.ts'
import { breathe, leavesOf } from './archive.ts'
import { type Batch, planBatch } from './batch.ts'
import { type Waiting, type Write, WriteQueue } from './queue.ts'

/** How far log time may run ahead of the clock to keep a new entry after an answer already given. */
const MAX_LEAD_MS = 1000

export class Ledger {
  readonly state: State
  frontier: Frontier
  /** Called after the state has grown. */
  onGrowth: () => void = () => {}
  readonly #store: Store
  readonly #clock: Clock
  readonly #queue = new WriteQueue()
  #last: string | undefined
  /** Commits and catching up take turns on this chain. */
  #turn: Promise<unknown> = Promise.resolve()
  #sequencing: Promise<void> | undefined
  #nextHeadRead: Promise<void> | undefined
  #headRead: Promise<unknown> = Promise.resolve()
  /** A commit failed, and may have taken effect all the same. */
  #inDoubt = false
  #halted: LdpError | undefined
  #closing = false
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
    this.#answeredAt = Math.max(this.#answeredAt, time)
    return time
  }

  /** Resolves once the write is durable. */
  write<T>(write: Write<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (this.#closing) fail('UNAVAILABLE', 'the registry is shutting down')
      this.#queue.add({ write, resolve, reject })
      this.#sequencing ??= this.#sequence()
    })
  }

  /** Waits until the state holds every write acknowledged anywhere before this call. Nothing to wait for is undefined. */
  refresh(): Promise<void> | undefined {
    if (this.#halted) throw this.#halted
    return this.#store.shared || this.#inDoubt ? this.readHead() : undefined
  }

  /** Callers share a read of the head, but only one that begins after they arrive. */
  readHead(): Promise<void> {
    this.#nextHeadRead ??= this.#headRead.then(async () => {
      this.#nextHeadRead = undefined
      const reading = this.#store.head()
      this.#headRead = reading.catch(() => {})
      try {
        const head = await reading
        if (head.last !== this.#last) await this.#inTurn(async () => this.#catchUp(await this.#store.head()))
        else this.#inDoubt = false
      } catch (error) {
        throw unavailable(error)
      }
    })
    return this.#nextHeadRead
  }

  /** Finishes the writes already accepted. */
  async close(): Promise<void> {
    this.#closing = true
    await this.#sequencing
  }

  async #sequence(): Promise<void> {
    do {
      // No timer: only the requests that have already arrived get to join the batch.
      await breathe()
      await this.#inTurn(() => this.#commit())
    } while (this.#queue.weight > 0)
    this.#sequencing = undefined
  }

  async #commit(): Promise<void> {
    let taken: Waiting[] | undefined
    let batch: Batch | undefined
    try {
      await this.#store.append(async (head) => {
        await this.#catchUp(head)
        taken = this.#queue.take()
        batch = await planBatch(
          this.#store,
          this,
          taken.map(({ write }) => write),
          this.#nextTime(),
        )
        return batch.plan.entries.length + batch.plan.answers.length > 0 ? batch.plan : undefined
      })
    } catch (error) {
      if (!batch || !(await this.#landed(batch.plan))) {
        this.#inDoubt = true
        for (const { reject } of taken ?? this.#queue.take()) reject(unavailable(error))
        return
      }
    } finally {
      this.#committingAt = Number.POSITIVE_INFINITY
    }
    this.#adopt(batch as Batch, taken as Waiting[])
  }

  /** Only after the commit: update memory, then answer. */
  #adopt({ draft, frontier, plan, outcomes }: Batch, taken: Waiting[]): void {
    draft.merge()
    this.frontier = frontier
    this.#last = plan.entries.at(-1) ?? this.#last
    for (const [place, outcome] of outcomes.entries()) {
      const { resolve, reject } = taken[place] as Waiting
      if ('error' in outcome) reject(outcome.error)
      else resolve(outcome.value)
    }
    if (plan.entries.length > 0) this.onGrowth()
  }

  /** A commit whose reply was lost is found, not repeated. */
  async #landed({ from, entries }: Plan): Promise<boolean> {
    const stored = await this.#store.entries(from, from + 1).catch(() => [])
    return entries.length > 0 && stored[0] === entries[0]
  }

  async #catchUp(head: Head): Promise<void> {
    if (this.#halted) throw this.#halted
    const { state } = this
    if (head.last !== this.#last) {
      const [ours] = state.size > 0 ? await this.#store.entries(state.size - 1, state.size) : []
      if (ours !== this.#last) {
        this.#halted = ldpError(
          'LOG_INCONSISTENT',
          `the database no longer holds entry ${state.size - 1} as this process saw it: it was rolled back or replaced`,
        )
        throw this.#halted
      }
      for await (const leaves of leavesOf(this.#store, state.size, head.size)) {
        for (const leaf of leaves) {
          fold(state, JSON.parse(leaf))
          this.frontier.append(leafHash(leaf))
          this.#last = leaf
        }
      }
      this.onGrowth()
    }
    this.#inDoubt = false
  }

  #nextTime(): number {
    const clock = this.#clock()
    this.#committingAt = Math.max(clock, this.state.at, Math.min(this.#answeredAt + 1, clock + MAX_LEAD_MS))
    return this.#committingAt
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(work)
    this.#turn = done.catch(() => {})
    return done
  }
}

function unavailable(error: unknown): LdpError {
  if (error instanceof LdpError) return error
  return ldpError(
    'UNAVAILABLE',
    'the registry cannot use its database just now: try again, with the same Idempotency-Key if you sent one',
    { cause: error },
  )
}
