import type { Filters, Placing } from '../protocol/rankings.ts'
import type { Leaderboard, RankContext, Ranker, Ranking, Scope } from '../ranking/rule.ts'
import { ownerOf } from '../state/parties/parties.ts'
import type { Party } from '../state/rows.ts'
import type { State } from '../state/state.ts'
import { scopeOf, stillVisible } from './access/access.ts'
import { inSlices } from './scheduling/slices.ts'

const NO_SKILL = { delegates: [], total: 0, notes: ['No delegate had this skill yet.'] }
const CLOSED_SINCE = 'Delegates that are no longer open to your trust domain are left out.'

/** A state, present or past, with its rankings. `warm` comes before any question, so that none stalls the server. */
export class RankedState<R extends Ranker = Ranker> {
  readonly state: State
  readonly ranker: R
  /** Its trust domains decide who is shown what, of the past too. */
  readonly #present: State
  readonly #warming = new Map<string, Promise<void>>()

  constructor(state: State, ranker: R, present = state) {
    this.state = state
    this.ranker = ranker
    this.#present = present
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
    const ranking = this.#ask(filters, context, (scope, asked) => this.ranker.rank(scope, asked))
    return ranking ?? { ...NO_SKILL, valid_until: context.time }
  }

  /** One delegate's figures, if it is ranked. */
  placing(skill: string, id: string, { time, asker }: Pick<RankContext, 'time' | 'asker'>): Placing | undefined {
    return this.rank({ skill, delegates: [id] }, { time, asker, offset: 0, limit: 1 }).delegates[0]
  }

  search(filters: Filters, context: RankContext, isFound?: (id: string) => boolean): Leaderboard {
    const found = this.#ask(filters, context, (scope, asked) => this.ranker.search(scope, asked, isFound))
    return found ?? { ...NO_SKILL, matches: 0 }
  }

  #ask<T extends { notes: string[] }>(
    filters: Filters,
    context: RankContext,
    ask: (scope: Scope, context: RankContext) => T,
  ): T | undefined {
    const scope = scopeOf(context.asker, filters)
    if (!this.state.skills.get(filters.skill)) return undefined
    // Before the paging, or the total would still tell whether a hidden delegate passes a filter.
    const delegates = stillVisible(this.state, this.#present, context.asker, filters)
    const answer = ask(delegates ? { ...scope, delegates } : scope, { ...context, asker: this.#asItWas(context.asker) })
    return delegates ? { ...answer, notes: [...answer.notes, CLOSED_SINCE] } : answer
  }

  /** With the owner that it had, and the domain that it has. */
  #asItWas(asker: Party): Party {
    const was = this.state.parties.get(asker.id) ?? asker
    return was.trust_domain === asker.trust_domain ? was : { ...was, trust_domain: asker.trust_domain }
  }
}
