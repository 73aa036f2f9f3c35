// The state as it was at an earlier size: a snapshot, and the same fold over the tail.
import { LRUCache } from 'lru-cache'
import type { Entry } from '../../protocol/entries.ts'
import { fail } from '../../protocol/errors.ts'
import { EarlierAttestations } from '../../state/earlier-attestations.ts'
import { fold } from '../../state/fold.ts'
import { type State, skillTableName, tablesForRanking } from '../../state/state.ts'
import { Ranker } from '../../trust/index.ts'
import type { Store } from '../ports.ts'
import { breathe, leavesOf, readEntry } from './archive.ts'
import { loadSnapshot } from './snapshots.ts'

export interface View {
  state: State
  ranker: Ranker
}

const MAX_WAITING = 64

/** The rows of the past states that are kept. A larger state is kept alone. */
const KEPT_ROWS = 100_000

/** The whole state after `size` entries. */
export async function loadState(store: Store, size: number): Promise<State> {
  const state = await loadSnapshot(store, size)
  await replay(store, state, size)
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

/** Does the long work that a ranking would begin with, a slice at a time. Undefined when there is none. */
export function warm(ranker: Ranker, skill: string, time: number): Promise<void> | undefined {
  const slices = ranker.prepare(skill, time)
  if (!slices) return undefined
  return (async () => {
    while (!slices.next().done) await breathe()
  })()
}

/** Past states for `as_of`. They are built one at a time, so that their memory is bounded. */
export class Past {
  readonly #store: Store
  readonly #live: State
  readonly #views = new LRUCache<string, View>({ maxSize: KEPT_ROWS, ttl: 60_000, ttlAutopurge: true })
  #turn: Promise<unknown> = Promise.resolve()
  #waiting = 0

  constructor(store: Store, live: State) {
    this.#store = store
    this.#live = live
  }

  async view(size: number, skill: string): Promise<View> {
    const key = `${size}\n${skill}`
    return (
      this.#views.get(key) ??
      this.inTurn(async () => {
        const cached = this.#views.get(key)
        if (cached) return cached
        // Room is made first, so that an old state and the new one are never held together.
        const rows = Math.min(
          KEPT_ROWS,
          1000 + this.#live.parties.rows.size / 4 + 2 * this.#live.evidence(skill).rows.size,
        )
        while (this.#views.calculatedSize + rows > KEPT_ROWS) this.#views.pop()
        const state = await this.load(size, skill)
        const view = { state, ranker: new Ranker(state) }
        this.#views.set(key, view, { size: Math.floor(rows) })
        return view
      })
    )
  }

  /** What rankings and verifications in `skill` read, after `size` entries. Call it in turn. */
  async load(size: number, skill: string): Promise<State> {
    const attestations = skillTableName('attestations', skill)
    const tables = tablesForRanking(skill).filter((name) => name !== attestations)
    const state = await loadSnapshot(this.#store, size, [...tables, 'key-holders'], this.#live)
    state.tables.set(attestations, new EarlierAttestations(this.#live.attestations(skill), state.size))
    await replay(this.#store, state, size, skill)
    return state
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
