// One task's way through the delegates: pick, call, report and recover, until one serves it.

import { ContractViolation, type Report, reportOf } from '../../contracts/checks/findings.ts'
import { notify, type Recovery, recover } from '../../contracts/checks/recovery.ts'
import { LdpError, ldpError, quote } from '../../protocol/errors.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import { isOutage } from '../../protocol/stored/outages.ts'
import { retryId } from '../../protocol/stored/retries.ts'
import type { Client } from '../client.ts'
import { aborted, backoff, sleep } from '../waiting.ts'
import { type AttemptResult, attemptTask } from './attempt.ts'
import { HttpError } from './call-errors.ts'
import type { CircuitBreaker } from './circuit-breaker.ts'
import type { Cooldowns } from './cooldowns.ts'
import type { Decider, Picked } from './deciding.ts'
import { hasFault } from './grading.ts'
import type { Outbox } from './outbox.ts'
import { awaitCaller, awaitRegistry, type PreparedTask, timeoutOf } from './prepared-task.ts'
import { errorReportOf } from './reporting.ts'
import { type Attempt, type Routed, TaskFailed, type Work } from './task.ts'
import { TaskReports } from './task-reports.ts'

/** What a router's tasks share. */
export interface Routing {
  client: Client
  outbox: Outbox
  decider: Decider
  breaker: CircuitBreaker
  cooldowns: Cooldowns
  /** The timeout of a task that sets none. */
  defaultTimeoutMs: number
}

const DEFAULT_ATTEMPTS = 5
/** The longest that a task waits for a cooldown to end, or for a look-up that it can do without. */
const SHORT_WAIT_MS = 2000
/** A healthy delegate often takes this many times its mean latency. */
const SLOW = 2

const isEmptyPool = (error: unknown): boolean => error instanceof LdpError && error.code === 'EMPTY_POOL'

export class TaskRun {
  readonly #routing: Routing
  readonly #task: PreparedTask
  readonly #query: DecisionQuery & { task_id: string }
  readonly #reports: TaskReports
  readonly #results: AttemptResult[] = []

  constructor(routing: Routing, task: PreparedTask, query: DecisionQuery & { task_id: string }) {
    this.#routing = routing
    this.#task = task
    this.#query = query
    this.#reports = new TaskReports(routing.outbox)
  }

  async run(parent?: string): Promise<Routed> {
    try {
      return await this.#loop(parent)
    } finally {
      for (const [delegate, ambiguity] of this.#reports.end())
        this.#routing.breaker.recordFailure(this.#task, delegate, ambiguity)
    }
  }

  get #attempts(): Attempt[] {
    return this.#results.map(({ attempt }) => attempt)
  }

