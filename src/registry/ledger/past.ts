// The state as it was at an earlier size: a snapshot, and the same fold over the tail.
import { LRUCache } from 'lru-cache'
import type { Entry } from '../../protocol/entries.ts'
import { fail } from '../../protocol/errors.ts'
import { fold } from '../../ranking/fold.ts'
import { type State, tablesForRanking } from '../../state/state.ts'
import type { Store } from '../ports.ts'
import { loadSnapshot } from '../snapshots/load.ts'
import { Snapshotter } from '../snapshots/snapshotter.ts'
import { View } from '../view.ts'
import { leavesOf, readEntry } from './archive.ts'
import { Turns } from './turns.ts'

/** Moves a visit on to a later size of the log. The view that it gave before is then out of date. */
export type Reach = (size: number) => Promise<View>

const MAX_WAITING = 64
/** In least distances between snapshots. An ordinary start replays less, and does not wait for one to be saved. */
const LONG_REPLAY = 8
/** A longer gap is crossed by loading a snapshot. */
const MAX_REPLAY = 50_000

/** The rows of the past states that are kept. A larger state is kept alone. */
const KEPT_ROWS = 100_000

/** The whole state after `size` entries. A long replay, as after a restore, leaves the snapshots that `as_of` needs. */
export async function loadState(
  store: Store,
  size: number,
  snapshotEvery: number,
  onError: (error: unknown) => void,
): Promise<State> {
  const state = await loadSnapshot(store, size)
  const snapshotter = new Snapshotter(store, state, snapshotEvery)
  let saving: Promise<void> | undefined
  while (size - state.size > LONG_REPLAY * snapshotEvery) {
    await replay(store, state, state.size + snapshotEvery)
    // The replay goes on while one snapshot is saved, but no further than the next.
    await saving
    saving = snapshotter.consider()?.catch(onError)
  }
  await saving
  await replay(store, state, size)
  return state
}

/** Brings `state` forward to `size` entries. */
async function replay(store: Store, state: State, size: number, skill?: string): Promise<void> {
  if (state.size === size) return
  const mention = `"skill":${JSON.stringify(skill)}`
  for await (const leaves of leavesOf(store, state.size, size)) {
    for (const leaf of leaves) {
      // Most of a tail is about other skills, and looking at the text is several times quicker than parsing it.
      const aside = skill !== undefined && leaf.includes('"skill":"') && !leaf.includes(mention)
      const entry: Entry | undefined = aside ? undefined : JSON.parse(leaf)
      if (entry) fold(state, entry)
      else state.size++
    }
  }
  state.at = (await readEntry(store, size - 1)).entry.at
}

/** Past states for `as_of`. They are built one at a time, so that their memory is bounded. */
export class Past {
  readonly #store: Store
  readonly #live: State
  readonly #views = new LRUCache<string, View>({ maxSize: KEPT_ROWS, ttl: 60_000, ttlAutopurge: true })
  readonly #turns = new Turns()

  constructor(store: Store, live: State) {
    this.#store = store
    this.#live = live
  }

  async view(size: number, skill: string): Promise<View> {
    const key = `${size}\n${skill}`
    return (
      this.#views.get(key) ??
      this.visit(skill, async (reach) => {
        const cached = this.#views.get(key)
        if (cached) return cached
        // Room is made first, so that an old state and the new one are never held together.
        const rows = Math.min(KEPT_ROWS, 1000 + this.#live.parties.size / 4 + 2 * this.#live.evidence(skill).size)
        while (this.#views.calculatedSize + rows > KEPT_ROWS) this.#views.pop()
        const view = await reach(size)
        this.#views.set(key, view, { size: Math.floor(rows) })
        return view
      })
    )
  }

  /** Runs `work` in its turn, with a view of its own. */
  async visit<T>(skill: string, work: (reach: Reach) => Promise<T>): Promise<T> {
    if (this.#turns.length >= MAX_WAITING)
      fail('RATE_LIMITED', 'too many questions about the past are waiting: try again in a second')
    // Verifications read who holds each key.
    const shortcut = { later: this.#live, only: [...tablesForRanking(skill), 'key-holders'] }
    let view: View | undefined
    const reach: Reach = async (size) => {
      // Let go of first, so that two states are never held together.
      if (view && size - view.state.size > MAX_REPLAY) view = undefined
      view ??= new View(await loadSnapshot(this.#store, size, shortcut))
      await replay(this.#store, view.state, size, skill)
      return view
    }
    return this.#turns.run(() => work(reach))
  }
}
