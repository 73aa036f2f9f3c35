// A pool's delegates as one owner sees them: assessed, laid out for queries, and ready for decisions.
import type { DecisionQuery } from '../../protocol/rankings.ts'
import { Table } from '../../state/table.ts'
import { remembered } from '../collections.ts'
import { candidatesIn, selectAllowed } from '../index/candidates.ts'
import { Board } from '../index/columns.ts'
import type { Choice, ChoiceContext } from '../rule.ts'
import { type Assessment, assess } from '../rule2/assess.ts'
import { type Belief, believe, type Hearing, type Outlook, outlookOf } from '../rule2/belief.ts'
import { decide } from '../rule2/decide.ts'
import { occasionOf } from '../rule2/occasion.ts'
import { isServiceSameForAll } from '../rule2/service.ts'
import type { Pool, Profile } from './pool.ts'

/** At about 600 bytes each. A decision reads a few dozen, and one more at random. */
const BELIEFS_KEPT = 2048

const noBeliefs = (): Record<Hearing, undefined> => ({ everybody: undefined, doubting: undefined, own: undefined })

const isAlike = (a: Outlook, b: Outlook): boolean =>
  a.oddsRatio === b.oddsRatio &&
  a.unattested === b.unattested &&
  (a.loose === b.loose || a.loose.join('\n') === b.loose.join('\n'))

export class OwnerView {
  readonly pool: Pool
  /** Absent in the view that all owners with no evidence in the pool share. */
  readonly #owner: string | undefined
  readonly #rows = new Table<Assessment | undefined>()
  readonly #board = new Board<Assessment>()
  readonly #stale = new Set<number>()
  /** By delegate id. A belief holds while its delegate's assessment and its owner's outlook do. */
  readonly #beliefs = new Map<string, Record<Hearing, Belief | undefined>>()
  #outlook: Outlook | undefined
  #revision = 0
  /** The next slot of a pass over them all. */
  #swept = 0

  constructor(pool: Pool, owner?: string) {
    this.pool = pool
    this.#owner = owner
  }

  /** Once the work is done. */
  get board(): Board<Assessment> {
    return this.#board.catchUp(this.#rows)
  }

  /** Once the pool's own work is done: assesses up to `effort` delegates, and returns the effort that is left. */
  work(effort: number): number {
    const { profiles } = this.pool
    const changed =
      this.#revision === profiles.revision || this.#swept === 0 ? [] : profiles.changedSince(this.#revision)
    this.#revision = profiles.revision
    if (!changed) this.#swept = 0
    for (const slot of changed ?? []) if (slot < this.#swept) this.#stale.add(slot)
    for (const slot of this.#stale) {
      if (effort <= 0) return effort
      this.#stale.delete(slot)
      this.#assess(slot)
      effort--
    }
    for (; this.#swept < profiles.size && effort > 0; effort--) this.#assess(this.#swept++)
    return effort
  }

  choose(query: DecisionQuery, context: ChoiceContext): Choice {
    const { pool, board } = this
    const occasion = occasionOf(pool, query, context, this.#believer())
    return decide(
      candidatesIn(selectAllowed(board, pool.labels, occasion, context.excludes), query, pool.policy),
      occasion,
    )
  }

  #assess(slot: number): void {
    const { pool } = this
    const [id, profile] = [pool.profiles.keys[slot] as string, pool.profiles.at(slot)]
    this.#beliefs.delete(id)
    // By slot alone, which spares every view a map of ids.
    this.#rows.setAt(slot, id, profile && this.#assessmentOf(profile), 0)
  }

  #assessmentOf(profile: Profile): Assessment {
    const { pool } = this
    const viewer = this.#owner !== undefined && profile.witnesses.includes(this.#owner) ? this.#owner : undefined
    if (viewer === undefined && profile.common) return profile.common
    const sources = pool.sourcesInPassing(profile)
    const row = assess(profile, sources, pool, viewer, profile.service)
    if (viewer === undefined) profile.common = row
    if (!profile.service && isServiceSameForAll(sources.current, pool.time)) profile.service = row
    return row
  }

  #believer(): (row: Assessment, hearing: Hearing) => Belief {
    const { pool } = this
    const first = this.board.ladder[0]
    const best = first === undefined ? undefined : this.board.rowAt(first).quality?.estimate
    // The shared view speaks for no owner: one that asks now may have evidence of its own later.
    const outlook = outlookOf(pool, this.#owner ?? '', best)
    if (this.#beliefs.size > BELIEFS_KEPT || (this.#outlook && !isAlike(this.#outlook, outlook))) this.#beliefs.clear()
    this.#outlook = outlook
    return ({ delegate_id, subject }, hearing) => {
      const beliefs = remembered(this.#beliefs, delegate_id, noBeliefs)
      beliefs[hearing] ??= believe(subject, pool.sourcesOf(subject), pool, outlook, hearing)
      return beliefs[hearing]
    }
  }
}
