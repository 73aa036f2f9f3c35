import type { Filters, Placing } from '../protocol/rankings.ts'
import { goodEnough } from '../ranking/index/order.ts'
import type { Candidate, Leaderboard, RankContext, Ranker, Ranking, Scope } from '../ranking/rule.ts'
import { ownerOf } from '../state/parties/parties.ts'
import type { Party } from '../state/rows.ts'
import type { State } from '../state/state.ts'
import { scopeOf, stillVisible } from './access/access.ts'
import { inSlices } from './scheduling/slices.ts'

const NO_SKILL = { delegates: [], total: 0, notes: ['No delegate had this skill yet.'] }
const CLOSED_SINCE = 'Delegates that are no longer open to your trust domain are left out.'

/** A state, present or past, with its ranker. A cold one would stall the server, so get it from past/as-of.ts. */
export class RankedState<R extends Ranker = Ranker> {
  readonly state: State
  readonly ranker: R
  /** Today's trust domains decide what a caller may see, even of a past state. */
  readonly #present: State
  readonly #warming = new Map<string, Promise<unknown>>()

  constructor(state: State, ranker: R, present = state) {
    this.state = state
    this.ranker = ranker
    this.#present = present
  }

  /** Does in slices the long work that a ranking would begin with. Returns undefined if there is none. */
  warm(skill: string, time: number, asker: Party): Promise<unknown> | undefined {
    const party = this.#asItWas(asker)
    // Askers with one owner get the same ranking, so they can wait for the same work.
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

  /** The figures of all that pass the filters, in order. */
  candidates(filters: Filters, { time, asker }: Pick<RankContext, 'time' | 'asker'>): Candidate[] {
    const all = { time, asker, offset: 0, limit: Number.POSITIVE_INFINITY }
    const found = this.#ask(filters, all, (scope, asked) => ({
      rows: this.ranker.candidates?.(scope, asked) ?? this.ranker.search(scope, asked).delegates,
      notes: [],
    }))
    return found?.rows ?? []
  }

  /** The least trust at which a strategy looks at prices, if any that passes the filters has a trust score. */
  goodEnough(filters: Filters, { time, asker }: Pick<RankContext, 'time' | 'asker'>): number | null {
    const [best] = this.search({ ...filters, strategy: 'quality' }, { time, asker, offset: 0, limit: 1 }).delegates
    return best?.quality ? goodEnough(best.quality.low, filters, this.state.settings.policy) : null
  }

  #ask<T extends { notes: string[] }>(
    filters: Filters,
    context: RankContext,
    ask: (scope: Scope, context: RankContext) => T,
  ): T | undefined {
    const scope = scopeOf(context.asker, filters)
    if (!this.state.skills.get(filters.skill)) return undefined
    // Hidden delegates are removed before paging, or the total would tell whether one of them passes a filter.
    const delegates = stillVisible(this.state, this.#present, context.asker, filters)
    const answer = ask(delegates ? { ...scope, delegates } : scope, { ...context, asker: this.#asItWas(context.asker) })
    return delegates ? { ...answer, notes: [...answer.notes, CLOSED_SINCE] } : answer
  }

  /** The asker, with the owner that it had in this state and the trust domain that it has today. */
  #asItWas(asker: Party): Party {
    const was = this.state.parties.get(asker.id) ?? asker
    return was.trust_domain === asker.trust_domain ? was : { ...was, trust_domain: asker.trust_domain }
  }
}
