// One task's way through the delegates: pick, call, report and recover, until one serves it.

import { ContractViolation, type Report, reportOf } from '../../contracts/checks/findings.ts'
import { notify, type Recovery, recover } from '../../contracts/checks/recovery.ts'
import { LdpError, ldpError, quote } from '../../protocol/errors.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import { isOutage } from '../../protocol/stored/outages.ts'
import type { Client } from '../client.ts'
import { aborted, backoff, pause } from '../waiting.ts'
import { attemptTask, type Outcome } from './attempt.ts'
import { HttpError } from './call-errors.ts'
import type { Doubts } from './circuit-breaker.ts'
import type { RetryAfters } from './cooldowns.ts'
import type { Decider, Picked } from './deciding.ts'
import { hasFault } from './grading.ts'
import type { Outbox } from './outbox.ts'
import { forCaller, forRegistry, type Job, limitOf } from './prepared-task.ts'
import { errorReportOf } from './reporting.ts'
import { type Attempt, type Routed, TaskFailed, type Work } from './task.ts'
import { TaskReports } from './task-reports.ts'

/** What a router's tasks share. */
export interface Routing {
  client: Client
  outbox: Outbox
  decider: Decider
  doubts: Doubts
  rests: RetryAfters
  /** The limit of a task that sets none. */
  usualLimitMs: number
}

const DEFAULT_ATTEMPTS = 5
/** A task waits so long for a delegate that is resting, and otherwise does without it. */
const SHORT_REST_MS = 2000
/** A healthy delegate often takes this many times its mean latency. */
const SLOW = 2

const retryId = (taskId: string, attempt: number): string => `${[...taskId].slice(0, 120).join('')}#attempt-${attempt}`
const isEmptyPool = (error: unknown): boolean => error instanceof LdpError && error.code === 'EMPTY_POOL'

export class TaskRun {
  readonly #routing: Routing
  readonly #job: Job
  readonly #query: DecisionQuery & { task_id: string }
  readonly #reports: TaskReports
  readonly #outcomes: Outcome[] = []

  constructor(routing: Routing, job: Job, query: DecisionQuery & { task_id: string }) {
    this.#routing = routing
    this.#job = job
    this.#query = query
    this.#reports = new TaskReports(routing.outbox)
  }

  async run(parent?: string): Promise<Routed> {
    try {
      return await this.#loop(parent)
    } finally {
      for (const [delegate, doubt] of this.#reports.end()) this.#routing.doubts.strike(this.#job, delegate, doubt)
    }
  }

  get #attempts(): Attempt[] {
    return this.#outcomes.map(({ attempt }) => attempt)
  }

