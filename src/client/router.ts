// The routing loop: check, decide, call, check again, report and recover.
import { LRUCache } from 'lru-cache'
import { notify, recover } from '../contracts/recovery.ts'
import { ContractViolation, enforce, type Report, reportOf } from '../contracts/report.ts'
import { termsOf } from '../contracts/terms.ts'
import { fail, LdpError, quote } from '../protocol/errors.ts'
import { isOutage } from '../protocol/outages.ts'
import { parse } from '../protocol/parse.ts'
import type { DecisionQuery } from '../protocol/rankings.ts'
import type { Decision } from '../protocol/routes/routing.ts'
import { Id } from '../protocol/values.ts'
import { type Agreement, attemptTask, type Job } from './attempt.ts'
import type { Client } from './client.ts'
import { loadContracts, readContract } from './contracts.ts'
import { LdpCaller, type LdpCallerOptions } from './ldp.ts'
import { Outbox, type OutboxOptions } from './outbox.ts'
import { errorReportOf } from './reporting.ts'
import {
  type Assignment,
  type Attempt,
  type Handling,
  type Routed,
  type RoutedTask,
  TaskFailed,
  type Work,
} from './task.ts'

/** The handling here is the default for every task. */
export interface RouterOptions extends Handling {
  /** By default it calls in the name and trust domain that the registry knows it by. */
  ldp?: LdpCallerOptions
  outbox?: OutboxOptions
}

const DEFAULT_ATTEMPTS = 5
const CLOSE_MS = 10_000

const retryId = (taskId: string, attempt: number): string => `${[...taskId].slice(0, 120).join('')}#attempt-${attempt}`

/** The `attempt` of a call to `delegate`: its number, once another delegate has failed the task and was not just down. */
function attemptNumber(before: Attempt[], delegate: string): number | undefined {
  const failed = ({ delegate_id, error }: Attempt): boolean =>
    delegate_id !== delegate && error !== undefined && !isOutage(errorReportOf(error))
  return before.some(failed) ? before.length + 1 : undefined
}

export class Router {
  readonly #client: Client
  readonly #options: RouterOptions
  readonly #outbox: Outbox
  readonly #agreements = new LRUCache<string, Promise<Agreement>>({ max: 256 })
  #ldp: Promise<LdpCaller> | undefined

  constructor(client: Client, options: RouterOptions = {}) {
    this.#client = client
    this.#options = options
    this.#outbox = new Outbox(client, options.outbox)
  }

  /** Gets a task done. Once a delegate has been called, a failure is a `TaskFailed`. */
  async route<I, O = unknown>(task: RoutedTask<I, O>): Promise<Routed<O>> {
    const defaults = this.#options
    const {
      call = defaults.call,
      score = defaults.score,
      timeoutMs = defaults.timeoutMs,
      maxAttempts = defaults.maxAttempts,
      hooks,
      input,
      contract,
      signal,
      parent_task_id,
      ...query
    } = task as RoutedTask
    // Refused now, and not in a report that nothing waits for.
    if (parent_task_id !== undefined) parse(Id, parent_task_id, 'parent_task_id')
    const agreement = await this.#agree(contract, query.contract_id)
    const job: Job = {
      call: call ?? (await this.#overLdp()),
      hooks: { ...defaults.hooks, ...hooks },
      skill: query.skill,
      score,
      timeoutMs,
      maxAttempts,
      input,
      signal,
      agreement,
    }
    // Before deciding, so that a task which cannot start reserves no exposure.
    if (agreement) job.before = await checkStart(agreement, job)
    const asked = { ...query, task_id: query.task_id ?? crypto.randomUUID(), contract_id: agreement?.id }
    return (await this.#run(job, asked, parent_task_id)) as Routed<O>
  }

  /** Resolves when every report so far has been logged or given up. */
  flush(): Promise<void> {
    return this.#outbox.flush()
  }

  /** Sends the waiting reports, for at most `timeoutMs`, and ends the LDP sessions. `lost` reports were never logged. */
  async close(timeoutMs = CLOSE_MS): Promise<{ lost: number }> {
    const sessions = this.#ldp?.then(
      (ldp) => ldp.close(),
      () => undefined,
    )
    const [lost] = await Promise.all([this.#outbox.close(timeoutMs), sessions])
    return { lost }
  }

  async #run(job: Job, query: DecisionQuery & { task_id: string }, parent?: string): Promise<Routed> {
    const { task_id, contract_id } = query
    const { signal, maxAttempts = DEFAULT_ATTEMPTS } = job
    const attempts: Attempt[] = []
    let decision: Decision = await this.#client.decide(query, { signal })
    for (let retries = 0; ; ) {
      const id = retries === 0 ? task_id : retryId(task_id, attempts.length + 1)
      const { attempt, work, observation } = await attemptTask(job, decision, id)
      const { error, delegate_id } = attempt
      const place = { parent_task_id: retries === 0 ? parent : task_id, attempt: attemptNumber(attempts, delegate_id) }
      if (observation) this.#outbox.add({ ...observation, ...place })
      attempts.push(attempt)
      if (!error) {
        const report = attempt.report && (await reportOf([...(job.before as Report).checks, ...attempt.report.checks]))
        if (attempt.report?.violations.length) attempt.notices = await noticesOfKept(attempt.report, job)
        return { ...(work as Work), task_id, delegate_id, contract_id, report, attempts }
      }

      const isLast = attempts.length >= maxAttempts
      const { notices, next } = recover(error, job.agreement?.contract, {
        retries: isLast ? Number.POSITIVE_INFINITY : retries,
        fallbacks: isLast ? 0 : decision.fallbacks.length,
      })
      attempt.notices = await notify(notices, error, job.hooks)
      if (next === 'stop' || signal?.aborted) throw new TaskFailed(task_id, attempts, error)
      retries = next === 'retry' ? retries + 1 : 0
      if (next === 'retry') continue
      // A fallback is a decision of its own, which must fit what is left of the exposure.
      const exclude = [...new Set([...(query.exclude ?? []), ...attempts.map((one) => one.delegate_id)])]
      decision = await this.#client.decide({ ...query, exclude }, { signal }).catch((cause) => {
        throw new TaskFailed(task_id, attempts, error, cause)
      })
    }
  }

