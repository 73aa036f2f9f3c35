// Calls delegates over the LLM Delegate Protocol, keeping one session open with each.
import type { Contract } from '../../contracts/document/model.ts'
import { toLdpContract } from '../../contracts/document/terms.ts'
import { type ErrorCategory, LdpError, quote } from '../../protocol/errors.ts'
import type { ErrorReport, Provenance } from '../../protocol/ldp/documents.ts'
import {
  type Addressing,
  type BodyOf,
  type Envelope,
  envelope,
  type MessageBody,
  PAYLOAD_MODES,
} from '../../protocol/ldp/messages.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { DEFAULT_TRUST_DOMAIN } from '../../protocol/values.ts'
import { badReply } from '../delegate-http.ts'
import { DEFAULT_TIMEOUT_MS, withTimeout } from '../waiting.ts'
import { messagesUrl, post } from './transport.ts'

export interface LdpCallerOptions {
  /** Who is calling. */
  id?: string
  trustDomain?: string
  /** For a whole call, its handshake included. */
  timeoutMs?: number
  sessionSeconds?: number
  maxReplyBytes?: number
  /** Headers for one delegate, such as its credentials. A function, so that no delegate sees another's. */
  headers?(endpoint: string): Record<string, string> | undefined
  /** The `signing_secret` of the delegate at an endpoint, or of all. Messages are signed with it, and replies must be. */
  signingSecret?: string | ((endpoint: string) => string | undefined)
  fetch?: typeof fetch
}

export interface LdpTask {
  skill: string
  input: unknown
  task_id?: string
  contract?: Contract
  /** The delegate that should be at the endpoint. Any other is refused before it sees the input. */
  delegate_id?: string
  timeoutMs?: number
  signal?: AbortSignal
}

export interface LdpResult {
  task_id: string
  delegate_id: string
  output: unknown
  /** The delegate's own account, unverified. */
  provenance?: Provenance
}

interface CachedSession {
  session: Promise<Required<Addressing>>
  expires: number
}

const HANDSHAKE_TIMEOUT_MS = 30_000
const CLOSE_TIMEOUT_MS = 2000

/** A delegate's error may be plain text, or lack any field. */
function errorOf(sent: string | ErrorReport | undefined, code: string, category: ErrorCategory): LdpError {
  const report: ErrorReport = typeof sent === 'string' ? { message: sent } : (sent ?? {})
  const message = (report.message ?? 'the delegate gave no reason').slice(0, LIMITS.textLength)
  return new LdpError({ code, category, ...report, message })
}

function expect<T extends MessageBody['type']>({ body }: Envelope, type: T): BodyOf<T> {
  if (body.type === type) return body as BodyOf<T>
  if (body.type === 'TASK_FAILED') throw errorOf(body.error, 'TASK_FAILED', 'runtime')
  if (body.type === 'SESSION_REJECT') throw errorOf(body.error ?? body.reason, 'SESSION_REJECTED', 'policy')
  if (body.type === 'SESSION_CLOSE') throw errorOf(body.reason, 'SESSION_CLOSED', 'session')
  throw badReply(`expected ${type}, but the delegate sent ${body.type}`)
}

export class LdpCaller {
  readonly #options: LdpCallerOptions
  readonly #id: string
  readonly #timeoutMs: number
  readonly #sessions = new Map<string, CachedSession>()

  constructor(options: LdpCallerOptions = {}) {
    this.#options = options
    this.#id = options.id ?? 'ldp:client:vouchlog'
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS
  }

  /** Who is at `endpoint`, and what it says that it can do. */
  hello(
    endpoint: string,
    signal?: AbortSignal,
  ): Promise<{ delegate_id: string; capabilities: BodyOf<'CAPABILITY_MANIFEST'>['capabilities'] }> {
    return withTimeout(this.#timeoutMs, signal, async (bounded) => {
      const greeting: MessageBody = { type: 'HELLO', delegate_id: this.#id, supported_modes: PAYLOAD_MODES }
      const reply = await this.#send(endpoint, { from: this.#id, to: endpoint }, greeting, bounded)
      return { delegate_id: reply.from, capabilities: expect(reply, 'CAPABILITY_MANIFEST').capabilities }
    })
  }

