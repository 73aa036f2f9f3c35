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

/** Brings a replay forward to a later size of the log. The state that it returned before is then out of date. */
export type AdvanceTo = (size: number) => Promise<RankedState>

/** A start saves snapshots as it replays only if it has this many intervals to go, so an ordinary one never waits. */
const LONG_REPLAY = 8
/** A longer gap is crossed by loading a snapshot. */
const MAX_REPLAY = 50_000

/** The most rows that the cached past states may hold in all. A larger state is cached alone. */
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
  state.keepsAlerts = true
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

/** Past states for `as_of`. They are built one at a time, so that their memory is bounded, and fairly between askers. */
export class Past {
  readonly #store: Store
  readonly #live: State
  readonly #cache = new LRUCache<string, RankedState>({ maxSize: KEPT_ROWS, ttl: 60_000, ttlAutopurge: true })
  readonly #replays = new FairQueue('questions about the past')
  /** Searches for the log's size at a time are queued too, or they could take every connection to the database. */
  readonly searches = new FairQueue('questions about the past')

  constructor(store: Store, live: State) {
    this.#store = store
    this.#live = live
  }

  /** The replays that are running or queued. */
  get waiting(): number {
    return this.#replays.length
  }

  /** The part of the state at `size` that concerns `skill`. It is cached and shared, so it never advances. */
  async stateAt(asker: string, size: number, skill: string): Promise<RankedState> {
    const key = `${size}\n${skill}`
    const build = async (advanceTo: AdvanceTo): Promise<RankedState> => {
      // Room is made first, so that an old state and the new one are never held together.
      const rows = rowsOf(this.#live, (table) => isReadForSkill(table, skill))
      while (this.#cache.calculatedSize + rows > KEPT_ROWS) this.#cache.pop()
      const ranked = await advanceTo(size)
      this.#cache.set(key, ranked, { size: Math.max(rows, rowsOf(ranked.state)) })
      return ranked
    }
    // A replay that is ahead of this one in the queue may build the same state.
    return this.#cache.get(key) ?? this.replay(asker, skill, async (to) => this.#cache.get(key) ?? build(to))
  }

  /** Queues `work`, and gives it a replay of its own. */
  replay<T>(asker: string, skill: string, work: (advanceTo: AdvanceTo) => Promise<T>): Promise<T> {
    const shortcut = { later: this.#live, isWanted: (table: string): boolean => isReadForSkill(table, skill) }
    let rule: RuleInForce | undefined
    const advanceTo: AdvanceTo = async (size) => {
      // The old state is dropped before the snapshot is loaded, so that two are never held together.
      if (rule && size - rule.state.size > MAX_REPLAY) rule = undefined
      rule ??= await ruleFor(this.#store, await loadSnapshot(this.#store, size, shortcut))
      await replay(this.#store, rule, size, skill)
      return new RankedState(rule.state, rule.ranker, this.#live)
    }
    return this.#replays.run(asker, () => work(advanceTo))
  }
}
