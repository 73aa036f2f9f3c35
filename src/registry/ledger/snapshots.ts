// Snapshots of the state, so that start-up and `as_of` replay only a tail. They are a cache: the log can rebuild them.
import { promisify } from 'node:util'
import { gunzip, gzip } from 'node:zlib'
import { fail } from '../../protocol/errors.ts'
import { isSameJson } from '../../protocol/parse.ts'
import { State } from '../../state/state.ts'
import type { Table } from '../../state/table.ts'
import type { SnapshotPart, Store } from '../ports.ts'
import { breathe } from './slices.ts'

/** Raise this when the shape of any row changes: older snapshots are then passed over. */
const SNAPSHOT_VERSION = 1
const PART_LENGTH = 256 * 1024
const PARTS_PER_TURN = 64

/** A table that has not changed keeps the parts of an earlier snapshot. */
type Parts = [size: number, count: number]

interface Manifest {
  at: number
  tables: [name: string, parts: Parts][]
}

const compress = promisify(gzip)
const decompress = promisify(gunzip)

/**
 * The latest snapshot of at most `size` entries, or the empty state.
 * Parties that are the same in a `later` state are shared with it, since most never change.
 */
export async function loadSnapshot(
  store: Store,
  size: number,
  only?: readonly string[],
  later?: State,
): Promise<State> {
  const state = new State()
  const snapshot = await store.latestSnapshot(size, SNAPSHOT_VERSION)
  if (!snapshot) return state
  const manifest: Manifest = JSON.parse(snapshot.manifest)
  state.size = snapshot.size
  state.at = manifest.at
  for (const [name, [savedAt, count]] of manifest.tables) {
    if (only && !only.includes(name)) continue
    const table = state.table(name)
    const read = (part: number): Promise<Buffer> => readPart(store, { size: savedAt, table: partName(name), part })
    let next = count > 0 ? read(0) : undefined
    for (let part = 1; next; part++) {
      const json = await next
      // The next part is inflated on another thread while this one is parsed.
      next = part < count ? read(part) : undefined
      await Promise.all([
        next,
        breathe().then(() => addRows(table, json, name === 'parties' ? later?.parties : undefined)),
      ])
    }
  }
  return state
}

async function readPart(store: Store, part: SnapshotPart): Promise<Buffer> {
  const data = await store.snapshotPart(part)
  if (data) return decompress(data, { chunkSize: 2 * PART_LENGTH })
  return fail(
    'LOG_INCONSISTENT',
    `the snapshot at ${part.size} is incomplete: empty the snapshots table, and it is rebuilt from the log`,
  )
}

function addRows(table: Table<unknown>, json: Buffer, later?: Table<unknown>): void {
  let previous: Record<string, unknown> = {}
  for (const [key, row] of JSON.parse(json.toString())) {
    const twin = later?.get(key)
    if (twin && isSameJson(twin, row)) {
      table.set(key, twin)
      continue
    }
    if (typeof row === 'object') {
      // Parsing gives every row its own copy of each string, and neighbours mostly hold the same ones.
      for (const name in row) if (row[name] === previous[name]) row[name] = previous[name]
      previous = row
    }
    table.set(row.id === key ? row.id : key, row)
  }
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
    if (this.#state.size >= latest + tail) await this.#save(tail)
    else this.#due = latest + tail
  }

  async #save(tail: number): Promise<void> {
    // Rows are immutable, so these shallow copies stay consistent while writes go on.
    const { size, at, tables } = this.#state
    const names = [...tables.keys()]
    const changed = [...tables]
      .filter(([name, table]) => this.#saved.get(name)?.revision !== table.revision)
      .map(([name, { revision, rows }]) => ({ name, revision, keys: [...rows.keys()], values: [...rows.values()] }))

    const total = changed.reduce((sum, { keys }) => sum + keys.length, 0)
    let done = 0
    for (const { name, revision, keys, values } of changed) {
      let part = 0
      for (let next = 0; next < keys.length; ) {
        if (this.#stopped) return
        // One part a turn leaves room for requests; under heavy writing, as many as it takes to end before the next is due.
        const pace = (1.25 * total * (this.#state.size - size)) / tail
        const saving: Promise<void>[] = []
        do {
          const rows = nextRows(keys, values, next)
          next += rows.length
          done += rows.length
          saving.push(this.#savePart({ size, table: partName(name), part: part++ }, rows))
        } while (next < keys.length && done < pace && saving.length < PARTS_PER_TURN)
        await Promise.all(saving)
      }
      this.#saved.set(name, { revision, parts: [size, part] })
    }
    const manifest: Manifest = { at, tables: names.map((name) => [name, this.#saved.get(name)?.parts as Parts]) }
    await this.#store.saveSnapshot(size, SNAPSHOT_VERSION, JSON.stringify(manifest))
  }

  async #savePart(part: SnapshotPart, rows: string[]): Promise<void> {
    await this.#store.saveSnapshotPart(part, await compress(`[${rows}]`, { level: 1, chunkSize: PART_LENGTH }))
  }
}

/** A part's worth of rows, as JSON. */
function nextRows(keys: string[], values: unknown[], start: number): string[] {
  const rows: string[] = []
  for (let next = start, length = 0; next < keys.length && length < PART_LENGTH; next++) {
    const row = JSON.stringify([keys[next], values[next]])
    rows.push(row)
    length += row.length
  }
  return rows
}
