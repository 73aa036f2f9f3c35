// Rankings and decisions over a state that keeps changing. What it keeps between calls never changes an answer.
import { LRUCache } from 'lru-cache'
import type { DecisionQuery, Filters, Lineage, Placing, Scale, TrackRecord } from '../protocol/rankings.ts'
import { DAY_MS } from '../protocol/values.ts'
import type { Evidence } from '../state/evidence.ts'
import type { Party } from '../state/parties.ts'
import { dayOf } from '../state/standings.ts'
import type { State } from '../state/state.ts'
import type { Assessment } from './assess.ts'
import { type Choice, type ChoiceContext, decide } from './decide.ts'
import { cites } from './dossier.ts'
import { lineageOf, rowOf } from './lineage.ts'
import { domainNotes, noEvidenceNote, scaleNotes } from './notes.ts'
import { firstOf } from './order.ts'
import { Pool } from './pool.ts'
import { explainEmpty, select, withDomain } from './select.ts'
import { Comparisons } from './track-record.ts'

/** The delegates that one slice of `prepare` assesses. */
const SLICE = 128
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
  scale?: Scale
  notes: string[]
  /** The first time at which the answer could change with no new entry. */
  valid_until: number
}

export interface Leaderboard extends Pick<Ranking, 'total' | 'notes'> {
  matches: number
  delegates: Omit<Placing, 'lineage'>[]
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
  prepare(skill: string, time: number): Generator<void> | undefined {
    if (!this.#state.skills.get(skill) || this.#noticed(skill, time).work(SLICE)) return undefined
    return this.#slices(skill)
  }

  /** The skills that have been asked about. */
  get skills(): string[] {
    return [...this.#pools.keys()]
  }

  rank(asked: Filters, { time, asker, offset, limit }: RankContext): Ranking {
    const pool = this.#pool(asked.skill, time)
    const { first, total, notes } = ordered(pool, asked, asker, offset + Math.max(1, limit))
    const delegates = first
      .slice(offset, offset + limit)
      .map((row, place) =>
        Object.assign(rowOf(row, offset + place + 1, pool.skill), { lineage: this.#lineageOf(row, pool) }),
      )
    const valid_until = Math.min(pool.expiries.common.until, (dayOf(time) + 1) * DAY_MS)
    return { delegates, total, notes, valid_until }
  }

  /** A page of those that `isFound` keeps, each with the rank that it has among all. */
  search(asked: Filters, { time, asker, offset, limit }: RankContext, isFound?: (id: string) => boolean): Leaderboard {
    const pool = this.#pool(asked.skill, time)
    const { first, total, notes } = ordered(pool, asked, asker, isFound ? Number.POSITIVE_INFINITY : offset + limit)
    const places = [...first.keys()].filter((place) => isFound?.((first[place] as Assessment).delegate_id) ?? true)
    const delegates = places
      .slice(offset, offset + limit)
      .map((place) => rowOf(first[place] as Assessment, place + 1, pool.skill))
    return { total, matches: isFound ? places.length : total, notes, delegates }
  }

  /** Throws `EMPTY_POOL`, naming the filter or bound that emptied it. */
  choose(query: DecisionQuery, context: ChoiceContext): Choice {
    return decide(this.#pool(query.skill, context.time), withDomain(query, context.asker), context)
  }

  /** How an issuer's or a router's word compares with everyone else's. It reads every skill, so it comes in slices. */
  *trackRecord(partyId: string, time: number): Generator<void, TrackRecord> {
    const party = new Set([partyId])
    const record = new Comparisons(partyId)
    let read = 0
    for (const skill of this.#state.skills.keys.toSorted()) {
      let pool: Pool | undefined
      for (const id of this.#state.evidence(skill).keys) {
        if (++read % SLICE === 0) {
          pool = undefined
          yield
        }
        if (!cites(this.#state.evidence(skill).get(id) as Evidence, party)) continue
        pool ??= yield* this.#prepared(skill, time)
        record.add(pool, id)
      }
    }
    return record.summary()
  }

  *#prepared(skill: string, time: number): Generator<void, Pool> {
    // Never earlier than the pool's own time, which would turn it back a day after midnight.
    yield* this.prepare(skill, Math.max(time, this.#pools.get(skill)?.time ?? time)) ?? []
    return this.#pools.get(skill) as Pool
  }

  /** No rate of writes can starve it: a slice also takes on what has come in since the last, and slices grow. */
  *#slices(skill: string): Generator<void> {
    for (let effort = SLICE, spent = 0; ; spent += effort) {
      if (spent > 2 * this.#state.evidence(skill).size) [effort, spent] = [2 * effort, 0]
      // At the time last asked about, so that callers on either side of midnight do not undo each other's work.
      const { time, backlog } = this.#pools.get(skill) as Pool
      const pool = this.#noticed(skill, time)
      if (pool.work(effort + Math.max(0, pool.backlog - backlog))) return
      yield
    }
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

/** The first `count` that pass the filters, and what a reader should know of them. */
function ordered(
  pool: Pool,
  asked: Filters,
  asker: Party,
  count: number,
): { first: Assessment[]; total: number; notes: string[] } {
  const filters = withDomain(asked, asker)
  const selection = select(pool, filters, asker)
  const { board, total, outsiders } = selection
  const first = firstOf(selection, filters, pool.policy, count)
  const notes = domainNotes(filters, outsiders)
  if (total === 0) notes.push(`No delegate is ranked: ${explainEmpty(pool, filters, asker)}.`)
  else if (first[0]?.quality) notes.push(...scaleNotes(pool))
  else notes.push(noEvidenceNote(board.rowsAt(selection.slots())))
  return { first, total, notes }
}
