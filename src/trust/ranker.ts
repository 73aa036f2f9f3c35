// Rankings and decisions over a state that keeps changing. What it keeps between calls never changes an answer.
import type { DecisionQuery, Filters, Placing, TrackRecord } from '../protocol/rankings.ts'
import type { Party } from '../state/parties.ts'
import type { State } from '../state/state.ts'
import { type Choice, type ChoiceContext, decide } from './decide.ts'
import { placingOf } from './lineage.ts'
import { domainNotes, noEvidenceNote, scaleNotes } from './notes.ts'
import { orderOf } from './order.ts'
import { cites, Pool } from './pool.ts'
import { explainEmpty, select, withDomain } from './select.ts'
import { compareWithOthers } from './track-record.ts'

export interface RankContext {
  time: number
  asker: Party
  offset: number
  limit: number
}

export interface Ranking {
  delegates: Placing[]
  total: number
  notes: string[]
  /** The first time at which the answer could change with no new entry. */
  valid_until: number
}

export class Ranker {
  readonly #state: State
  readonly #pools = new Map<string, Pool>()

  constructor(state: State) {
    this.#state = state
  }

  /** The work that would otherwise stall the next answer, in slices; undefined when there is little. */
  prepare(skill: string, time: number): Iterator<void> | undefined {
    this.#pool(skill, time)
    return undefined
  }

  rank(asked: Filters, { time, asker, offset, limit }: RankContext): Ranking {
    const filters = withDomain(asked, asker)
    const pool = this.#pool(filters.skill, time)
    const { board, slots, outsiders } = select(pool, filters, asker)
    const { first } = orderOf(board, slots, filters, pool.policy, offset + Math.max(1, limit))
    const delegates = first.slice(offset, offset + limit).map((row, place) => placingOf(row, offset + place + 1, pool))

    const notes = domainNotes(filters, outsiders)
    if (slots.length === 0) notes.push(`No delegate is ranked: ${explainEmpty(pool, filters, asker)}.`)
    else if (first[0]?.quality) notes.push(...scaleNotes(pool))
    else notes.push(noEvidenceNote(Array.from(slots, (slot) => board.rowAt(slot))))
    return { delegates, total: slots.length, notes, valid_until: pool.until }
  }

  /** Throws `EMPTY_POOL`, naming the filter or bound that emptied it. */
  choose(query: DecisionQuery, context: ChoiceContext): Choice {
    return decide(this.#pool(query.skill, context.time), withDomain(query, context.asker), context)
  }

  /** How an issuer's or a router's word compares with everyone else's. It reads every skill's tables. */
  trackRecord(partyId: string, time: number): TrackRecord {
    const party = new Set([partyId])
    const isCited = (skill: string): boolean => {
      for (const evidence of this.#state.evidence(skill).rows.values()) if (cites(evidence, party)) return true
      return false
    }
    const skills = [...this.#state.skills.rows.keys()].filter(isCited).sort()
    return compareWithOthers(
      partyId,
      skills.map((skill) => this.#pool(skill, time)),
    )
  }

  #pool(skill: string, time: number): Pool {
    const known = this.#pools.get(skill)
    if (known?.catchUp(time)) return known
    const pool = new Pool(this.#state, skill, time)
    this.#pools.set(skill, pool)
    return pool
  }
}