  async #loop(parent?: string): Promise<Routed> {
    const { task_id } = this.#query
    const { signal, skill } = this.#job
    let picked = await this.#pick()
    for (let retries = 0; ; ) {
      const id = retries === 0 ? task_id : retryId(task_id, this.#outcomes.length + 1)
      const outcome = await this.#attempt(picked, id, retries === 0 ? parent : task_id)
      const { attempt } = outcome
      const { error } = attempt
      if (!error) return this.#deliver(outcome)

      const { notices, next } = this.#recover(outcome, error, retries)
      attempt.notices = await this.#notify(notices, error)
      if (next === 'stop') throw new TaskFailed(task_id, this.#attempts, error)
      const restLeft = (): number => this.#routing.rests.msLeft(attempt.delegate_id, skill)
      if (next === 'retry') await this.#wait(Math.max(backoff(retries), restLeft()))
      if (signal?.aborted) throw new TaskFailed(task_id, this.#attempts, aborted(signal))
      // Meanwhile it may have asked another task to stay away.
      retries = next === 'retry' && restLeft() === 0 ? retries + 1 : 0
      if (retries > 0) continue
      // A fallback is a decision of its own, which must fit what is left of the exposure.
      picked = await this.#pick().catch((cause) => {
        throw new TaskFailed(task_id, this.#attempts, signal?.aborted ? aborted(signal) : error, cause)
      })
    }
  }

  async #pick(): Promise<Picked> {
    const { decider, doubts, rests } = this.#routing
    const job = this.#job
    const ruledOut = [...(this.#query.exclude ?? []), ...this.#attempts.map(({ delegate_id }) => delegate_id)]
    const isCandidate = (id: string): boolean => !ruledOut.includes(id) && this.#query.delegates?.includes(id) !== false
    let benched = doubts.benched(job).filter(isCandidate)
    for (let hasWaited = false; ; ) {
      const resting = rests.resting(job.skill).filter(isCandidate)
      const exclude = [...new Set([...ruledOut, ...resting, ...benched])]
      try {
        const query = exclude.length > 0 ? { ...this.#query, exclude } : this.#query
        const picked = await decider.decide(job, query, this.#outcomes.length === 0)
        if (rests.msLeft(picked.delegate_id, job.skill) === 0) return picked
      } catch (error) {
        if (!isEmptyPool(error) || benched.length + resting.length === 0) throw error
        if (benched.length > 0) {
          benched = []
          continue
        }
        const ms = Math.min(...resting.map((id) => rests.msLeft(id, job.skill)))
        if (hasWaited || !this.#mayWait(ms)) {
          const message = `no delegate is left but ${quote(resting)}, which asked not to be called for ${Math.ceil(ms / 1000)} s more`
          throw ldpError('RATE_LIMITED', message, { cause: error })
        }
        await this.#wait(ms)
        hasWaited = true
      }
    }
  }

  #mayWait(ms: number): boolean {
    return ms <= Math.min(SHORT_REST_MS, limitOf(this.#job))
  }

  /** A little longer, since a timer can fire just before the clock shows its time. */
  #wait(ms: number): Promise<void> {
    return pause(Math.min(ms, limitOf(this.#job)) + 2, this.#job.signal)
  }

  async #attempt(picked: Picked, id: string, parent_task_id?: string): Promise<Outcome> {
    const { decider, rests } = this.#routing
    const { delegate_id, decision } = picked
    const outcome = await attemptTask(this.#job, picked, id)
    const { error, score } = outcome.attempt
    if (error instanceof HttpError && error.retry_after_ms) rests.begin(delegate_id, error.retry_after_ms)
    if (!decision && (error ? outcome.doubt !== 'refused' : score === 0)) decider.demote(this.#query, delegate_id)
    if (outcome.doubt === 'timed_out' && (await this.#hadTimeEnough(delegate_id))) outcome.doubt = undefined
    // A decision that came too late may be in the log, and must not make a first try look like its fallback.
    const attempt = this.#followsFailure(delegate_id) ? this.#outcomes.length + 1 : decision ? undefined : 1
    Object.assign(outcome.observation, { parent_task_id, attempt })
    this.#outcomes.push(outcome)
    this.#reports.add(outcome)
    return outcome
  }

  /** Whether another delegate has failed the task, and was not just down. */
  #followsFailure(delegate: string): boolean {
    return this.#outcomes.some(
      ({ attempt: { delegate_id, error }, work }) =>
        delegate_id !== delegate && error && (work || !isOutage(errorReportOf(error))),
    )
  }

  /** Whether a timeout shows an outage, and not just a caller in a hurry. */
  async #hadTimeEnough(delegate: string): Promise<boolean> {
    const { client, usualLimitMs } = this.#routing
    const { skill, trust_domain } = this.#query
    const usual = await forRegistry(
      this.#job,
      (signal) => client.rank({ skill, trust_domain, delegates: [delegate] }, { signal }),
      SHORT_REST_MS,
    ).then(
      ({ delegates }) => delegates[0]?.latency_ms,
      () => undefined,
    )
    return limitOf(this.#job) >= (typeof usual === 'number' ? SLOW * usual : usualLimitMs)
  }

  #recover({ attempt: { delegate_id, decision }, doubt }: Outcome, error: LdpError, retries: number): Recovery {
    const { doubts, rests } = this.#routing
    const job = this.#job
    const isLast = this.#outcomes.length >= (job.maxAttempts ?? DEFAULT_ATTEMPTS)
    const hasFallback = !isLast && decision?.fallbacks.length !== 0
    if (doubt === 'aborted') return { notices: [], next: 'stop' }
    if (doubt === 'ungradable') return { notices: [], next: hasFallback ? 'fall_back' : 'stop' }
    if (doubt === 'refused') {
      if (doubts.wantsSecondOpinion(job, delegate_id) && hasFallback) return { notices: [], next: 'fall_back' }
      for (const { attempt, doubt } of this.#outcomes.slice(0, -1)) {
        if (doubt === 'refused') doubts.upholdRefusal(job, attempt.delegate_id)
      }
      return { notices: [], next: 'stop' }
    }
    const mayRetry = !isLast && this.#mayWait(rests.msLeft(delegate_id, job.skill))
    return recover(error, job.agreement?.contract, {
      retries: mayRetry ? retries : Number.POSITIVE_INFINITY,
      fallbacks: Number(hasFallback),
    })
  }

  #notify(notices: Recovery['notices'], error: LdpError): Promise<Attempt['notices']> {
    const job = this.#job
    return notify(notices, error, job.hooks, (deliver) => forCaller(job, 'a hook', deliver))
  }

  async #deliver({ attempt, work }: Outcome): Promise<Routed> {
    const { doubts } = this.#routing
    const job = this.#job
    const { task_id, contract_id } = this.#query
    const { delegate_id, report: after } = attempt
    // A contract that fails open keeps an output that its hooks could not judge.
    if (attempt.score === undefined && hasFault(after)) doubts.strike(job, delegate_id, 'ungradable')
    else doubts.served(job, delegate_id)
    // It also keeps one that broke a term, and may still ask for a log or an alert.
    if (after?.violations.length) {
      const error = new ContractViolation(after)
      const { notices } = recover(error, job.agreement?.contract, { retries: 0, fallbacks: 0 })
      attempt.notices = await this.#notify(notices, error)
    }
    const report = after && (await reportOf([...(job.before as Report).checks, ...after.checks]))
    return { ...(work as Work), task_id, delegate_id, contract_id, report, attempts: this.#attempts }
  }
}
