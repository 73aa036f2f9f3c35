// Reads the entries for one task's trace. Each purpose has its own budget, so that one party's volume cannot crowd out
// another's entries.

import { reportersOf } from '../../../ranking/reporters.ts'
import {
  isDecision,
  isReport,
  type Logged,
  type LoggedDecision,
  type LoggedReport,
  taskIdOf,
} from '../../../state/observations/logged.ts'
import { isVoid, requireParty } from '../../../state/parties/parties.ts'
import { mayKnowReporter } from '../../access/access.ts'
import { readEntries } from '../../archive/entries.ts'
import type { Registry } from '../../registry.ts'
import { storedIndexKeys } from '../../search/index-keys.ts'
import { scanTask } from '../../search/task-index.ts'

/** Why entries are read: they are the task's own, they follow from it, or they tell who its callers are. */
type Purpose = 'own' | 'followed' | 'calls'

const BUDGET = 20_000
/** With more entries than this under one task id, looking up each possible caller is quicker than reading them all. */
const CROWDED = 1000

export class TaskReader {
  truncated = false
  readonly #registry: Registry
  readonly #size: number
  readonly #left: Record<Purpose, number> = { own: BUDGET, followed: BUDGET, calls: BUDGET }
  /** Everyone's entries by task, or nothing where the task is crowded. */
  readonly #uncrowded = new Map<string, Logged[] | undefined>()

  constructor(registry: Registry) {
    this.#registry = registry
    this.#size = registry.state.size
  }

  /** The entries that may name the task, by `reporter` or else by anyone. Oldest first. */
  async naming(task: string, reporter: string | undefined, purpose: Purpose): Promise<Logged[]> {
    const { store, state } = this.#registry
    const indexes = await scanTask(store, state, task, { reporter, limit: this.#left[purpose] + 1 })
    return (await this.#read(indexes, purpose)).filter(({ entry }) => reporter === undefined || entry.by === reporter)
  }

  /** Other parties' reports and decisions of the task on `delegate`, oldest first. */
  async callsTo(task: string, delegate: string): Promise<(LoggedReport | LoggedDecision)[]> {
    const { store, state } = this.#registry
    if (!this.#uncrowded.has(task)) {
      const indexes = await scanTask(store, state, task, { limit: CROWDED + 1 })
      this.#uncrowded.set(task, indexes.length > CROWDED ? undefined : await this.#read(indexes, 'calls'))
    }
    const found = this.#uncrowded.get(task) ?? (await this.#lookUpCalls(task, delegate))
    return found.filter((logged): logged is LoggedReport | LoggedDecision => {
      if (!isReport(logged) && !isDecision(logged)) return false
      return taskIdOf(logged) === task && logged.entry.delegate_id === delegate && logged.entry.by !== delegate
    })
  }

  /**
   * Who first put on record that it had called `delegate` for the task. Nobody, if parties of two trust domains did: the
   * delegate's reports do not say whose task they are of.
   */
  async firstCaller(task: string, delegate: string): Promise<string | undefined> {
    const { state } = this.#registry
    const callers = (await this.callsTo(task, delegate)).flatMap(({ index, entry }) => {
      const caller = requireParty(state, entry.by)
      return entry.kind === 'decision' || !isVoid(caller, entry.at, index) ? caller : []
    })
    const [first] = callers
    return first && callers.every((caller) => mayKnowReporter(first, caller)) ? first.id : undefined
  }

  async #lookUpCalls(task_id: string, delegate_id: string): Promise<Logged[]> {
    const { store, state } = this.#registry
    const keys = new Set<number>()
    for (const scheme of storedIndexKeys(state)) {
      for (const { id, role } of state.parties.values) {
        if (role === 'router' || role === 'admin') keys.add(scheme.pick(id, task_id, delegate_id))
      }
      for (const skill of state.skills.keys) {
        for (const reporter of reportersOf(state, skill, delegate_id)) {
          keys.add(scheme.report(reporter, { task_id, delegate_id, skill }))
        }
      }
    }
    const postings = await store.lookUp([...keys])
    return this.#read(
      postings.map(([, index]) => index),
      'calls',
    )
  }

  async #read(indexes: number[], purpose: Purpose): Promise<Logged[]> {
    this.truncated ||= indexes.length > this.#left[purpose]
    const logged = [...new Set(indexes)].filter((index) => index < this.#size).sort((a, b) => a - b)
    const kept = logged.slice(0, this.#left[purpose])
    this.#left[purpose] -= kept.length
    return readEntries(this.#registry.store, kept)
  }
}
