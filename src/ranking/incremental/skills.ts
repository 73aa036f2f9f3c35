// The pools and views that a ranker keeps between calls, within a bound on their memory.
import { LRUCache } from 'lru-cache'
import type { Policy } from '../../protocol/stored/policy.ts'
import { dayOf } from '../../protocol/values.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { BELIEFS_KEPT, OwnerView } from './owner-view.ts'
import { Pool } from './pool.ts'

/** The delegates that one slice of work reads or assesses. A decision waits for a slice at each of its steps. */
export const SLICE = 64
/** A skill with more delegates is always kept: it is slow to build again, and costs memory in proportion to the state's. */
const LARGE = 256
/** Even an empty pool takes about 20 kB, and anyone with a card can name skills. */
const SMALL_KEPT = 1000
/** For all owners' views together, at about 100 bytes a slot, and 400 where the owner has evidence. */
const VIEW_SLOTS = 1_500_000
/** What a view costs besides its delegates, in slots. */
const EMPTY_VIEW = 200
/** What a view's belief about one delegate costs, in slots. */
const BELIEF_COST = 2
/** A view with a pool of its own counts for this many. */
const INSIDER_COST = 6

interface Skill {
  pool: Pool
  /** Shared by the owners with no evidence in the skill. */
  common: OwnerView
  views: Map<string, OwnerView>
  /** The last asker in each view, under '' for the common one. They outlast the pool, so that a new one can be prepared. */
  askers: Map<string, Party>
}

export class Skills {
  /** Used instead of the state's policy, while it is about to replace that. */
  comingPolicy: Policy | undefined
  /** The day that was last asked about. */
  day: number
  readonly #state: State
  readonly #large = new Map<string, Skill>()
  readonly #small = new LRUCache<string, Skill>({
    maxSize: SMALL_KEPT,
    sizeCalculation: () => 1,
    dispose: (skill) => this.#dropViews(skill),
  })
  /** Each view's place, by how lately it was used. */
  readonly #views = new LRUCache<OwnerView, { skill: Skill; owner: string }>({
    maxSize: VIEW_SLOTS,
    dispose: ({ skill, owner }, _view, reason) => {
      skill.views.delete(owner)
      if (reason === 'evict') skill.askers.delete(owner)
    },
  })

  constructor(state: State, time: number, comingPolicy?: Policy) {
    this.#state = state
    this.comingPolicy = comingPolicy
    this.day = dayOf(time)
  }

  get #policy(): Policy {
    return this.comingPolicy ?? (this.#state.settings.policy as Policy)
  }

  isFor(time: number, policy = this.#state.settings.policy): boolean {
    return this.#policy === policy && this.day === dayOf(time)
  }

  isLarge(name: string): boolean {
    return this.#state.evidence(name).size > LARGE
  }

  /** The longest idle come first, so that preparing them all keeps the order of eviction. */
  get asked(): { skill: string; asker: Party; view: OwnerView }[] {
    return [...this.#large.values(), ...[...this.#small.values()].reverse()].flatMap(
      ({ pool, common, views, askers }) =>
        [...askers].map(([owner, asker]) => ({ skill: pool.skill, asker, view: views.get(owner) ?? common })),
    )
  }

  /** The time that a skill was last asked about. */
  timeOf(name: string): number | undefined {
    return (this.#large.get(name) ?? this.#small.peek(name))?.pool.time
  }

  /** The asker's view, if `effort` was enough to bring it up to date. */
  work(name: string, time: number, asker: Party, effort: number): OwnerView | undefined {
    const skill = this.noticed(name, time)
    let left = skill.pool.work(effort)
    if (left <= 0) return undefined
    const view = this.#viewFor(skill, asker)
    if (view.pool !== skill.pool) left = view.pool.work(left)
    return left > 0 && view.work(left) > 0 ? view : undefined
  }

  /** No rate of writes can starve it: a slice also takes on what has come in since the last, and slices grow. */
  *workInSlices(name: string, time: number, asker: Party): Generator<void, OwnerView> {
    for (let effort = SLICE, spent = 0, size = this.#state.size; ; spent += effort) {
      if (spent > 4 * this.#state.evidence(name).size) [effort, spent] = [2 * effort, 0]
      const written = this.#state.size - size
      size += written
      // At the time last asked about, so that callers on either side of midnight do not undo each other's work.
      const view = this.work(name, this.timeOf(name) ?? time, asker, effort + 2 * written)
      if (view) return view
      yield
    }
  }

  /** The skill's pool, knowing what it has to do. */
  noticed(name: string, time: number): Skill {
    const known = this.#large.get(name) ?? this.#small.get(name)
    const isLarge = this.isLarge(name)
    this.day = dayOf(time)
    if (known?.pool.policy === this.#policy && isLarge === this.#large.has(name) && known.pool.notice(time))
      return known
    if (known) this.#dropViews(known)
    const pool = new Pool(this.#state, name, this.#policy, time)
    const skill: Skill = { pool, common: new OwnerView(pool), views: new Map(), askers: known?.askers ?? new Map() }
    this.#small.delete(name)
    if (isLarge) this.#large.set(name, skill)
    else this.#small.set(name, skill)
    return skill
  }

  /** An owner with evidence on its own delegates needs a pool of its own, since that evidence bears on the scales too. */
  #viewFor(skill: Skill, asker: Party): OwnerView {
    const { pool, common, views, askers } = skill
    const owner = pool.owners.ownerOf(asker)
    const hasEvidence = pool.evidenceOwners.has(owner)
    askers.set(hasEvidence ? owner : '', asker)
    if (!hasEvidence) return common
    const isInsider = pool.insiders.has(owner)
    const known = views.get(owner)
    if (known && (!isInsider || (known.pool !== pool && known.pool.notice(pool.time)))) {
      this.#views.get(known)
      return known
    }
    if (known) this.#views.delete(known)
    const view = new OwnerView(
      isInsider ? new Pool(this.#state, pool.skill, pool.policy, pool.time, owner) : pool,
      owner,
    )
    const delegates = this.#state.evidence(pool.skill).size
    const size =
      (delegates + EMPTY_VIEW) * (isInsider ? INSIDER_COST : 1) + BELIEF_COST * Math.min(delegates, BELIEFS_KEPT)
    this.#views.set(view, { skill, owner }, { size: Math.min(VIEW_SLOTS, size) })
    views.set(owner, view)
    return view
  }

  #dropViews({ views }: Skill): void {
    for (const view of [...views.values()]) this.#views.delete(view)
  }
}
