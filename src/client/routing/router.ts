// The routing loop: check, decide, call, check again, report and recover.
import { enforce, type Report } from '../../contracts/checks/findings.ts'
import { fail, LdpError, quote } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { Id } from '../../protocol/values.ts'
import type { Client } from '../client.ts'
import { loadContracts } from '../contracts.ts'
import { LdpCaller, type LdpCallerOptions } from '../ldp/caller.ts'
import { shared } from '../waiting.ts'
import { type Agreement, Agreements } from './agreements.ts'
import { Doubts } from './circuit-breaker.ts'
import { RetryAfters } from './cooldowns.ts'
import { Decider } from './deciding.ts'
import { Outbox, type OutboxOptions } from './outbox.ts'
import { forCaller, forRegistry, type Job, limitOf } from './prepared-task.ts'
import type { Assignment, Handling, Routed, RoutedTask, Work } from './task.ts'
import { type Routing, TaskRun } from './task-run.ts'

/** The handling here is the default for every task. */
export interface RouterOptions extends Handling {
  /** By default it calls in the name and trust domain that the registry knows it by. */
  ldp?: LdpCallerOptions
  outbox?: OutboxOptions
}

const CLOSE_MS = 10_000

type Memory = Pick<Routing, 'decider' | 'doubts' | 'rests'> & { agreements: Agreements }

/** What routers learn stays with their client, so that one which is made for a single task knows it too. */
const memories = new WeakMap<Client, Memory>()

function memoryOf(client: Client): Memory {
  const memory = memories.get(client) ?? {
    decider: new Decider(client),
    doubts: new Doubts(),
    rests: new RetryAfters(),
    agreements: new Agreements(client),
  }
  memories.set(client, memory)
  return memory
}

export class Router {
  readonly #options: RouterOptions
  readonly #routing: Routing & Memory
  readonly #ldpCall: (signal: AbortSignal) => Promise<Job['call']>
  #ldp: LdpCaller | undefined

  constructor(client: Client, options: RouterOptions = {}) {
    this.#options = options
    const outbox = new Outbox(client, options.outbox)
    this.#routing = { ...memoryOf(client), client, outbox, usualLimitMs: limitOf(options) }
    this.#ldpCall = shared(async (signal) => {
      const { id, trust_domain } = await client.whoami({}, { signal })
      this.#ldp = new LdpCaller({ id, trustDomain: trust_domain, ...options.ldp })
      return over(this.#ldp)
    })
  }

  /** Gets a task done. Once a delegate has been called, a failure is a `TaskFailed`. */
  async route<I, O = unknown>(task: RoutedTask<I, O>): Promise<Routed<O>> {
    const defaults = this.#options
    const {
      call = defaults.call,
      score = defaults.score,
      timeoutMs = defaults.timeoutMs,
      maxAttempts = defaults.maxAttempts,
      requireReceipt = defaults.requireReceipt,
      hooks,
      input,
      contract,
      signal,
      parent_task_id,
      ...query
    } = task as RoutedTask
    // Refused now, and not in a report that nothing waits for.
    if (parent_task_id !== undefined) parse(Id, parent_task_id, 'parent_task_id')
    if (contract && query.contract_id !== undefined) fail('INVALID_REQUEST', 'give contract or contract_id, not both')
    const limits = { timeoutMs, signal }
    const agreement = await this.#agree(contract ?? query.contract_id, limits)
    const job: Job = {
      ...limits,
      call: call ?? (await forRegistry(limits, this.#ldpCall)),
      hooks: { ...defaults.hooks, ...hooks },
      skill: query.skill,
      score,
      maxAttempts,
      requireReceipt,
      input,
      agreement,
    }
    // Before deciding, so that a task which cannot start reserves no exposure.
    if (agreement) job.before = await checkStart(agreement, job)
    const asked = { ...query, task_id: query.task_id ?? crypto.randomUUID(), contract_id: agreement?.id }
    return (await new TaskRun(this.#routing, job, asked).run(parent_task_id)) as Routed<O>
  }

  /** Resolves when every report so far has been logged or given up. */
  flush(): Promise<void> {
    return this.#routing.outbox.flush()
  }

  /** Sends the waiting reports, for at most `timeoutMs`, and ends the LDP sessions. `lost` reports were never logged. */
  async close(timeoutMs = CLOSE_MS): Promise<{ lost: number }> {
    const [lost] = await Promise.all([this.#routing.outbox.close(timeoutMs), this.#ldp?.close()])
    return { lost }
  }

  async #agree(
    named: object | string | undefined,
    limits: Pick<Job, 'timeoutMs' | 'signal'>,
  ): Promise<Job['agreement']> {
    if (named === undefined) return undefined
    // Loading the libraries takes none of the task's time limit.
    await loadContracts()
    return forRegistry(limits, (signal) => this.#routing.agreements.get(named, signal))
  }
}

const over =
  (ldp: LdpCaller) =>
  async ({ endpoint, ...task }: Assignment): Promise<Work> => {
    if (endpoint === null) {
      const message = `the card of ${quote(task.delegate_id)} has no endpoint: add one, or give the router a call function`
      throw new LdpError({ code: 'NO_ENDPOINT', category: 'identity', message })
    }
    // The attempt's signal keeps the time.
    const { output, provenance } = await ldp.submit(endpoint, { ...task, timeoutMs: Number.POSITIVE_INFINITY })
    return { output, provenance }
  }

async function checkStart({ contract, terms }: Agreement, job: Job): Promise<Report> {
  const { checkBefore } = await loadContracts()
  // The registry holds a decision to the contract's parties.
  const start = { input: job.input, now: Date.now(), delegator: terms.delegator, delegatee: terms.delegatee }
  const report = await forCaller(job, 'a hook', () => checkBefore(contract, start, job.hooks))
  enforce(contract, report)
  return report
}

export const createRouter = (client: Client, options?: RouterOptions): Router => new Router(client, options)
