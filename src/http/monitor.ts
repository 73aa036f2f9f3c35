// Gives each request an id, and accounts for it once it is answered.
import type { Context } from 'hono'
import { LdpError, ldpError } from '../protocol/errors.ts'
import { describeError, type Logger } from './logger.ts'
import { Metrics } from './metrics.ts'
import { problem } from './problem.ts'

export const REQUEST_ID = 'x-request-id'

const UNEXPECTED = "the registry failed to answer: try again; the server's log has the cause"
const SLOW_MS = 1000
const USABLE_ID = /^[\w.:-]{1,64}$/

export interface MonitorOptions {
  logger?: Logger
  /** Called for every answer with a status of 500 or more. */
  onError?: (error: unknown) => void
}

/** All that is logged of a request. Its address, headers and body may hold secrets, and are not. */
export interface RequestRecord {
  id: string
  method: string
  operation: string
  party?: string
  began: number
}

export class Monitor {
  readonly metrics = new Metrics()
  readonly #options: MonitorOptions
  readonly #prefix = `${crypto.randomUUID().slice(-12)}-`
  #count = 0

  constructor(options: MonitorOptions) {
    this.#options = options
  }

  /** A proxy's own id is kept, so that its log and ours can be joined. */
  begin(c: Context, operation: string): RequestRecord {
    const given = c.req.header(REQUEST_ID)
    const id = given !== undefined && USABLE_ID.test(given) ? given : this.#prefix + (this.#count++).toString(36)
    return { id, method: c.req.method, operation, party: undefined, began: performance.now() }
  }

  end(record: RequestRecord, status: number, error?: { code: string }): void {
    const ms = performance.now() - record.began
    this.metrics.count(record.operation, status, ms)
    const level = status >= 500 ? 'error' : status >= 400 || ms > SLOW_MS ? 'warn' : 'debug'
    this.#options.logger?.log(level, 'request', () => ({
      request_id: record.id,
      method: record.method,
      operation: record.operation,
      party: record.party || undefined,
      status,
      ms: Math.round(ms * 10) / 10,
      code: error?.code,
      // A refusal's message quotes the request, and goes to its sender alone.
      ...(status >= 500 ? describeError(error) : undefined),
    }))
  }

  /** Accounts for a request that failed, and returns what its sender may be told. */
  fail(record: RequestRecord, thrown: unknown): LdpError {
    const error = thrown instanceof LdpError ? thrown : ldpError('INTERNAL', UNEXPECTED, { cause: thrown })
    if (error.status >= 500) this.#options.onError?.(error)
    this.end(record, error.status, error)
    return error
  }

  /** The answer to a request that failed. */
  refuse(record: RequestRecord, thrown: unknown, headers?: Record<string, string>): Response {
    return problem(this.fail(record, thrown), { ...headers, [REQUEST_ID]: record.id })
  }
}
