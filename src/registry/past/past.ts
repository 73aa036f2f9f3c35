// The state as it was at an earlier size: a snapshot, and the same fold over the tail.
import { LRUCache } from 'lru-cache'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { requireKnownRule } from '../../protocol/stored/versions.ts'
import { isUnderRule1, RuleInForce } from '../../ranking/rule-in-force.ts'
import { isAboutOtherSkill, isReadForSkill, type State } from '../../state/state.ts'
import { leavesOf, parseLeaf, readEntry } from '../archive/entries.ts'
import { reread } from '../ledger/clock-correction.ts'
import type { Store } from '../ports.ts'
import { RankedState } from '../ranked-state.ts'
import { FairQueue } from '../scheduling/fair-queue.ts'
import { loadSnapshot } from '../snapshots/load.ts'
import { Snapshotter } from '../snapshots/snapshotter.ts'

/** Moves a visit on to a later size of the log. The view that it gave before is then out of date. */
export type Reach = (size: number) => Promise<RankedState>

const WAITING = { what: 'questions about the past', perParty: 64, inAll: 1024 }
/** In least distances between snapshots. An ordinary start replays less, and does not wait for one to be saved. */
const LONG_REPLAY = 8
/** A longer gap is crossed by loading a snapshot. */
const MAX_REPLAY = 50_000

/** The rows of the past states that are kept. A larger state is kept alone. */
const KEPT_ROWS = 100_000
/** An empty table takes about as much memory as this many rows. */
const ROWS_PER_TABLE = 4

/** The whole state after `size` entries. A long replay, as after a restore, leaves the snapshots that `as_of` needs. */
export async function loadState(
  store: Store,
  size: number,
  snapshotEvery: number,
  onError: (error: unknown) => void,
): Promise<State> {
  const state = await loadSnapshot(store, size)
  if (size === 0) return state
  const rule = await ruleFor(store, state)
  // The genesis says which rule is in force.
  await replay(store, rule, Math.max(1, state.size))
  const snapshotter = new Snapshotter(store, state, snapshotEvery)
  // Only a replay makes rule 1's projection, so this is the one chance to save it.
  const isLong = (): boolean => size - state.size > (isUnderRule1(state) ? 1 : LONG_REPLAY) * snapshotEvery
  let saving: Promise<void> | undefined
  while (isLong()) {
    await replay(store, rule, state.size + snapshotEvery)
    // The replay goes on while one snapshot is saved, but no further than the next.
    await saving
    saving = snapshotter.consider()?.catch(onError)
  }
  await saving
  await replay(store, rule, size)
  // The live state never ranks by rule 1: the registry moves on before it answers.
  rule.dropSealed()
  return state
}

async function ruleFor(store: Store, state: State): Promise<RuleInForce> {
  const genesis = state.size === 0 && ((await readEntry(store, 0)).entry as EntryOf<'genesis'>)
  const { policy } = genesis || state.settings
  // A later release's snapshot may hide the entry that changed the rule.
  requireKnownRule(policy.rule)
  const rule = new RuleInForce(state)
  await rule.load(policy)
  return rule
}

/** Brings the rule's state forward to `size` entries. */
async function replay(store: Store, rule: RuleInForce, size: number, skill?: string): Promise<void> {
  const { state } = rule
  if (state.size === size) return
  for await (const leaves of leavesOf(store, state.size, size)) {
    for (const leaf of leaves) {
      const entry = parseLeaf(leaf)
      if (isAboutOtherSkill(entry, skill)) {
        state.size++
        continue
      }
      const adopt = entry.kind === 'clock_correction' && (await reread(store, state, entry, skill))
      rule.fold(entry)
      if (adopt) adopt(state)
    }
  }
  state.at = (await readEntry(store, size - 1)).entry.at
}

/** What keeping a state costs, in rows. Most parties' rows are shared with the live state. */
function rowsOf(state: State, isCounted: (table: string) => boolean = () => true): number {
  let rows = 1000
  for (const [name, table] of state.tables) {
    if (isCounted(name)) rows += ROWS_PER_TABLE + (name.includes('\n') ? table.size : table.size / 8)
  }
  return Math.min(KEPT_ROWS, Math.floor(rows))
}

/** Past states for `as_of`. They are built one at a time, so that their memory is bounded, and the askers take turns. */
export class Past {
  readonly #store: Store
  readonly #live: State
  readonly #views = new LRUCache<string, RankedState>({ maxSize: KEPT_ROWS, ttl: 60_000, ttlAutopurge: true })
  readonly #turns = new FairQueue(WAITING)
  /** For the searches that find a question's moment, which would otherwise take every connection to the database. */
  readonly searches = new FairQueue(WAITING)

  constructor(store: Store, live: State) {
    this.#store = store
    this.#live = live
  }

  /** The questions that are being answered or wait for their turn. */
  get waiting(): number {
    return this.#turns.length
  }

  async view(asker: string, size: number, skill: string): Promise<RankedState> {
    const key = `${size}\n${skill}`
    return (
      this.#views.get(key) ??
      this.visit(asker, skill, async (reach) => {
        const cached = this.#views.get(key)
        if (cached) return cached
        // Room is made first, so that an old state and the new one are never held together.
        const rows = rowsOf(this.#live, (table) => isReadForSkill(table, skill))
        while (this.#views.calculatedSize + rows > KEPT_ROWS) this.#views.pop()
        const view = await reach(size)
        this.#views.set(key, view, { size: Math.max(rows, rowsOf(view.state)) })
        return view
      })
    )
  }

  /** Runs `work` in its turn, with a view of its own. */
  visit<T>(asker: string, skill: string, work: (reach: Reach) => Promise<T>): Promise<T> {
    const shortcut = { later: this.#live, isWanted: (table: string): boolean => isReadForSkill(table, skill) }
    let rule: RuleInForce | undefined
    const reach: Reach = async (size) => {
      // Let go of first, so that two states are never held together.
      if (rule && size - rule.state.size > MAX_REPLAY) rule = undefined
      rule ??= await ruleFor(this.#store, await loadSnapshot(this.#store, size, shortcut))
      await replay(this.#store, rule, size, skill)
      return new RankedState(rule.state, rule.ranker, this.#live)
    }
    return this.#turns.run(asker, () => work(reach))
  }
}
