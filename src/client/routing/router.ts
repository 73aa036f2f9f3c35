// The routing loop: check, decide, call, check again, report and recover.
import { enforce, type Report } from '../../contracts/checks/findings.ts'
import { fail } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { Id } from '../../protocol/values.ts'
import type { Client } from '../client.ts'
import { loadContracts } from '../contracts.ts'
import { acceptOf } from './acceptance.ts'
import { type Agreement, Agreements } from './agreements.ts'
import { CircuitBreaker } from './circuit-breaker.ts'
import { Cooldowns } from './cooldowns.ts'
import { Decider } from './deciding.ts'
import { DefaultCall, type ProtocolOptions } from './default-call.ts'
import { type OutboxOptions, reportOutbox } from './outbox.ts'
import { awaitCaller, awaitRegistry, type PreparedTask, timeoutOf } from './prepared-task.ts'
import type { Handling, Routed, RoutedTask } from './task.ts'
import { type Routing, TaskRun } from './task-run.ts'

/** The `Handling` options given here are the defaults for every task. */
export interface RouterOptions extends Handling, ProtocolOptions {
  outbox?: OutboxOptions
}

const CLOSE_MS = 10_000

type SharedState = Pick<Routing, 'decider' | 'breaker' | 'cooldowns'> & { agreements: Agreements }

/** Routers of one client share what they learn, so that even a router made for a single task benefits. */
const sharedStates = new WeakMap<Client, SharedState>()

function sharedStateOf(client: Client): SharedState {
  const state = sharedStates.get(client) ?? {
    decider: new Decider(client),
    breaker: new CircuitBreaker(),
    cooldowns: new Cooldowns(),
    agreements: new Agreements(client),
  }
  sharedStates.set(client, state)
  return state
}

export class Router {
  readonly #options: RouterOptions
  readonly #routing: Routing & SharedState
  readonly #defaultCall: DefaultCall

  constructor(client: Client, options: RouterOptions = {}) {
    this.#options = options
    const outbox = reportOutbox(client, options.outbox)
    this.#routing = { ...sharedStateOf(client), client, outbox, defaultTimeoutMs: timeoutOf(options) }
    this.#defaultCall = new DefaultCall(client, options)
  }

  /** Gets a task done. Once a delegate has been called, a failure is a `TaskFailed`. */
  async route<I, O = unknown>(request: RoutedTask<I, O>): Promise<Routed<O>> {
    const defaults = this.#options
    const {
      call = defaults.call,
      score = defaults.score,
      timeoutMs = defaults.timeoutMs,
      maxAttempts = defaults.maxAttempts,
      requireReceipt = defaults.requireReceipt,
      accept = defaults.accept,
      onEvent = defaults.onEvent,
      retry = defaults.retry,
      secondOpinion = defaults.secondOpinion,
      prefer,
      standby,
      hooks,
      input,
      contract,
      signal,
      parent_task_id,
      ...query
    } = request as RoutedTask
    // This is checked now, because reports are sent in the background, where the caller would miss the error.
    if (parent_task_id !== undefined) parse(Id, parent_task_id, 'parent_task_id')
    if (contract && query.contract_id !== undefined) fail('INVALID_REQUEST', 'give contract or contract_id, not both')
    const limits = { timeoutMs, signal }
    const agreement = await this.#agree(contract ?? query.contract_id, limits)
    const calling: Pick<PreparedTask, 'call' | 'beforeCall'> = call
      ? { call }
      : await this.#defaultCall.forTask(limits, onEvent)
    const task: PreparedTask = {
      timeoutMs,
      signal,
      call: calling.call,
      beforeCall: calling.beforeCall,
      hooks: { ...defaults.hooks, ...hooks },
      skill: query.skill,
      score,
      accept,
      maxAttempts,
      requireReceipt,
      retry,
      secondOpinion,
      prefer,
      standby,
      input,
      agreement,
    }
    task.accept = await acceptOf(task, query)
    // The checks come before the decision, so that a task which cannot start reserves no exposure.
    if (agreement) task.before = await checkStart(agreement, task)
    const asked = Object.assign(query, { task_id: query.task_id ?? crypto.randomUUID(), contract_id: agreement?.id })
    return (await new TaskRun(this.#routing, task, asked).run(parent_task_id)) as Routed<O>
  }

  /** Registers a contract, or fetches one by its id, so that an outage cannot stop its first task. */
  async loadContract(contract: object | string, signal?: AbortSignal): Promise<void> {
    await this.#agree(contract, { timeoutMs: this.#options.timeoutMs, signal })
  }

  /** Resolves when every report so far has been logged or given up. */
  flush(): Promise<void> {
    return this.#routing.outbox.flush()
  }

  /** As `flush`, but does not wait through an outage. Resolves with whether the registry has every report so far. */
  tryFlush(): Promise<boolean> {
    return this.#routing.outbox.tryFlush()
  }

  /** Sends the waiting reports, for at most `timeoutMs`, and ends the LDP sessions. `lost` reports were never logged. */
  async close(timeoutMs = CLOSE_MS): Promise<{ lost: number }> {
    const [lost] = await Promise.all([this.#routing.outbox.close(timeoutMs), this.#defaultCall.close()])
    return { lost }
  }

  async #agree(
    named: object | string | undefined,
    limits: Pick<PreparedTask, 'timeoutMs' | 'signal'>,
  ): Promise<PreparedTask['agreement']> {
    if (named === undefined) return undefined
    // Loading the libraries takes none of the task's time limit.
    await loadContracts()
    return awaitRegistry(limits, (signal) => this.#routing.agreements.get(named, signal))
  }
}

async function checkStart({ contract, terms }: Agreement, task: PreparedTask): Promise<Report> {
  const { checkBefore } = await loadContracts()
  // The registry checks the contract's parties when it decides, so they are taken as given here.
  const start = { input: task.input, now: Date.now(), delegator: terms.delegator, delegatee: terms.delegatee }
  const report = await awaitCaller(task, 'a hook', () => checkBefore(contract, start, task.hooks))
  enforce(contract, report)
  return report
}

export const createRouter = (client: Client, options?: RouterOptions): Router => new Router(client, options)
