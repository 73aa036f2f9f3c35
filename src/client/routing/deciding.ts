// Asks the registry for a decision, and goes by the last one while the registry is down.
import { LRUCache } from 'lru-cache'
import { canonicalJson } from '../../protocol/parse.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { Decision } from '../../protocol/routes/routing.ts'
import { type Client, isRegistryDown } from '../client.ts'
import { awaitRegistry, type PreparedTask } from './prepared-task.ts'

type Target = Decision['targets'][number]

export interface Picked extends Target {
  /** Absent if it came from the last known order. */
  decision?: Decision
  /** In a cascade, the steps of the plan that follow it. */
  later?: Target[]
}

interface Order {
  targets: Target[]
  until: number
}

/** This bounds how long a suspension or a revocation can go unnoticed. */
const ORDER_TTL_MS = 300_000
/** How long to wait for the registry when the task could use the last known order instead. */
const OPTIONAL_DECISION_MS = 5000
const TRIALS = ['explore', 'check', 'retry']

/** An order holds only for the filters and the contract that it was decided under. */
const keyOf = ({ task_id: _task, exclude: _exclude, damage: _damage, ...filters }: DecisionQuery): string =>
  canonicalJson(filters)

export class Decider {
  readonly #client: Client
  readonly #orders = new LRUCache<string, Order>({ max: 1000 })
  /** Until this time, a task that has a known order does not wait for the registry. */
  #downUntil = 0

  constructor(client: Client) {
    this.#client = client
  }

  /** `isFirst` says that no delegate has had the task yet. */
  async decide(task: PreparedTask, query: DecisionQuery, isFirst: boolean): Promise<Picked> {
    const key = keyOf(query)
    const started = Date.now()
    const known = this.#known(task, key, query)
    if (known && started < this.#downUntil) return known
    try {
      const ask = (signal: AbortSignal): Promise<Decision> => this.#client.decide(query, { signal })
      const decision = await awaitRegistry(task, ask, known && OPTIONAL_DECISION_MS)
      const [pick, ...fallbacks] = decision.targets as [Target, ...Target[]]
      const [isTrial, isPlan] = [TRIALS.includes(decision.basis), query.strategy === 'cascade']
      // An exploratory pick goes last, or it would get every task for as long as this order is used.
      const targets = isTrial ? [...fallbacks, pick] : [pick, ...fallbacks]
      if (isFirst && !(isTrial && isPlan && known)) this.#orders.set(key, { targets, until: started + ORDER_TTL_MS })
      this.#downUntil = 0
      return { ...pick, decision, later: isPlan ? fallbacks : undefined }
    } catch (error) {
      if (task.signal?.aborted) throw error
      const isDown = isRegistryDown(error)
      // A refusal is an answer, and replaces the order that the registry gave before.
      if (!isDown && !query.exclude?.length) this.#orders.delete(key)
      const next = isDown && this.#known(task, key, query)
      if (!next) throw error
      // Backing off for twice the wait means that tasks spend at most a third of their time on a dead registry.
      this.#downUntil = Date.now() + 2 * (Date.now() - started)
      return next
    }
  }

  /** Moves a delegate that failed to the end of the order, since the registry cannot be told while it is down. */
  demote(query: DecisionQuery, delegate: string): void {
    const isIt = ({ delegate_id }: Target): number => Number(delegate_id === delegate)
    this.#orders.get(keyOf(query))?.targets.sort((a, b) => isIt(a) - isIt(b))
  }

  #known({ requireReceipt, agreement }: PreparedTask, key: string, query: DecisionQuery): Picked | undefined {
    // Only the registry can reserve exposure.
    if (requireReceipt || agreement?.terms.max_ete) return undefined
    const order = this.#orders.get(key)
    if (!order || order.until <= Date.now()) return undefined
    const [pick, ...rest] = order.targets.filter(({ delegate_id }) => !query.exclude?.includes(delegate_id))
    return pick && { ...pick, later: query.strategy === 'cascade' ? rest : undefined }
  }
}
