// Rankings and decisions by rule 1, over a state that holds its projection.
import type { Filters, PickQuery } from '../../protocol/rankings.ts'
import { DAY_MS, dayOf } from '../../protocol/values.ts'
import { requireSkill } from '../../state/parties/skills.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import type { Choice, ChoiceContext, Leaderboard, RankContext, Ranker, Ranking } from '../rule.ts'
import type { Assessment } from './assess.ts'
import { decide } from './decide.ts'
import { lineageOf, rowOf } from './lineage.ts'
import { domainNotes, noEvidenceNote, scaleNotes } from './notes.ts'
import { orderOf } from './order.ts'
import { assessPool, type Pool, rankedFor } from './pool.ts'
import { explainEmpty, select, withDomain } from './select.ts'

export class Rule1Ranker implements Ranker {
  readonly #state: State
  /** The last of each skill. */
  readonly #pools = new Map<string, Pool>()

  constructor(state: State) {
    this.#state = state
  }

  prepare(skill: string, time: number): Generator<void> | undefined {
    if (!this.#state.skills.get(skill)) return undefined
    const slices = this.#assess(skill, time)
    return slices.next().done ? undefined : slices
  }

  rank(filters: Filters, { time, asker, offset, limit }: RankContext): Ranking {
    const pool = this.#pool(filters.skill, time)
    const { ordered, notes } = listed(pool, filters, asker)
    const delegates = ordered
      .slice(offset, offset + limit)
      .map((row, place) => ({ ...rowOf(row, offset + place + 1, pool.skill), lineage: lineageOf(row, pool) }))
    const midnight = (dayOf(time) + 1) * DAY_MS
    const valid_until = pool.delegates.reduce((until, { read }) => Math.min(until, read.dossier.until), midnight)
    return { delegates, total: ordered.length, notes, valid_until }
  }

  search(
    filters: Filters,
    { time, asker, offset, limit }: RankContext,
    isFound?: (id: string) => boolean,
  ): Leaderboard {
    const { ordered, notes } = listed(this.#pool(filters.skill, time), filters, asker)
    const found = [...ordered.entries()].filter(([, { delegate_id }]) => isFound?.(delegate_id) ?? true)
    const delegates = found.slice(offset, offset + limit).map(([place, row]) => rowOf(row, place + 1, filters.skill))
    return { total: ordered.length, matches: found.length, notes, delegates }
  }

  choose(query: PickQuery, context: ChoiceContext): Choice {
    return decide(this.#pool(query.skill, context.time), withDomain(query, context.asker), context)
  }

  *#assess(skill: string, time: number): Generator<void> {
    this.#pools.set(skill, yield* assessPool(this.#state, skill, time, this.#pools.get(skill)))
  }

  #pool(skill: string, time: number): Pool {
    requireSkill(this.#state, skill)
    for (const _ of this.#assess(skill, time));
    return this.#pools.get(skill) as Pool
  }
}

/** Those that pass the filters, and what a reader should know of them. */
function listed(pool: Pool, asked: Filters, asker: Party): { ordered: Assessment[]; notes: string[] } {
  const filters = withDomain(asked, asker)
  const ranked = rankedFor(pool, asker)
  const rows = select(ranked, filters)
  const { ordered } = orderOf(rows, filters, pool.policy)
  const notes = domainNotes(filters, select(ranked, { ...filters, trust_domain: undefined }).length - rows.length)
  if (rows.length === 0) notes.push(`No delegate is ranked: ${explainEmpty(ranked, filters)}.`)
  else if (ordered[0]?.quality) notes.push(...scaleNotes(pool))
  else notes.push(noEvidenceNote(rows))
  return { ordered, notes }
}
