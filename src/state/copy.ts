// A copy of the state that can be changed, and that later entries leave as it is. It shares the rows themselves.
import { State } from './state.ts'
import { Table } from './table.ts'

/** The rows that one slice copies, unless a single table has more. */
const SLICE = 100_000
/** Making a table costs about as much as copying this many rows. */
const TABLE_COST = 100

/** It finds the copied keys through the original, since building a map of them would take far longer than the copy. */
class CopiedTable<V> extends Table<V> {
  readonly originalRevision: number
  readonly #original: Table<V>
  readonly #copied: number
  readonly #added = new Map<string, number>()

  constructor(original: Table<V>) {
    super()
    this.copyRowsOf(original)
    this.#original = original
    this.#copied = original.size
    this.originalRevision = original.revision
  }

  override placeOf(key: string): number | undefined {
    const place = this.#original.placeOf(key)
    return place !== undefined && place < this.#copied ? place : this.#added.get(key)
  }

  override set(key: string, value: V, index = 0): number {
    const place = this.placeOf(key) ?? this.size
    if (place === this.size) this.#added.set(key, place)
    this.setAt(place, key, value, index)
    return place
  }
}

/** `original` may grow between slices. The copy is of the state as it is in the last one. */
export function* copyOf(original: State): Generator<void, State> {
  const copy = new State()
  let rows = 0
  for (const [name, table] of original.tables) {
    copy.tables.set(name, new CopiedTable(table))
    rows += table.size + TABLE_COST
    if (rows < SLICE) continue
    rows = 0
    yield
  }
  for (const [name, table] of original.tables) {
    const { originalRevision } = copy.tables.get(name) as CopiedTable<unknown>
    if (originalRevision !== table.revision) copy.tables.set(name, new CopiedTable(table))
  }
  copy.size = original.size
  copy.at = original.at
  return copy
}
