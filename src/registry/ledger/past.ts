// The state as it was at an earlier size: a snapshot, and the same fold over the tail.
import { LRUCache } from 'lru-cache'
import type { Entry } from '../../protocol/entries.ts'
import { fail } from '../../protocol/errors.ts'
import { fold } from '../../state/fold.ts'
import { type State, tablesForRanking } from '../../state/state.ts'
import { Ranker } from '../../trust/index.ts'
import type { Store } from '../ports.ts'
import { leavesOf, readEntry } from './archive.ts'
import { loadSnapshot } from './snapshots.ts'

export interface View {
  state: State
  ranker: Ranker
}

const MAX_WAITING = 64

/** The whole state after `size` entries or, with a `skill`, what rankings and verifications in that skill read. */
export async function loadState(store: Store, size: number, skill?: string): Promise<State> {
  const state = await loadSnapshot(
    store,
    size,
    skill === undefined ? undefined : [...tablesForRanking(skill), 'key-holders'],
  )
  await replay(store, state, size, skill)
  return state
}

/** Brings `state` forward to `size` entries. */
export async function replay(store: Store, state: State, size: number, skill?: string): Promise<void> {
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
  readonly #views = new LRUCache<string, View>({
    max: 32,
    maxSize: 300_000,
    sizeCalculation: ({ state }) =>
      Math.min(
        300_000,
        [...state.tables.values()].reduce((sum, table) => sum + table.rows.size, 1),
      ),
    ttl: 60_000,
    ttlAutopurge: true,
  })
  #turn: Promise<unknown> = Promise.resolve()
  #waiting = 0

  constructor(store: Store) {
    this.#store = store
  }

  async view(size: number, skill: string): Promise<View> {
    const key = `${size}\n${skill}`
    return (
      this.#views.get(key) ??
      this.inTurn(async () => {
        const cached = this.#views.get(key)
        if (cached) return cached
        const state = await loadState(this.#store, size, skill)
        const view = { state, ranker: new Ranker(state) }
        this.#views.set(key, view)
        return view
      })
    )
  }

  /** Runs work that loads a past state. */
  async inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#waiting >= MAX_WAITING)
      fail('RATE_LIMITED', 'too many questions about the past are waiting: try again in a second')
    this.#waiting++
    const done = this.#turn.then(work)
    this.#turn = done.catch(() => {}).then(() => this.#waiting--)
    return done
  }
}
