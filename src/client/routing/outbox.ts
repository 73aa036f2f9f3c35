// Reports, or scores, on their way to the registry. No task waits for one, or fails with one.
import { type LdpError, ldpError } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import { type CallOptions, type Client, isRegistryDown, newIdempotencyKey } from '../client.ts'
import { backoff, sleep } from '../waiting.ts'

export interface OutboxOptions<T = Observation> {
  /** How many reports may wait. Beyond that, the oldest is given up. */
  capacity?: number
  /** How long an outage may last before the waiting reports are given up. */
  patienceMs?: number
  /** Receives the reports that were given up. By default, a warning goes to the console. */
  onLost?(reports: T[], error: unknown): void
}

interface Delivery<T> {
  /** Logs all the items, or none. */
  send(items: T[], options: CallOptions): Promise<unknown>
  /** How many plain items it counts as in a request. */
  weigh?(item: T): number
}

/** With the longest ids, this weight still fits in one request. */
const BATCH = 500
/** Gathering for this long saves most commits, and keeps them out of the way of the next task's decision. */
const LINGER_MS = 50
/** A request can be sent again safely for as long as the registry remembers its idempotency key. */
const PATIENCE_MS = LIMITS.idempotencyMs

const warn = (reports: unknown[], error: unknown): void =>
  console.warn(`vouchlog: ${reports.length} of the reports were not logged: ${(error as Error).message}`)

interface Flush {
  /** It waits for the items that were added before this count. */
  upTo: number
  outlastsOutage: boolean
  resolve(isComplete: boolean): void
}

export class Outbox<T> {
  readonly #delivery: Delivery<T>
  readonly #options: OutboxOptions<T>
  readonly #waiting: T[] = []
  readonly #closing = new AbortController()
  #flushes: Flush[] = []
  #isDraining = false
  /** Ends the current wait, for more items or between retries. */
  #wake: AbortController | undefined
  #added = 0
  #lost = 0

  constructor(delivery: Delivery<T>, options: OutboxOptions<T> = {}) {
    this.#delivery = delivery
    this.#options = options
  }

  add(item: T): void {
    const { capacity = 10_000 } = this.#options
    this.#added++
    if (this.#waiting.push(item) > capacity) {
      this.#lose([this.#waiting.shift() as T], ldpError('TOO_LARGE', `over ${capacity} reports are waiting`))
    }
    if (!this.#isDraining) this.#drain()
  }

  /** Resolves when every item so far has been logged or given up. */
  async flush(): Promise<void> {
    await this.#flush(true)
  }

  /** As `flush`, but resolves with false as soon as the registry proves to be down. */
  tryFlush(): Promise<boolean> {
    return this.#flush(false)
  }

  /** Flushes for at most `ms`, gives up the rest, and returns how many items were ever given up. */
  async close(ms: number): Promise<number> {
    const giveUp = (): void => {
      this.#closing.abort(ldpError('UNREACHABLE', 'the router closed before the registry answered'))
      this.#wake?.abort()
    }
    const timer = setTimeout(giveUp, ms)
    while (this.#isDraining) await this.flush()
    clearTimeout(timer)
    return this.#lost
  }

  async #flush(outlastsOutage: boolean): Promise<boolean> {
    if (!this.#isDraining) return true
    this.#wake?.abort()
    return new Promise((resolve) => this.#flushes.push({ upTo: this.#added, outlastsOutage, resolve }))
  }

  #endFlushes(isOver: (flush: Flush) => boolean, isComplete: boolean): void {
    for (const flush of this.#flushes.filter(isOver)) flush.resolve(isComplete)
    this.#flushes = this.#flushes.filter((flush) => !isOver(flush))
  }

  #pause(ms: number): Promise<void> {
    this.#wake = new AbortController()
    return sleep(ms, this.#wake.signal)
  }

  async #drain(): Promise<void> {
    this.#isDraining = true
    do {
      if (this.#flushes.length === 0 && this.#waiting.length < BATCH) await this.#pause(LINGER_MS)
      await this.#send(this.#takeBatch())
      const done = this.#added - this.#waiting.length
      this.#endFlushes(({ upTo }) => upTo <= done, true)
    } while (this.#waiting.length > 0)
    this.#isDraining = false
  }

  #takeBatch(): T[] {
    let weight = 0
    const isOver = (item: T): boolean => {
      weight += this.#delivery.weigh?.(item) ?? 1
      return weight > BATCH
    }
    const count = this.#waiting.findIndex(isOver)
    return this.#waiting.splice(0, count < 0 ? BATCH : count)
  }

  /** Retries share one idempotency key, so that a repeat cannot overwrite a score that was corrected meanwhile. */
  async #send(items: T[]): Promise<void> {
    const { signal } = this.#closing
    const until = Date.now() + (this.#options.patienceMs ?? PATIENCE_MS)
    const idempotencyKey = newIdempotencyKey()
    for (let retries = 0; items.length > 0; retries++) {
      try {
        await this.#delivery.send(items, { signal, idempotencyKey })
        return
      } catch (error) {
        const isRefused = !signal.aborted && !isRegistryDown(error)
        if (isRefused) return this.#sendApart(items, error)
        this.#endFlushes(({ outlastsOutage }) => !outlastsOutage, false)
        if (signal.aborted || Date.now() >= until) return this.#lose([...items, ...this.#waiting.splice(0)], error)
        await this.#pause(backoff(retries))
      }
    }
  }

  /** A batch is all or nothing, and one bad item must not take the others with it. */
  async #sendApart(items: T[], error: unknown): Promise<void> {
    if (items.length === 1 || (error as LdpError).code === 'UNAUTHENTICATED') return this.#lose(items, error)
    const half = items.length >> 1
    await this.#send(items.slice(0, half))
    await this.#send(items.slice(half))
  }

  #lose(items: T[], error: unknown): void {
    this.#lost += items.length
    try {
      ;(this.#options.onLost ?? warn)(items, error)
    } catch (fault) {
      warn(items, fault)
    }
  }
}

export const reportOutbox = (client: Client, options?: OutboxOptions): Outbox<Observation> =>
  new Outbox<Observation>(
    {
      send: (observations, call) => client.observe({ observations }, call),
      weigh: ({ provenance }) => 1 + (provenance?.lineage?.length ?? 0),
    },
    options,
  )
