// Snapshots of the state, so that start-up and `as_of` replay only a tail. They are a cache: the log can rebuild them.
import { promisify } from 'node:util'
import { gunzip, gzip } from 'node:zlib'
import { fail } from '../../protocol/errors.ts'
import { State } from '../../state/state.ts'
import type { Store } from '../ports.ts'

/** Raise this when the shape of any row changes: older snapshots are then passed over. */
const SNAPSHOT_VERSION = 1
const PART_LENGTH = 512 * 1024

/** A table that has not changed keeps the parts of an earlier snapshot. */
type Parts = [size: number, count: number]

interface Manifest {
  at: number
  tables: [name: string, parts: Parts][]
}

const compress = promisify(gzip)
const decompress = promisify(gunzip)

/** The latest snapshot of at most `size` entries, or the empty state. */
export async function loadSnapshot(store: Store, size: number, only?: readonly string[]): Promise<State> {
  const state = new State()
  const snapshot = await store.latestSnapshot(size, SNAPSHOT_VERSION)
  if (!snapshot) return state
  const manifest: Manifest = JSON.parse(snapshot.manifest)
  state.size = snapshot.size
  state.at = manifest.at
  for (const [name, [savedAt, count]] of manifest.tables) {
    if (only && !only.includes(name)) continue
    const table = state.table(name)
    for (let part = 0; part < count; part++) {
      const data = await store.snapshotPart({ size: savedAt, table: partName(name), part })
      if (!data)
        fail(
          'LOG_INCONSISTENT',
          `the snapshot at ${snapshot.size} is incomplete: empty the snapshots table, and it is rebuilt from the log`,
        )
      for (const [key, row] of JSON.parse((await decompress(data)).toString())) table.set(key, row)
    }
  }
  return state
}

const partName = (table: string): string => `${SNAPSHOT_VERSION}\n${table}`

export class Snapshotter {
  readonly #store: Store
  readonly #state: State
  readonly #minimumTail: number
  readonly #saved = new Map<string, { revision: number; parts: Parts }>()
  #due = 0
  #saving: Promise<void> | undefined
  #stopped = false

  constructor(store: Store, state: State, minimumTail: number) {
    this.#store = store
    this.#state = state
    this.#minimumTail = minimumTail
  }

  /** Starts a snapshot if the tail has grown long. */
  consider(): Promise<void> | undefined {
    if (this.#saving || this.#stopped || this.#state.size < this.#due) return undefined
    this.#saving = this.#saveIfDue().finally(() => {
      this.#saving = undefined
    })
    return this.#saving
  }

  async stop(): Promise<void> {
    this.#stopped = true
    await this.#saving?.catch(() => {})
  }

  async #saveIfDue(): Promise<void> {
    // A tail in proportion to the state keeps the cost for each entry constant.
    let rows = 0
    for (const table of this.#state.tables.values()) rows += table.rows.size
    const tail = Math.max(this.#minimumTail, Math.floor(rows / 4))
    this.#due = this.#state.size + tail
    // Another replica, or this one before a restart, may have saved one.
    const latest = (await this.#store.latestSnapshot(this.#state.size, SNAPSHOT_VERSION))?.size ?? 0
    if (this.#state.size >= latest + tail) await this.#save()
    else this.#due = latest + tail
  }

  async #save(): Promise<void> {
    // Rows are immutable, so these shallow copies stay consistent while writes go on.
    const { size, at, tables } = this.#state
    const names = [...tables.keys()]
    const changed = [...tables]
      .filter(([name, table]) => this.#saved.get(name)?.revision !== table.revision)
      .map(([name, { revision, rows }]) => ({ name, revision, keys: [...rows.keys()], values: [...rows.values()] }))

    for (const { name, revision, keys, values } of changed) {
      let part = 0
      for (let next = 0; next < keys.length; part++) {
        if (this.#stopped) return
        const rows: string[] = []
        for (let length = 0; next < keys.length && length < PART_LENGTH; next++) {
          rows.push(JSON.stringify([keys[next], values[next]]))
          length += (rows.at(-1) as string).length
        }
        await this.#store.saveSnapshotPart(
          { size, table: partName(name), part },
          await compress(`[${rows}]`, { level: 1 }),
        )
      }
      this.#saved.set(name, { revision, parts: [size, part] })
    }
    const manifest: Manifest = { at, tables: names.map((name) => [name, this.#saved.get(name)?.parts as Parts]) }
    await this.#store.saveSnapshot(size, SNAPSHOT_VERSION, JSON.stringify(manifest))
  }
}
