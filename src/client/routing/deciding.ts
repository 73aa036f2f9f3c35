// Asks the registry for a decision, and goes by the last one while the registry is down.
import { LRUCache } from 'lru-cache'
import { canonicalJson } from '../../protocol/parse.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { Decision } from '../../protocol/routes/routing.ts'
import { type Client, isRegistryDown } from '../client.ts'
import { forRegistry, type Job } from './prepared-task.ts'

type Target = Decision['targets'][number]

/** With no decision, it comes from the last known order. */
export type Picked = Target & { decision?: Decision }

interface Order {
  targets: Target[]
  until: number
}

/** So long may a suspension or a revocation go unheeded. */
const ORDER_LIFE_MS = 300_000
/** For a decision that the task could do without. */
const PATIENCE_MS = 5000
const TRIALS = ['explore', 'check', 'retry']

/** An order holds only for the filters and the contract that it was decided under. */
const keyOf = ({ task_id: _task, exclude: _exclude, damage: _damage, ...filters }: DecisionQuery): string =>
  canonicalJson(filters)

export class Decider {
  readonly #client: Client
  readonly #orders = new LRUCache<string, Order>({ max: 1000 })
  /** Until then, a task that has an order to go by does not wait for the registry. */
  #downUntil = 0

  constructor(client: Client) {
    this.#client = client
  }

  /** `isFirst` says that no delegate has had the task yet. */
  async decide(job: Job, query: DecisionQuery, isFirst: boolean): Promise<Picked> {
    const key = keyOf(query)
    const started = Date.now()
    const known = this.#known(job, key, query)
    if (known && started < this.#downUntil) return known
    try {
      const ask = (signal: AbortSignal): Promise<Decision> => this.#client.decide(query, { signal })
      const decision = await forRegistry(job, ask, known && PATIENCE_MS)
      const [pick, ...fallbacks] = decision.targets as [Target, ...Target[]]
      // One trial must not become five minutes of them.
      const targets = TRIALS.includes(decision.basis) ? [...fallbacks, pick] : [pick, ...fallbacks]
      if (isFirst) this.#orders.set(key, { targets, until: started + ORDER_LIFE_MS })
      this.#downUntil = 0
      return { ...pick, decision }
    } catch (error) {
      if (job.signal?.aborted) throw error
      const isDown = isRegistryDown(error)
      // A registry that says no is not down, and overrules what it said before.
      if (!isDown && !query.exclude?.length) this.#orders.delete(key)
      const next = isDown && this.#known(job, key, query)
      if (!next) throw error
      // So that a run of tasks spends at most a third of its time on finding out.
      this.#downUntil = Date.now() + 2 * (Date.now() - started)
      return next
    }
  }

  /** The registry cannot hear of a failure while it is down, so the order has to. */
  demote(query: DecisionQuery, delegate: string): void {
    const isIt = ({ delegate_id }: Target): number => Number(delegate_id === delegate)
    this.#orders.get(keyOf(query))?.targets.sort((a, b) => isIt(a) - isIt(b))
  }

  #known({ requireReceipt, agreement }: Job, key: string, { exclude }: DecisionQuery): Target | undefined {
    // Only the registry can reserve exposure.
    if (requireReceipt || agreement?.terms.max_ete) return undefined
    const order = this.#orders.get(key)
    if (!order || order.until <= Date.now()) return undefined
    return order.targets.find(({ delegate_id }) => !exclude?.includes(delegate_id))
  }
}
