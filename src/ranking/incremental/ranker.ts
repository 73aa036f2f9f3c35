// Rule 2 over a state that keeps changing. What it keeps between calls never changes an answer.
import { LRUCache } from 'lru-cache'
import type { Filters, Frontier, PickQuery, Placing, TrackRecord } from '../../protocol/rankings.ts'
import type { Policy } from '../../protocol/stored/policy.ts'
import { DAY_MS, dayOf } from '../../protocol/values.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { planLimitsOf } from '../decision.ts'
import { domainNotes, nameOfScale, noEvidenceNote } from '../explain/notes.ts'
import { type Listing, listingOf, placingOf } from '../explain/placing.ts'
import { Comparisons } from '../explain/track-record.ts'
import { firstOf } from '../index/order.ts'
import { explainEmpty, select, withDomain } from '../index/select.ts'
import type { Candidate, Choice, ChoiceContext, Leaderboard, RankContext, Ranker, Ranking } from '../rule.ts'
import { evidenceOn, type Source } from '../rule2/evidence/sources.ts'
import type { Assessment } from '../rule2/scores/assess.ts'
import type { OwnerView } from './owner-view.ts'
import { Periods } from './periods.ts'
import { cites, type Pool, type Profile } from './pool.ts'
import { SLICE } from './skills.ts'

/** Up to this much work is done within the request that needs it. */
const AT_ONCE = 4 * SLICE
/** Bounded by size, since `max` would allocate all its room at once. */
const ROWS_KEPT = { maxSize: 4096, sizeCalculation: () => 1 }

export class IncrementalRanker implements Ranker {
  readonly #state: State
  readonly #periods: Periods
  /** While one is held, answers share its lineage. */
  readonly #placings = new LRUCache<Assessment, Placing>(ROWS_KEPT)
  readonly #listings = new LRUCache<Assessment, Listing>(ROWS_KEPT)

  constructor(state: State) {
    this.#state = state
    this.#periods = new Periods(state)
  }

  prepare(skill: string, time: number, asker: Party): Generator<void, unknown> | undefined {
    if (!this.#state.skills.get(skill)) return undefined
    const skills = this.#periods.at(time)
    return skills.work(skill, time, asker, AT_ONCE) ? undefined : skills.workInSlices(skill, time, asker)
  }

  /** Does the work that a new day or a new policy will need, while answers go on under the present one. */
  prepareAhead(time: number, policy?: Policy): Generator<void> {
    return this.#periods.prepare(time, policy)
  }

  /** One question for each view that is kept. */
  get asked(): { skill: string; asker: Party }[] {
    return this.#periods.asked
  }

  rank(asked: Filters, { time, asker, offset, limit }: RankContext): Ranking {
    const view = this.#view(asked.skill, time, asker)
    const { pool } = view
    const { first, ...head } = ordered(view, withDomain(asked, asker), offset + Math.max(1, limit))
    const delegates = first
      .slice(offset, offset + limit)
      .map((row, place) => ({ ...explained(this.#placings, placingOf, row, pool), rank: offset + place + 1 }))
    const valid_until = Math.min(pool.expiries.common.until, (dayOf(time) + 1) * DAY_MS)
    return { delegates, total: head.total, scale: head.scale, notes: head.notes, valid_until }
  }

  search(asked: Filters, { time, asker, offset, limit }: RankContext, isFound?: (id: string) => boolean): Leaderboard {
    const view = this.#view(asked.skill, time, asker)
    const { first, ...head } = ordered(
      view,
      withDomain(asked, asker),
      isFound ? Number.POSITIVE_INFINITY : offset + limit,
    )
    const places = [...first.keys()].filter((place) => isFound?.((first[place] as Assessment).delegate_id) ?? true)
    const delegates = places.slice(offset, offset + limit).map((place) => ({
      ...explained(this.#listings, listingOf, first[place] as Assessment, view.pool),
      rank: place + 1,
    }))
    return { ...head, matches: isFound ? places.length : head.total, delegates }
  }

  candidates(asked: Filters, { time, asker }: Pick<RankContext, 'time' | 'asker'>): Candidate[] {
    return ordered(this.#view(asked.skill, time, asker), withDomain(asked, asker), Number.POSITIVE_INFINITY).first
  }

  choose(query: PickQuery, context: ChoiceContext): Choice {
    return this.#view(query.skill, context.time, context.asker).choose(withDomain(query, context.asker), context)
  }

  /** The plans that a cascade could take. Throws `EMPTY_POOL` as a decision would. */
  frontier(asked: PickQuery, { time, asker }: Pick<RankContext, 'time' | 'asker'>): Frontier {
    const query = { ...withDomain(asked, asker), explore: false }
    const context = { time, asker, seed: new Uint8Array(32), latest: this.#state }
    return this.#view(query.skill, time, asker).frontier(query, context, planLimitsOf())
  }

  /** How an issuer's or a router's scores compare with everyone else's. It reads every skill, so it comes in slices. */
  *trackRecord(partyId: string, time: number, isShown = (_id: string) => true): Generator<void, TrackRecord> {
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
        if (!cites(evidenceOn(this.#state, skill, id), party) || !isShown(id)) continue
        pool ??= yield* this.#preparedPool(skill, time)
        record.add(pool, id, pool.sourcesOf(evidenceOn(this.#state, skill, id)).current)
      }
    }
    return record.summary()
  }

  *#preparedPool(skill: string, time: number): Generator<void, Pool> {
    for (let effort = SLICE; ; effort *= 1.05) {
      const skills = this.#periods.at(time)
      // Never earlier than the pool's own time, which would turn it back a day after midnight.
      const { pool } = skills.noticed(skill, Math.max(time, skills.timeOf(skill) ?? time))
      if (pool.work(effort) > 0) return pool
      yield
    }
  }

  #view(skill: string, time: number, asker: Party): OwnerView {
    return this.#periods.at(time).work(skill, time, asker, Number.POSITIVE_INFINITY) as OwnerView
  }
}

function explained<T extends Listing>(
  kept: LRUCache<Assessment, T>,
  explain: (row: Assessment, sources: Source[], pool: Pool) => T,
  row: Assessment,
  pool: Pool,
): T {
  let known = kept.get(row)
  if (!known) {
    known = explain(row, pool.sourcesOf(row.subject).current, pool)
    kept.set(row, known)
  }
  return known
}

/** The first `count` that pass the filters, and what a reader should know of them. */
function ordered(
  { pool, index }: OwnerView,
  filters: Filters,
  count: number,
): Pick<Ranking, 'total' | 'scale' | 'notes'> & { first: Assessment[] } {
  const selection = select(index, pool.labels, filters)
  const { total, outsiders } = selection
  const first = firstOf(selection, filters, pool.policy, count)
  const notes = domainNotes(filters, outsiders)
  if (total === 0) notes.push(`No delegate is ranked: ${explainEmpty(index, pool.labels, filters)}.`)
  else if (first[0]?.quality) notes.push(...pool.notes)
  else {
    const profiles = index.rowsAt(selection.slots()).map(({ subject }) => subject as Profile)
    const hasReports = profiles.some(({ evidence, records }) => evidence.series.length + records.length > 0)
    notes.push(
      noEvidenceNote(
        profiles.some(({ hasOwnWord }) => hasOwnWord),
        hasReports,
      ),
    )
  }
  return { first, total, scale: nameOfScale(pool.scales, pool.pinned), notes }
}
