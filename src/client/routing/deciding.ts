// Asks the registry for a decision, and goes by the last one while the registry is down.
import { LRUCache } from 'lru-cache'
import { canonicalJson } from '../../protocol/parse.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { Decision } from '../../protocol/routes/routing.ts'
import { type Client, isRegistryDown } from '../client.ts'
import { DecisionBatcher } from './decision-batcher.ts'
import { type PreparedTask, registryTimeout } from './prepared-task.ts'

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
const LONG_WAIT_MS = 1000
const TRIALS = ['explore', 'check', 'retry']

/** An order holds only for the filters and the contract that it was decided under. */
const keyOf = ({ task_id: _task, exclude: _exclude, damage: _damage, ...filters }: DecisionQuery): string =>
  canonicalJson(filters)

export class Decider {
  readonly #batcher: DecisionBatcher
  readonly #orders = new LRUCache<string, Order>({ max: 1000 })
  /** Until this time, a task that has a known order does not wait for the registry. */
  #downUntil = 0
  /** Whether the last request failed only after a long wait. */
  #isSilent = false

  constructor(client: Client) {
    this.#batcher = new DecisionBatcher(client)
  }

  /** `isFirst` says that no delegate has had the task yet. `only` narrows the candidates to one. */
  async decide(task: PreparedTask, asked: DecisionQuery, isFirst: boolean, only?: string): Promise<Picked> {
    const query = only === undefined ? asked : { ...asked, delegates: [only] }
    const key = keyOf(query)
    const started = Date.now()
    const known = this.#known(task, key, asked, only)
    if (known && started < this.#downUntil) return known
    // One task finds out whether a silent registry is back, and the others do not wait with it.
    if (known && this.#isSilent) this.#downUntil = started + OPTIONAL_DECISION_MS
    try {
      const ms = registryTimeout(task, known && OPTIONAL_DECISION_MS)
      const decision = await this.#batcher.decide(query, ms, task.signal)
      const [pick, ...fallbacks] = decision.targets as [Target, ...Target[]]
      const [isTrial, isPlan] = [TRIALS.includes(decision.basis), query.strategy === 'cascade']
      // An exploratory pick goes last, or it would get every task for as long as this order is used.
      const targets = isTrial ? [...fallbacks, pick] : [pick, ...fallbacks]
      if (isFirst && !(isTrial && isPlan && known)) this.#orders.set(key, { targets, until: started + ORDER_TTL_MS })
      this.#downUntil = 0
      this.#isSilent = false
      return { decision, later: isPlan ? fallbacks : undefined, ...pick }
    } catch (error) {
      if (task.signal?.aborted) throw error
      const isDown = isRegistryDown(error)
      // A refusal is an answer, and replaces the order that the registry gave before.
      if (!isDown && !query.exclude?.length) this.#orders.delete(key)
      const next = isDown && this.#known(task, key, asked, only)
      if (!next) throw error
      this.#isSilent = Date.now() - started > LONG_WAIT_MS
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

  #known(task: PreparedTask, key: string, asked: DecisionQuery, only?: string): Picked | undefined {
    const { requireReceipt, agreement, standby = [] } = task
    // Only the registry can reserve exposure.
    if (requireReceipt || agreement?.terms.max_ete) return undefined
    const order = this.#recent(key) ?? (only === undefined ? undefined : this.#recent(keyOf(asked))) ?? []
    const isAllowed = ({ delegate_id: id }: Target): boolean =>
      id === (only ?? id) && id === (agreement?.terms.delegatee ?? id) && !asked.exclude?.includes(id)
    let targets = order.filter(isAllowed)
    if (targets.length === 0) {
      const listed = standby.filter((id) => asked.delegates?.includes(id) !== false)
      targets = listed.map((delegate_id) => ({ delegate_id, endpoint: null })).filter(isAllowed)
    }
    const [pick, ...rest] = targets
    return pick && { ...pick, later: asked.strategy === 'cascade' ? rest : undefined }
  }

  #recent(key: string): Target[] | undefined {
    const order = this.#orders.get(key)
    return order && order.until > Date.now() ? order.targets : undefined
  }
}
