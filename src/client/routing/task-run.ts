// One task's way through the delegates: pick, call, report and recover, until one serves it.

import { ContractViolation, type Report, reportOf } from '../../contracts/checks/findings.ts'
import { notify, type Recovery, recover } from '../../contracts/checks/recovery.ts'
import { LdpError, ldpError, quote } from '../../protocol/errors.ts'
import { extended } from '../../protocol/extended.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import { isOutage } from '../../protocol/stored/outages.ts'
import { retryId } from '../../protocol/stored/retries.ts'
import { type Client, isRegistryDown } from '../client.ts'
import { aborted, backoff, sleep } from '../waiting.ts'
import { bestOutput, isAccepted } from './acceptance.ts'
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
  outbox: Outbox<Observation>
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
const FALL_BACK: Recovery = { notices: [], next: 'fall_back' }

const isEmptyPool = (error: unknown): boolean => error instanceof LdpError && error.code === 'EMPTY_POOL'

export class TaskRun {
  readonly #routing: Routing
  readonly #task: PreparedTask
  readonly #query: DecisionQuery & { task_id: string }
  readonly #reports: TaskReports
  readonly #results: AttemptResult[] = []
  /** How many delegates may answer: the steps of a cascade's plan, or just the one that the task prefers. */
  #planned = Number.POSITIVE_INFINITY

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
    const preferred = await this.#pickPreferred()
    let picked = preferred ?? (await this.#pick())
    if (preferred) this.#planned = 1
    else if (picked.later) this.#planned = 1 + picked.later.length
    for (let retries = 0; ; ) {
      const id = retries === 0 ? task_id : retryId(task_id, this.#results.length + 1)
      const result = await this.#attempt(picked, id, retries === 0 ? parent : task_id)
      const { attempt } = result
      const { error } = attempt
      if (!error) await this.#takeOutput(result)
      if (isAccepted(result, this.#task)) return this.#deliver(result, true)

      const { notices, next } = error ? this.#recover(result, error, retries) : FALL_BACK
      if (error) attempt.notices = await this.#notify(notices, error)
      if (next === 'stop') throw new TaskFailed(task_id, this.#attempts, error as LdpError)
      const cooldownLeft = (): number => this.#routing.cooldowns.msLeft(attempt.delegate_id, skill)
      if (next === 'retry') await this.#wait(Math.max(backoff(retries), cooldownLeft()))
      if (signal?.aborted) throw new TaskFailed(task_id, this.#attempts, aborted(signal))
      // During the wait, the delegate may have answered another task with a new Retry-After.
      retries = next === 'retry' && cooldownLeft() === 0 ? retries + 1 : 0
      if (retries > 0) continue
      let cause: unknown
      const following = await this.#next(picked).catch((thrown) => {
        cause = thrown
      })
      if (!following) return this.#giveUp(error, cause)
      picked = following
    }
  }

  /** Whether another delegate may be called. A cascade takes as many answers as its plan has steps. */
  get #mayGoOn(): boolean {
    const answered = new Set(this.#results.flatMap(({ attempt, work }) => (work ? attempt.delegate_id : [])))
    return !this.#isLastAttempt && answered.size < this.#planned
  }

  get #isLastAttempt(): boolean {
    return !!this.#results.at(-1)?.isCommitted || this.#results.length >= (this.#task.maxAttempts ?? DEFAULT_ATTEMPTS)
  }

  /** The plan's next step. Without one, a fallback is a decision of its own, which must fit the exposure that is left. */
  async #next({ decision, later = [] }: Picked): Promise<Picked | undefined> {
    if (!this.#mayGoOn) return undefined
    const { skill, agreement } = this.#task
    const [step, ...rest] = later.filter(({ delegate_id }) => this.#routing.cooldowns.msLeft(delegate_id, skill) === 0)
    if (!step) return this.#pick()
    if (!agreement?.terms.max_ete) return { ...step, decision, later: rest }
    // Only the registry can reserve exposure, so the step needs a decision of its own.
    return { ...(await this.#pick(step.delegate_id)), later: rest }
  }

  /** No delegate is left to call. `cause` is why none could be picked, if that is the reason. */
  #giveUp(error: LdpError | undefined, cause: unknown): Promise<Routed> {
    const { signal } = this.#task
    const best = bestOutput(this.#results)
    if (best && !signal?.aborted) return this.#deliver(best, false)
    throw new TaskFailed(
      this.#query.task_id,
      this.#attempts,
      signal?.aborted ? aborted(signal) : (error as LdpError),
      cause,
    )
  }

  /** Undefined if the task prefers no delegate, or one that cannot be picked now. */
  async #pickPreferred(): Promise<Picked | undefined> {
    const { prefer } = this.#task
    if (prefer === undefined || this.#query.delegates?.includes(prefer) === false) return undefined
    try {
      return await this.#pick(prefer)
    } catch (error) {
      if (isEmptyPool(error) || isRegistryDown(error)) return undefined
      throw error
    }
  }

  async #pick(only?: string): Promise<Picked> {
    const { decider, breaker, cooldowns } = this.#routing
    const [task, asked] = [this.#task, this.#query]
    const ruledOut = [...(asked.exclude ?? []), ...this.#attempts.map(({ delegate_id }) => delegate_id)]
    const isCandidate = (id: string): boolean =>
      !ruledOut.includes(id) && (only === undefined ? asked.delegates?.includes(id) !== false : id === only)
    let tripped = only === undefined ? breaker.tripped(task).filter(isCandidate) : []
    for (let hasWaited = false; ; ) {
      const coolingDown = cooldowns.coolingDown(task.skill).filter(isCandidate)
      const exclude = [...new Set([...ruledOut, ...coolingDown, ...tripped])]
      try {
        const query = exclude.length > 0 ? { ...asked, exclude } : asked
        const picked = await decider.decide(task, query, this.#results.length === 0, only)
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
    const { delegate_id, decision, later } = picked
    if (this.#task.beforeCall) await this.#task.beforeCall(picked)
    const result = await attemptTask(this.#task, picked, id)
    const { error, score } = result.attempt
    if (error instanceof HttpError && error.retry_after_ms) cooldowns.begin(delegate_id, error.retry_after_ms)
    // A plan expects its early steps to get some tasks wrong.
    const hasFailed = error ? result.ambiguity !== 'refused' : score === 0
    if (!decision && hasFailed && !(later && result.work)) decider.demote(this.#query, delegate_id)
    if (result.ambiguity === 'timed_out' && (await this.#hadEnoughTime(delegate_id))) result.ambiguity = undefined
    // A decision that timed out may still be in the log, and must not make a first try look like its fallback.
    const attempt = this.#followsFailure(delegate_id) ? this.#results.length + 1 : decision ? undefined : 1
    const revealed = id === this.#query.task_id ? result.work?.parent_task_id : undefined
    Object.assign(result.observation, { parent_task_id: revealed ?? parent_task_id, attempt })
    this.#results.push(result)
    this.#reports.add(result)
    return result
  }

  /** Whether another delegate has failed the task, and was not just down. */
  #followsFailure(delegate: string): boolean {
    return this.#results.some(
      ({ attempt: { delegate_id, error }, work }) =>
        delegate_id !== delegate && (work || (error && !isOutage(errorReportOf(error)))),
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
    const hasOutput = bestOutput(this.#results) !== undefined
    const hasOthers =
      this.#query.strategy === 'cascade' || task.prefer === delegate_id || decision?.fallbacks.length !== 0
    // An earlier output that was not accepted is a fallback too.
    const hasFallback = hasOutput || (this.#mayGoOn && hasOthers)
    if (ambiguity === 'aborted') return { notices: [], next: 'stop' }
    if (ambiguity === 'ungradable') return { notices: [], next: hasFallback ? 'fall_back' : 'stop' }
    if (ambiguity === 'refused') {
      const isSuspect = (): boolean => task.secondOpinion !== false && breaker.wantsSecondOpinion(task, delegate_id)
      if (hasOutput || (isSuspect() && hasFallback)) return FALL_BACK
      for (const { attempt, ambiguity } of this.#results.slice(0, -1)) {
        if (ambiguity === 'refused') breaker.upholdRefusal(task, attempt.delegate_id)
      }
      return { notices: [], next: 'stop' }
    }
    const wantsRetry = task.retry !== false || !!task.agreement?.contract.failure_handling
    const mayRetry = wantsRetry && !this.#isLastAttempt && this.#mayWait(cooldowns.msLeft(delegate_id, task.skill))
    return recover(error, task.agreement?.contract, {
      retries: mayRetry ? retries : Number.POSITIVE_INFINITY,
      fallbacks: Number(hasFallback),
    })
  }

  #notify(notices: Recovery['notices'], error: LdpError): Promise<Attempt['notices']> {
    const task = this.#task
    return notify(notices, error, task.hooks, (deliver) => awaitCaller(task, 'a hook', deliver))
  }

  /** For every output that may be used, whether or not it is accepted. */
  async #takeOutput({ attempt }: AttemptResult): Promise<void> {
    const { breaker } = this.#routing
    const task = this.#task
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
  }

  async #deliver({ attempt, work }: AttemptResult, accepted: boolean): Promise<Routed> {
    const { task_id, contract_id } = this.#query
    const { delegate_id, report: after } = attempt
    const report = after && (await reportOf([...(this.#task.before as Report).checks, ...after.checks]))
    return extended(work as Work, {
      task_id,
      delegate_id,
      contract_id,
      report,
      accepted,
      attempts: this.#attempts,
    })
  }
}
