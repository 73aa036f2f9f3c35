// Rankings and decisions over a state that keeps changing. What it keeps between calls never changes an answer.
import { LRUCache } from 'lru-cache'
import type { DecisionQuery, Filters, Lineage, Placing, TrackRecord } from '../protocol/rankings.ts'
import { DAY_MS } from '../protocol/values.ts'
import type { Party } from '../state/parties.ts'
import { dayOf } from '../state/standings.ts'
import type { State } from '../state/state.ts'
import type { Assessment } from './assess.ts'
import { type Choice, type ChoiceContext, decide } from './decide.ts'
import { cites } from './dossier.ts'
import { lineageOf, placingOf } from './lineage.ts'
import { domainNotes, noEvidenceNote, scaleNotes } from './notes.ts'
import { orderOf } from './order.ts'
import { Pool } from './pool.ts'
import { explainEmpty, select, withDomain } from './select.ts'
import { compareWithOthers } from './track-record.ts'

/** The delegates that one slice of `prepare` assesses. */
const SLICE = 256
const LINEAGES = 2048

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
  /** While one is held, answers share the same object. Bounded by size, since `max` would allocate all its room at once. */
  readonly #lineages = new LRUCache<Assessment, Lineage>({ maxSize: LINEAGES, sizeCalculation: () => 1 })

  constructor(state: State) {
    this.#state = state
  }

  /**
   * Does a slice of the work that would stall the next answer, and returns the rest if there is more. Between slices
   * the state may change and anything may be asked.
   */
  prepare(skill: string, time: number): Iterator<void> | undefined {
    if (!this.#state.skills.get(skill) || this.#noticed(skill, time).work(SLICE)) return undefined
    return { next: () => ({ value: undefined, done: this.#continue(skill) }) }
  }

  rank(asked: Filters, { time, asker, offset, limit }: RankContext): Ranking {
    const filters = withDomain(asked, asker)
    const pool = this.#pool(filters.skill, time)
    const { board, slots, outsiders } = select(pool, filters, asker)
    const { first } = orderOf(board, slots, filters, pool.policy, offset + Math.max(1, limit))
    const delegates = first
      .slice(offset, offset + limit)
      .map((row, place) => placingOf(row, offset + place + 1, pool.skill, this.#lineageOf(row, pool)))

    const notes = domainNotes(filters, outsiders)
    if (slots.length === 0) notes.push(`No delegate is ranked: ${explainEmpty(pool, filters, asker)}.`)
    else if (first[0]?.quality) notes.push(...scaleNotes(pool))
    else notes.push(noEvidenceNote(board.rowsAt(slots)))
    const valid_until = Math.min(pool.expiries.common.until, (dayOf(time) + 1) * DAY_MS)
    return { delegates, total: slots.length, notes, valid_until }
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

  /** A later slice also takes on as much as has come in since the last, so that no rate of writes can starve it. */
  #continue(skill: string): boolean {
    // At the time last asked about, so that callers on either side of midnight do not undo each other's work.
    const { time, backlog } = this.#pools.get(skill) as Pool
    const pool = this.#noticed(skill, time)
    return pool.work(SLICE + Math.max(0, pool.backlog - backlog))
  }

  #lineageOf(row: Assessment, pool: Pool): Lineage {
    const known = this.#lineages.get(row)
    if (known) return known
    const lineage = lineageOf(pool.dossierOf(row.delegate_id), row.viewer, pool)
    this.#lineages.set(row, lineage)
    return lineage
  }

  #pool(skill: string, time: number): Pool {
    const pool = this.#noticed(skill, time)
    pool.work(Number.POSITIVE_INFINITY)
    return pool
  }

  /** The skill's pool, knowing what it has to do. */
  #noticed(skill: string, time: number): Pool {
    const known = this.#pools.get(skill)
    if (known?.notice(time)) return known
    const pool = new Pool(this.#state, skill, time)
    this.#pools.set(skill, pool)
    return pool
  }
}
