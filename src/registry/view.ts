import type { Filters, Placing } from '../protocol/rankings.ts'
import type { Leaderboard, RankContext, Ranker, Ranking } from '../ranking/rule.ts'
import { ownerOf, type Party } from '../state/parties.ts'
import type { State } from '../state/state.ts'
import { scopeOf } from './access.ts'
import { inSlices } from './ledger/slices.ts'

const NO_SKILL = { delegates: [], total: 0, notes: ['No delegate had this skill yet.'] }

/** A state, present or past, with its rankings. `warm` comes before any question, so that none stalls the server. */
export class View<R extends Ranker = Ranker> {
  readonly state: State
  readonly ranker: R
  readonly #warming = new Map<string, Promise<void>>()

  constructor(state: State, ranker: R) {
    this.state = state
    this.ranker = ranker
  }

  /** Does the long work that a ranking would begin with, a slice at a time. Undefined when there is none. */
  warm(skill: string, time: number, asker: Party): Promise<void> | undefined {
    const party = this.#asItWas(asker)
    // Each owner has a view of its own.
    const key = `${skill}\n${ownerOf(this.state, party)}`
    let warming = this.#warming.get(key)
    const slices = !warming && this.ranker.prepare(skill, time, party)
    if (slices) {
      warming = inSlices(slices).finally(() => this.#warming.delete(key))
      this.#warming.set(key, warming)
    }
    return warming
  }

  rank(filters: Filters, context: RankContext): Ranking {
    const scope = scopeOf(context.asker, filters)
    if (!this.state.skills.get(filters.skill)) return { ...NO_SKILL, valid_until: context.time }
    return this.ranker.rank(scope, { ...context, asker: this.#asItWas(context.asker) })
  }

  /** One delegate's figures, if it is ranked. */
  placing(skill: string, id: string, { time, asker }: Pick<RankContext, 'time' | 'asker'>): Placing | undefined {
    return this.rank({ skill, delegates: [id] }, { time, asker, offset: 0, limit: 1 }).delegates[0]
  }

  search(filters: Filters, context: RankContext, isFound?: (id: string) => boolean): Leaderboard {
    const scope = scopeOf(context.asker, filters)
    if (!this.state.skills.get(filters.skill)) return { ...NO_SKILL, matches: 0 }
    return this.ranker.search(scope, { ...context, asker: this.#asItWas(context.asker) }, isFound)
  }

  #asItWas(asker: Party): Party {
    return this.state.parties.get(asker.id) ?? asker
  }
}