  /** Submits one task, once: whether to try again is for the caller to decide. The contract is sent, not checked. */
  submit(endpoint: string, task: LdpTask): Promise<LdpResult> {
    // The Rust crate refuses a task with no input.
    const { skill, input = null, task_id = crypto.randomUUID() } = task
    return withTimeout(task.timeoutMs ?? this.#timeoutMs, task.signal, async (signal) => {
      const cached = this.#session(endpoint)
      try {
        const session = await cached.session
        if (task.delegate_id !== undefined && task.delegate_id !== session.to) {
          const message = `expected ${quote(task.delegate_id)}, but ${quote(session.to)} answered`
          throw new LdpError({ code: 'WRONG_DELEGATE', category: 'identity', message })
        }
        const contract = task.contract && toLdpContract(task.contract, { id: task_id, now: Date.now() })
        const submission: MessageBody = { type: 'TASK_SUBMIT', task_id, skill, input, contract }
        const reply = await this.#send(endpoint, session, submission, signal)
        const result = expect(reply, 'TASK_RESULT')
        if (result.task_id !== task_id) throw badReply(`the result is for another task, ${quote(result.task_id)}`)
        return {
          task_id,
          delegate_id: session.to,
          output: result.output,
          provenance: result.provenance ?? reply.provenance,
        }
      } catch (error) {
        // After these, the delegate may have restarted and lost the session.
        const mayBeStale = error instanceof LdpError && ['session', 'transport', 'identity'].includes(error.category)
        if (mayBeStale && !signal.aborted) this.#forget(endpoint, cached)
        throw error
      }
    })
  }

  /** Ends every session. A delegate that does not answer is left to expire its own. */
  async close(): Promise<void> {
    const open = [...this.#sessions]
    this.#sessions.clear()
    await Promise.all(open.map(([endpoint, cached]) => this.#end(endpoint, cached)))
  }

  async #end(endpoint: string, { session }: CachedSession): Promise<void> {
    const farewell: MessageBody = { type: 'SESSION_CLOSE', reason: 'done' }
    await withTimeout(CLOSE_TIMEOUT_MS, undefined, async (signal) =>
      this.#send(endpoint, { ...(await session), payload_mode: 'text' }, farewell, signal),
    ).catch(() => undefined)
  }

  #forget(endpoint: string, cached: CachedSession): void {
    if (this.#sessions.get(endpoint) === cached) this.#sessions.delete(endpoint)
  }

  /** Tasks that start together share one handshake, so no task's signal may cancel it. */
  #session(endpoint: string): CachedSession {
    const now = Date.now()
    const known = this.#sessions.get(endpoint)
    if (known && known.expires > now) return known
    for (const [other, { expires }] of this.#sessions) if (expires <= now) this.#sessions.delete(other)
    const seconds = this.#options.sessionSeconds ?? 3600
    const session = withTimeout(Math.min(this.#timeoutMs, HANDSHAKE_TIMEOUT_MS), undefined, (signal) =>
      this.#open(endpoint, seconds, signal),
    )
    // Renewed a little early, so that no task meets the end of its session.
    const cached = { session, expires: now + seconds * 900 }
    session.catch(() => this.#forget(endpoint, cached))
    this.#sessions.set(endpoint, cached)
    return cached
  }

  async #open(endpoint: string, ttl_secs: number, signal: AbortSignal): Promise<Required<Addressing>> {
    const { delegate_id } = await this.hello(endpoint, signal)
    const trust_domain = this.#options.trustDomain ?? DEFAULT_TRUST_DOMAIN
    const config = { preferred_payload_modes: PAYLOAD_MODES, ttl_secs, trust_domain }
    const route = { from: this.#id, to: endpoint, session_id: crypto.randomUUID() }
    const reply = await this.#send(endpoint, route, { type: 'SESSION_PROPOSE', config }, signal)
    const { session_id, negotiated_mode } = expect(reply, 'SESSION_ACCEPT')
    return { from: this.#id, to: delegate_id, session_id, payload_mode: negotiated_mode }
  }

  #send(endpoint: string, route: Addressing, body: MessageBody, signal: AbortSignal): Promise<Envelope> {
    const { signingSecret: secret, fetch, maxReplyBytes } = this.#options
    const signingSecret = typeof secret === 'function' ? secret(endpoint) : secret
    const transport = { signingSecret, headers: this.#options.headers?.(endpoint), fetch, maxReplyBytes }
    const message = envelope(route, body, { id: crypto.randomUUID(), now: Date.now() })
    return post(messagesUrl(endpoint), message, transport, signal)
  }
}