  /** Tasks that start together share one request, and a failed request is not remembered. */
  #agree(document: object | undefined, id: string | undefined): Promise<Agreement> | undefined {
    if (document && id !== undefined) fail('INVALID_REQUEST', 'give contract or contract_id, not both')
    if (!document && id === undefined) return undefined
    // By its text, so that an object which is changed between tasks is another contract.
    const key = JSON.stringify(document ?? id)
    let agreement = this.#agreements.get(key)
    if (!agreement) {
      agreement = document ? register(this.#client, document) : lookUp(this.#client, id as string)
      this.#agreements.set(key, agreement)
      agreement.catch(() => this.#agreements.delete(key))
    }
    return agreement
  }

  async #overLdp(): Promise<Job['call']> {
    this.#ldp ??= this.#client.whoami().then(
      ({ id, trust_domain }) => new LdpCaller({ id, trustDomain: trust_domain, ...this.#options.ldp }),
      (error) => {
        this.#ldp = undefined
        throw error
      },
    )
    const ldp = await this.#ldp
    return async ({ endpoint, ...task }: Assignment): Promise<Work> => {
      if (endpoint === null) {
        const message = `the card of ${quote(task.delegate_id)} has no endpoint: add one, or give the router a call function`
        throw new LdpError({ code: 'NO_ENDPOINT', category: 'identity', message })
      }
      // The attempt's signal keeps the time.
      const { output, provenance } = await ldp.submit(endpoint, { ...task, timeoutMs: Number.POSITIVE_INFINITY })
      return { output, provenance }
    }
  }
}

async function register(client: Client, document: object): Promise<Agreement> {
  const contract = await readContract(document)
  return { id: (await client.registerContract(contract)).id, contract, terms: termsOf(contract) }
}

async function lookUp(client: Client, id: string): Promise<Agreement> {
  const found = await client.getContract({ id })
  const contract = await readContract(
    found.contract ?? fail('NOT_FOUND', `the contract ${quote(id)} has been erased: give it as contract instead`),
  )
  return { id: found.id, contract, terms: termsOf(contract) }
}

async function checkStart({ contract, terms }: Agreement, { input, hooks }: Job): Promise<Report> {
  // The registry holds a decision to the contract's parties.
  const start = { input, now: Date.now(), delegator: terms.delegator, delegatee: terms.delegatee }
  const report = await (await loadContracts()).checkBefore(contract, start, hooks)
  enforce(contract, report)
  return report
}

/** A contract that fails open keeps the output, and may still ask for a log or an alert. */
function noticesOfKept(report: Report, { agreement, hooks }: Job): Promise<Attempt['notices']> {
  const error = new ContractViolation(report)
  return notify(recover(error, agreement?.contract, { retries: 0, fallbacks: 0 }).notices, error, hooks)
}

export const createRouter = (client: Client, options?: RouterOptions): Router => new Router(client, options)
