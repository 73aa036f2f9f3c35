import type { Filters, Placing, TrackRecord } from '../protocol/rankings.ts'
import type { Party } from '../state/parties.ts'
import type { State } from '../state/state.ts'
import { Ranker } from '../trust/index.ts'
import type { Leaderboard, RankContext, Ranking } from '../trust/ranker.ts'
import { inSlices } from './ledger/slices.ts'

const NO_SKILL = { delegates: [], total: 0, notes: ['No delegate had this skill yet.'] }

/** A state, present or past, with its rankings. `warm` comes before any question, so that none stalls the server. */
export class View {
  readonly state: State
  readonly ranker: Ranker
  readonly #warming = new Map<string, Promise<void>>()

  constructor(state: State) {
    this.state = state
    this.ranker = new Ranker(state)
  }

  /** Does the long work that a ranking would begin with, a slice at a time. Undefined when there is none. */
  warm(skill: string, time: number): Promise<void> | undefined {
    let warming = this.#warming.get(skill)
    const slices = !warming && this.ranker.prepare(skill, time)
    if (slices) {
      warming = inSlices(slices).finally(() => this.#warming.delete(skill))
      this.#warming.set(skill, warming)
    }
    return warming
  }

  rank(filters: Filters, context: RankContext): Ranking {
    if (!this.state.skills.get(filters.skill)) return { ...NO_SKILL, valid_until: context.time }
    return this.ranker.rank(filters, { ...context, asker: this.#asItWas(context.asker) })
  }

  /** One delegate's figures, if it is ranked. */
  placing(
    skill: string,
    id: string,
    { time, asker }: Pick<RankContext, 'time' | 'asker'>,
    trust_domain?: string,
  ): Placing | undefined {
    return this.rank({ skill, delegates: [id], trust_domain }, { time, asker, offset: 0, limit: 1 }).delegates[0]
  }

  search(filters: Filters, context: RankContext, isFound?: (id: string) => boolean): Leaderboard {
    if (!this.state.skills.get(filters.skill)) return { ...NO_SKILL, matches: 0 }
    return this.ranker.search(filters, { ...context, asker: this.#asItWas(context.asker) }, isFound)
  }

  trackRecord(partyId: string, time: number): Promise<TrackRecord> {
    return inSlices(this.ranker.trackRecord(partyId, time))
  }

  #asItWas(asker: Party): Party {
    return this.state.parties.get(asker.id) ?? asker
  }
}
