// The pools and views that a ranker keeps between calls, within a bound on their memory.
import { LRUCache } from 'lru-cache'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { BELIEFS_KEPT, OwnerView } from './owner-view.ts'
import { Pool } from './pool.ts'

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

export interface Skill {
  pool: Pool
  /** Shared by the owners with no evidence in the skill. */
  common: OwnerView
  views: Map<string, OwnerView>
  /** The last asker in each view, under '' for the common one. They outlast the pool, so that a new one can be prepared. */
  askers: Map<string, Party>
}

export class Skills {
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

  constructor(state: State) {
    this.#state = state
  }

  /** The longest idle come first, so that preparing them all keeps the order of eviction. */
  get asked(): { skill: string; asker: Party }[] {
    return [...this.#large.values(), ...[...this.#small.values()].reverse()].flatMap(({ pool, askers }) =>
      [...askers.values()].map((asker) => ({ skill: pool.skill, asker })),
    )
  }

  /** The time that a skill was last asked about. */
  timeOf(name: string): number | undefined {
    return (this.#large.get(name) ?? this.#small.peek(name))?.pool.time
  }

  /** The skill's pool, knowing what it has to do. */
  noticed(name: string, time: number): Skill {
    const known = this.#large.get(name) ?? this.#small.get(name)
    const isLarge = this.#state.evidence(name).size > LARGE
    if (known && isLarge === this.#large.has(name) && known.pool.notice(time)) return known
    if (known) this.#dropViews(known)
    const pool = new Pool(this.#state, name, time)
    const skill: Skill = { pool, common: new OwnerView(pool), views: new Map(), askers: known?.askers ?? new Map() }
    this.#small.delete(name)
    if (isLarge) this.#large.set(name, skill)
    else this.#small.set(name, skill)
    return skill
  }

  /** An owner with evidence on its own delegates needs a pool of its own, since that evidence bears on the scales too. */
  viewFor(skill: Skill, asker: Party): OwnerView {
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
    const view = new OwnerView(isInsider ? new Pool(this.#state, pool.skill, pool.time, owner) : pool, owner)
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
