// One task over A2A: send it, follow it to its end, and cancel it if the router leaves before then.
import type { AgentInterface } from '../../a2a/interfaces.ts'
import { LdpError } from '../../protocol/errors.ts'
import { badReply } from '../delegate-http.ts'
import type { HttpError } from '../routing/call-errors.ts'
import type { Assignment, Handling, Work } from '../routing/task.ts'
import { backoff, sleep, withTimeout } from '../waiting.ts'
import { Connection } from './connection.ts'
import { hasStopped, isOpen, stateError } from './errors.ts'
import { type A2aEvent, AgentTask, contentOf } from './messages.ts'

export interface A2aOptions {
  /** Headers for one agent, such as its credentials. `endpoint` is the address that they will be sent to. */
  headers?(
    endpoint: string,
    delegate_id: string,
  ): Record<string, string> | undefined | Promise<Record<string, string> | undefined>
  /** For one reply, or one whole stream. */
  maxReplyBytes?: number
  fetch?: typeof fetch
}

/** How long to wait for an abandoned task's id, and then for its cancellation. */
const CANCEL_MS = 2000
const FAILED_POLLS = 3

/** A tenth of the time so far, so that polling adds little to a measured latency. */
const pollInterval = (elapsedMs: number): number => Math.min(2000, Math.max(20, elapsedMs / 10))

/** Over HTTP+JSON in version 0.3 the SDK drops an event's `append`, and only the last chunk of an answer would be left. */
const canStream = ({ streams, binding, version }: AgentInterface): boolean =>
  streams && !(binding === 'HTTP+JSON' && version === '0.3')

const isPassing = (error: unknown): error is LdpError =>
  error instanceof LdpError && error.category === 'transport' && error.retryable

class AgentCall {
  readonly #task = new AgentTask()
  readonly #connection: Connection
  readonly #assignment: Assignment
  readonly #onEvent: Handling['onEvent']
  readonly #requests = new AbortController()
  readonly #started = performance.now()

  constructor(connection: Connection, assignment: Assignment, onEvent: Handling['onEvent']) {
    this.#connection = connection
    this.#assignment = assignment
    this.#onEvent = onEvent
  }

  async run(message: object, streams: boolean): Promise<Work> {
    const { signal } = this.#assignment
    const task = this.#task
    let timer: ReturnType<typeof setTimeout> | undefined
    // A task can be canceled only by its id, so a request that has yet to return one is given a little longer.
    const leave = (): void => {
      timer = setTimeout(() => this.#requests.abort(signal.reason), task.id === undefined ? CANCEL_MS : 0)
    }
    signal.throwIfAborted()
    signal.addEventListener('abort', leave)
    try {
      if (!streams || !(await this.#stream(message)))
        this.#see(await this.#connection.send(message, this.#requests.signal))
      await this.#poll()
    } finally {
      clearTimeout(timer)
      signal.removeEventListener('abort', leave)
    }
    const error = stateError(task)
    if (error) throw error
    return { output: task.output }
  }

  /** Never throws: an agent may refuse to cancel, or be gone. */
  async cancelIfOpen(): Promise<void> {
    const { id } = this.#task
    if (id === undefined || !isOpen(this.#task)) return
    await withTimeout(CANCEL_MS, undefined, (signal) => this.#connection.cancel(id, signal)).catch(() => {})
  }

  /** False if the agent does not stream after all. A stream that breaks leaves its task to be polled. */
  async #stream(message: object): Promise<boolean> {
    try {
      for await (const event of this.#connection.stream(message, this.#requests.signal)) {
        this.#see(event)
        if (hasStopped(this.#task)) break
      }
    } catch (error) {
      if (this.#task.id === undefined && (error as LdpError).code === 'UNSUPPORTED_PROTOCOL') return false
      if (this.#task.id === undefined || !isPassing(error)) throw error
    }
    return true
  }

  async #poll(): Promise<void> {
    const { signal } = this.#assignment
    let last: string | undefined
    for (let failures = 0; !hasStopped(this.#task); ) {
      if (this.#task.id === undefined) throw badReply('the agent answered with neither a message nor a task')
      await sleep(pollInterval(performance.now() - this.#started), signal)
      signal.throwIfAborted()
      try {
        const event = await this.#connection.get(this.#task.id, signal)
        const json = JSON.stringify(event)
        if (json !== last) this.#see(event)
        last = json
        failures = 0
      } catch (error) {
        // The agent may well be working still, and giving up would have the task done twice.
        if (!isPassing(error) || failures === FAILED_POLLS) throw error
        await sleep(Math.max(backoff(failures++), (error as HttpError).retry_after_ms ?? 0), signal)
      }
    }
  }

  #see(event: A2aEvent): void {
    this.#task.apply(event)
    this.#assignment.signal.throwIfAborted()
    // A fault in the caller's listener is not the agent's, and so must not fail the call.
    if (this.#onEvent) (async () => this.#onEvent?.(event, this.#assignment))().catch(() => {})
  }
}

export class A2aCaller {
  readonly #options: A2aOptions
  /** Each call, until its task has ended or been canceled. */
  readonly #open = new Map<Promise<unknown>, AbortSignal | undefined>()

  constructor(options: A2aOptions = {}) {
    this.#options = options
  }

  async call(agent: AgentInterface, assignment: Assignment, onEvent?: Handling['onEvent']): Promise<Work> {
    const { delegate_id, task_id, skill, input, signal } = assignment
    const content = contentOf(input, agent.takesData)
    const metadata = { vouchlog: { skill, task_id }, ...content.metadata }
    const message = { ...content, messageId: crypto.randomUUID(), role: 'ROLE_USER', metadata }
    const headers = await this.#headers(agent.url, delegate_id)
    const call = new AgentCall(new Connection(agent, { ...this.#options, headers }), assignment, onEvent)
    const work = call.run(message, canStream(agent))
    // The next delegate is tried without waiting for this one's cancellation.
    const ended: Promise<unknown> = work
      .catch(() => {
        this.#open.set(ended, undefined)
        return call.cancelIfOpen()
      })
      .finally(() => this.#open.delete(ended))
    this.#open.set(ended, signal)
    return work
  }

  /** Waits for the cancellations of the calls that have failed or been abandoned. */
  async close(): Promise<void> {
    await Promise.all([...this.#open].map(([ended, signal]) => (!signal || signal.aborted) && ended))
  }

  async #headers(url: string, delegate_id: string): Promise<Record<string, string> | undefined> {
    try {
      return Object.fromEntries(new Headers(await this.#options.headers?.(url, delegate_id)))
    } catch (cause) {
      // The cause stays out of the message, since it may quote a secret.
      const message = 'a2a.headers threw, or gave a header that is not valid'
      throw new LdpError({ code: 'UNAUTHENTICATED', category: 'identity', message }, { cause })
    }
  }
}