  async #loop(parent?: string): Promise<Routed> {
    const { task_id } = this.#query
    const { signal, skill } = this.#task
    let picked = await this.#pick()
    for (let retries = 0; ; ) {
      const id = retries === 0 ? task_id : retryId(task_id, this.#results.length + 1)
      const result = await this.#attempt(picked, id, retries === 0 ? parent : task_id)
      const { attempt } = result
      const { error } = attempt
      if (!error) return this.#deliver(result)

      const { notices, next } = this.#recover(result, error, retries)
      attempt.notices = await this.#notify(notices, error)
      if (next === 'stop') throw new TaskFailed(task_id, this.#attempts, error)
      const cooldownLeft = (): number => this.#routing.cooldowns.msLeft(attempt.delegate_id, skill)
      if (next === 'retry') await this.#wait(Math.max(backoff(retries), cooldownLeft()))
      if (signal?.aborted) throw new TaskFailed(task_id, this.#attempts, aborted(signal))
      // During the wait, the delegate may have answered another task with a new Retry-After.
      retries = next === 'retry' && cooldownLeft() === 0 ? retries + 1 : 0
      if (retries > 0) continue
      // A fallback is a decision of its own, which must fit what is left of the exposure.
      picked = await this.#pick().catch((cause) => {
        throw new TaskFailed(task_id, this.#attempts, signal?.aborted ? aborted(signal) : error, cause)
      })
    }
  }

  async #pick(): Promise<Picked> {
    const { decider, breaker, cooldowns } = this.#routing
    const task = this.#task
    const ruledOut = [...(this.#query.exclude ?? []), ...this.#attempts.map(({ delegate_id }) => delegate_id)]
    const isCandidate = (id: string): boolean => !ruledOut.includes(id) && this.#query.delegates?.includes(id) !== false
    let tripped = breaker.tripped(task).filter(isCandidate)
    for (let hasWaited = false; ; ) {
      const coolingDown = cooldowns.coolingDown(task.skill).filter(isCandidate)
      const exclude = [...new Set([...ruledOut, ...coolingDown, ...tripped])]
      try {
        const query = exclude.length > 0 ? { ...this.#query, exclude } : this.#query
        const picked = await decider.decide(task, query, this.#results.length === 0)
        if (cooldowns.msLeft(picked.delegate_id, task.skill) === 0) return picked
      } catch (error) {
        if (!isEmptyPool(error) || tripped.length + coolingDown.length === 0) throw error
        if (tripped.length > 0) {
          tripped = []
          continue
        }
        const ms = Math.min(...coolingDown.map((id) => cooldowns.msLeft(id, task.skill)))
        if (hasWaited || !this.#mayWait(ms)) {
          const message = `no delegate is left but ${quote(coolingDown)}, which asked not to be called for ${Math.ceil(ms / 1000)} s more`
          throw ldpError('RATE_LIMITED', message, { cause: error })
        }
        await this.#wait(ms)
        hasWaited = true
      }
    }
  }

  #mayWait(ms: number): boolean {
    return ms <= Math.min(SHORT_WAIT_MS, timeoutOf(this.#task))
  }

  /** Waits 2 ms extra, since a timer can fire just before the clock reaches its time. */
  #wait(ms: number): Promise<void> {
    return sleep(Math.min(ms, timeoutOf(this.#task)) + 2, this.#task.signal)
  }

  async #attempt(picked: Picked, id: string, parent_task_id?: string): Promise<AttemptResult> {
    const { decider, cooldowns } = this.#routing
    const { delegate_id, decision } = picked
    const result = await attemptTask(this.#task, picked, id)
    const { error, score } = result.attempt
    if (error instanceof HttpError && error.retry_after_ms) cooldowns.begin(delegate_id, error.retry_after_ms)
    if (!decision && (error ? result.ambiguity !== 'refused' : score === 0)) decider.demote(this.#query, delegate_id)
    if (result.ambiguity === 'timed_out' && (await this.#hadEnoughTime(delegate_id))) result.ambiguity = undefined
    // A decision that timed out may still be in the log, and must not make a first try look like its fallback.
    const attempt = this.#followsFailure(delegate_id) ? this.#results.length + 1 : decision ? undefined : 1
    Object.assign(result.observation, { parent_task_id, attempt })
    this.#results.push(result)
    this.#reports.add(result)
    return result
  }

  /** Whether another delegate has failed the task, and was not just down. */
  #followsFailure(delegate: string): boolean {
    return this.#results.some(
      ({ attempt: { delegate_id, error }, work }) =>
        delegate_id !== delegate && error && (work || !isOutage(errorReportOf(error))),
    )
  }

  /** Whether a timeout shows an outage, and not just a caller in a hurry. */
  async #hadEnoughTime(delegate: string): Promise<boolean> {
    const { client, defaultTimeoutMs } = this.#routing
    const { skill, trust_domain } = this.#query
    const usual = await awaitRegistry(
      this.#task,
      (signal) => client.rank({ skill, trust_domain, delegates: [delegate] }, { signal }),
      SHORT_WAIT_MS,
    ).then(
      ({ delegates }) => delegates[0]?.latency_ms,
      () => undefined,
    )
    return timeoutOf(this.#task) >= (typeof usual === 'number' ? SLOW * usual : defaultTimeoutMs)
  }

  #recover(
    { attempt: { delegate_id, decision }, ambiguity }: AttemptResult,
    error: LdpError,
    retries: number,
  ): Recovery {
    const { breaker, cooldowns } = this.#routing
    const task = this.#task
    const isLast = this.#results.length >= (task.maxAttempts ?? DEFAULT_ATTEMPTS)
    const hasFallback = !isLast && decision?.fallbacks.length !== 0
    if (ambiguity === 'aborted') return { notices: [], next: 'stop' }
    if (ambiguity === 'ungradable') return { notices: [], next: hasFallback ? 'fall_back' : 'stop' }
    if (ambiguity === 'refused') {
      if (breaker.wantsSecondOpinion(task, delegate_id) && hasFallback) return { notices: [], next: 'fall_back' }
      for (const { attempt, ambiguity } of this.#results.slice(0, -1)) {
        if (ambiguity === 'refused') breaker.upholdRefusal(task, attempt.delegate_id)
      }
      return { notices: [], next: 'stop' }
    }
    const mayRetry = !isLast && this.#mayWait(cooldowns.msLeft(delegate_id, task.skill))
    return recover(error, task.agreement?.contract, {
      retries: mayRetry ? retries : Number.POSITIVE_INFINITY,
      fallbacks: Number(hasFallback),
    })
  }

  #notify(notices: Recovery['notices'], error: LdpError): Promise<Attempt['notices']> {
    const task = this.#task
    return notify(notices, error, task.hooks, (deliver) => awaitCaller(task, 'a hook', deliver))
  }

  async #deliver({ attempt, work }: AttemptResult): Promise<Routed> {
    const { breaker } = this.#routing
    const task = this.#task
    const { task_id, contract_id } = this.#query
    const { delegate_id, report: after } = attempt
    // A contract that fails open keeps an output that its hooks could not judge.
    if (attempt.score === undefined && hasFault(after)) breaker.recordFailure(task, delegate_id, 'ungradable')
    else breaker.recordSuccess(task, delegate_id)
    // It also keeps one that broke a term, and may still ask for a log or an alert.
    if (after?.violations.length) {
      const error = new ContractViolation(after)
      const { notices } = recover(error, task.agreement?.contract, { retries: 0, fallbacks: 0 })
      attempt.notices = await this.#notify(notices, error)
    }
    const report = after && (await reportOf([...(task.before as Report).checks, ...after.checks]))
    return { ...(work as Work), task_id, delegate_id, contract_id, report, attempts: this.#attempts }
  }
}
