// Runs one job for as long as this relay holds its lease, and waits for the lease while another relay does.
import { Mutex } from 'async-mutex'
import type { Client } from '../client/client.ts'
import { sleep } from '../client/waiting.ts'
import { describeError, type Logger } from '../http/logger.ts'
import { fail } from '../protocol/errors.ts'
import type { Input } from '../protocol/routes/index.ts'
import { JOB_LIMITS } from '../protocol/routes/relay.ts'
import type { Job, Progress } from './job.ts'

export interface RunnerOptions {
  registry: Client
  logger: Logger
  leaseMs: number
}

type News = Partial<Pick<Input<'leaseRelayJob'>, 'progress' | 'round' | 'lease_ms'>>

const FIRST_BACKOFF_MS = 500
const LONGEST_BACKOFF_MS = 30_000
const RELEASE_MS = 2000

const clipped = (message: string): string => message.slice(0, JOB_LIMITS.message)

export class JobRunner {
  readonly #job: Job
  readonly #options: RunnerOptions
  readonly #holder = crypto.randomUUID()
  /** One request at a time, so that older progress never follows newer. */
  readonly #requests = new Mutex()
  #progress: Progress | undefined
  /** Those that have been written to the output, and still hold. */
  #warnings: string[] = []
  #error: string | undefined

  constructor(job: Job, options: RunnerOptions) {
    this.#job = job
    this.#options = options
  }

  /** Resolves once a job that starts from the present has its place, or has failed to get one for now. */
  async begin(stopped: AbortSignal): Promise<void> {
    if (this.#job.begin) await this.#take(stopped)
  }

  async runUntil(stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted) {
      const isHeld = await this.#take(stopped)
      if (isHeld) await this.#hold(stopped)
      else await sleep(this.#options.leaseMs / 4, stopped)
    }
    await this.#lease({ lease_ms: 0 }, AbortSignal.timeout(RELEASE_MS)).catch(() => {})
  }

  /** Whether this relay holds the job, ready for a round. */
  async #take(signal: AbortSignal): Promise<boolean> {
    try {
      const isHeld = await this.#lease({}, signal)
      if (!isHeld || this.#progress || !this.#job.begin) return isHeld
      return await this.#lease({ progress: await this.#job.begin(this.#options.registry, signal) }, signal)
    } catch (error) {
      this.#noteError(error, signal)
      return false
    }
  }

  #lease(news: News, signal: AbortSignal): Promise<boolean> {
    const { registry, leaseMs } = this.#options
    const asked = { name: this.#job.name, holder: this.#holder, lease_ms: leaseMs, ...news }
    return this.#requests.runExclusive(async () => {
      const { held, progress } = await registry.leaseRelayJob(asked, { signal })
      this.#progress = progress
      return held
    })
  }

  /** Ends when the relay stops, or when the lease cannot be renewed. */
  async #hold(stopped: AbortSignal): Promise<void> {
    const holding = new AbortController()
    const { signal } = holding
    const end = (): void => holding.abort()
    const renew = async (news: News): Promise<void> => {
      // After this long another relay may have the job, whether or not the registry has answered.
      const expiry = setTimeout(end, this.#options.leaseMs)
      const isHeld = await this.#lease(news, signal).catch((error) => this.#noteError(error, signal))
      clearTimeout(expiry)
      if (!isHeld) end()
    }
    const heartbeat = async (): Promise<void> => {
      while (!signal.aborted) await sleep(this.#options.leaseMs / 3, signal).then(() => renew({}))
    }
    stopped.addEventListener('abort', end)
    if (stopped.aborted) end()
    await Promise.all([heartbeat(), this.#rounds(renew, signal)])
    stopped.removeEventListener('abort', end)
  }

  async #rounds(renew: (news: News) => Promise<void>, signal: AbortSignal): Promise<void> {
    const save = async (progress: Progress): Promise<void> => {
      await renew({ progress })
      if (signal.aborted) fail('CONFLICT', 'this relay no longer holds the job')
    }
    for (let backoffMs = FIRST_BACKOFF_MS; !signal.aborted; ) {
      try {
        const warnings = await this.#job.run({
          registry: this.#options.registry,
          progress: this.#progress,
          save,
          signal,
        })
        this.#noteSuccess(warnings)
        await renew({ round: { warnings: warnings.slice(0, JOB_LIMITS.warnings).map(clipped) } })
        backoffMs = FIRST_BACKOFF_MS
        await sleep(this.#job.everyMs, signal)
      } catch (error) {
        this.#noteError(error, signal)
        await renew({ round: { error: clipped((error as Error).message) } })
        await sleep(backoffMs, signal)
        backoffMs = Math.min(2 * backoffMs, LONGEST_BACKOFF_MS)
      }
    }
  }

  #noteSuccess(warnings: string[]): void {
    const { logger } = this.#options
    const job = this.#job.name
    if (this.#error !== undefined) logger.log('info', 'a job works again', () => ({ job }))
    for (const warning of warnings) if (!this.#warnings.includes(warning)) logger.log('warn', warning, () => ({ job }))
    this.#error = undefined
    this.#warnings = warnings
  }

  #noteError(cause: unknown, signal: AbortSignal): void {
    if (signal.aborted) return
    this.#error = (cause as Error).message
    this.#options.logger.log('error', 'a job failed', () => ({ job: this.#job.name, ...describeError(cause) }))
  }
}
