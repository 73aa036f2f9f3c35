// Reports on their way to the registry. No task waits for one, or fails with one.
import { ldpError } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import { type Client, isRegistryDown, newIdempotencyKey } from '../client.ts'
import { backoff, sleep } from '../waiting.ts'

export interface OutboxOptions {
  /** How many reports may wait. Beyond that, the oldest is given up. */
  capacity?: number
  /** How long an outage may last before the waiting reports are given up. */
  patienceMs?: number
  /** Receives the reports that were given up. By default, a warning goes to the console. */
  onLost?(reports: Observation[], error: unknown): void
}

/** With the longest lineage and ids, this many still fit in one request. */
const BATCH = 100
/** A request can be sent again safely for as long as the registry remembers its idempotency key. */
const PATIENCE_MS = LIMITS.idempotencyMs

const warn = (reports: Observation[], error: unknown): void =>
  console.warn(`vouchlog: ${reports.length} of the reports were not logged: ${(error as Error).message}`)

export class Outbox {
  readonly #client: Client
  readonly #options: OutboxOptions
  readonly #waiting: Observation[] = []
  readonly #closing = new AbortController()
  #draining: Promise<void> | undefined
  /** Ends the current wait between retries. */
  #wake: AbortController | undefined
  #lost = 0

  constructor(client: Client, options: OutboxOptions = {}) {
    this.#client = client
    this.#options = options
  }

  add(report: Observation): void {
    const { capacity = 10_000 } = this.#options
    if (this.#waiting.push(report) > capacity) {
      this.#lose(this.#waiting.splice(0, 1), ldpError('TOO_LARGE', `over ${capacity} reports are waiting`))
    }
    this.#draining ??= this.#drain()
  }

  /** Resolves when every report has been logged or given up. */
  async flush(): Promise<void> {
    this.#wake?.abort()
    while (this.#draining) await this.#draining
  }

  /** Flushes for at most `ms`, gives up the rest, and returns how many reports were ever given up. */
  async close(ms: number): Promise<number> {
    const giveUp = (): void => {
      this.#closing.abort(ldpError('UNREACHABLE', 'the router closed before the registry answered'))
      this.#wake?.abort()
    }
    const timer = setTimeout(giveUp, ms)
    await this.flush()
    clearTimeout(timer)
    return this.#lost
  }

  async #drain(): Promise<void> {
    // What is added while one request is under way goes in the next.
    do await this.#send(this.#waiting.splice(0, BATCH))
    while (this.#waiting.length > 0)
    this.#draining = undefined
  }

  /** Retries share one idempotency key, so that a repeat cannot overwrite a score that was corrected meanwhile. */
  async #send(observations: Observation[]): Promise<void> {
    const { signal } = this.#closing
    const until = Date.now() + (this.#options.patienceMs ?? PATIENCE_MS)
    const idempotencyKey = newIdempotencyKey()
    for (let retries = 0; observations.length > 0; retries++) {
      try {
        await this.#client.observe({ observations }, { signal, idempotencyKey })
        return
      } catch (error) {
        const isRefused = !signal.aborted && !isRegistryDown(error)
        if (isRefused) return this.#sendApart(observations, error)
        if (signal.aborted || Date.now() >= until)
          return this.#lose([...observations, ...this.#waiting.splice(0)], error)
        this.#wake = new AbortController()
        await sleep(backoff(retries), this.#wake.signal)
      }
    }
  }

  /** A batch is all or nothing, and one bad report must not take the others with it. */
  async #sendApart(observations: Observation[], error: unknown): Promise<void> {
    if (observations.length === 1) return this.#lose(observations, error)
    const half = observations.length >> 1
    await this.#send(observations.slice(0, half))
    await this.#send(observations.slice(half))
  }

  #lose(reports: Observation[], error: unknown): void {
    this.#lost += reports.length
    try {
      ;(this.#options.onLost ?? warn)(reports, error)
    } catch (fault) {
      warn(reports, fault)
    }
  }
}
