// A replay of the log, which answers by the rule that was in force at the size that it has reached.
import type { Entry } from '../protocol/stored/entries.ts'
import type { LoggedPolicy } from '../protocol/stored/policy.ts'
import type { State } from '../state/state.ts'
import { fold } from './fold.ts'
import { IncrementalRanker } from './incremental/ranker.ts'
import type { Ranker, Summary, SummaryRequest } from './rule.ts'
import { summariseObservations } from './rule2/scores/summary.ts'

type Rule1 = typeof import('./rule1/index.ts')

/** An empty state has no rule yet. */
export const isUnderRule1 = (state: State): boolean => state.size > 0 && state.settings.policy.rule === 1

export class RuleInForce {
  readonly state: State
  #rule1: Rule1 | undefined
  #ranker: Ranker | undefined

  constructor(state: State) {
    this.state = state
  }

  /** Call it first, with the policy of the state or of the genesis. The rule never goes down, so once is enough. */
  async load({ rule }: LoggedPolicy): Promise<void> {
    if (rule === 1) this.#rule1 = await import('./rule1/index.ts')
  }

  /** It is another one after the rule has changed. */
  get ranker(): Ranker {
    const sealed = this.#sealedFor(this.state)
    this.#ranker ??= sealed ? new sealed.Rule1Ranker(this.state) : new IncrementalRanker(this.state)
    return this.#ranker
  }

  /** `state` is this one, or a draft of it with an earlier policy. */
  summarise(state: State, request: SummaryRequest): Summary {
    return (this.#sealedFor(state)?.summarise ?? summariseObservations)(state, request)
  }

  /** Applies the next entry. The current rule's projection is kept from the start, since that rule reads the whole log. */
  fold(entry: Entry): void {
    const { state } = this
    const sealed = this.#sealedFor(state)
    sealed?.project(state, entry)
    fold(state, entry)
    if (!sealed || isUnderRule1(state)) return
    this.dropSealed()
    this.#ranker = undefined
  }

  /** Frees what only rule 1 reads. */
  dropSealed(): void {
    this.#rule1?.dropProjection(this.state)
  }

  #sealedFor(state: State): Rule1 | undefined {
    return this.#rule1 && isUnderRule1(state) ? this.#rule1 : undefined
  }
}
