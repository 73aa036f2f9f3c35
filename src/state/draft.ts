import { State } from './state.ts'
import { Table } from './table.ts'

interface Change<V> {
  place: number
  key: string
  value: V
  /** The value at the last `keep`, if the row was in the overlay by then. */
  kept: V | undefined
}

/** Changes that lie over a table. It can be read by key and by place, and not listed. */
class Overlay<V> extends Table<V> {
  /** By place. */
  readonly changes = new Map<number, Change<V>>()
  readonly #added = new Map<string, number>()
  readonly #base: Table<V>
  /** What has changed since the last `keep`, with repeats. */
  readonly #unkept: Change<V>[] = []

  constructor(base: Table<V>) {
    super()
    this.#base = base
  }

  override get size(): number {
    return this.#base.size + this.#added.size
  }

  override placeOf(key: string): number | undefined {
    return this.#base.placeOf(key) ?? this.#added.get(key)
  }

  override at(place: number): V {
    return this.changes.get(place)?.value ?? this.#base.at(place)
  }

  override set(key: string, value: V): number {
    const place = this.placeOf(key) ?? this.size
    if (place === this.size) this.#added.set(key, place)
    const change = this.changes.get(place) ?? { place, key, value, kept: undefined }
    change.value = value
    this.changes.set(place, change)
    this.#unkept.push(change)
    return place
  }

  /** Keeps the changes since the last call, or undoes them. */
  settle(keeps: boolean): void {
    for (const change of this.#unkept) {
      if (keeps) change.kept = change.value
      else if (change.kept !== undefined) change.value = change.kept
      else {
        this.changes.delete(change.place)
        this.#added.delete(change.key)
      }
    }
    this.#unkept.length = 0
  }
}

/** Entries that are not durable yet, on top of a state that they leave as it is until `merge`. */
export class Draft extends State {
  readonly #base: State
  #kept: Pick<State, 'size' | 'at'>

  constructor(base: State) {
    super()
    this.#base = base
    this.size = base.size
    this.at = base.at
    this.keepsAlerts = base.keepsAlerts
    this.#kept = { size: this.size, at: this.at }
  }

  /** What has been changed so far is no longer undone by `rollBack`. */
  keep(): void {
    for (const table of this.tables.values()) (table as Overlay<unknown>).settle(true)
    this.#kept = { size: this.size, at: this.at }
  }

  rollBack(): void {
    for (const table of this.tables.values()) (table as Overlay<unknown>).settle(false)
    Object.assign(this, this.#kept)
  }

  merge(): void {
    for (const [name, table] of this.tables) {
      const target = this.#base.table(name)
      for (const { key, value } of (table as Overlay<unknown>).changes.values()) target.set(key, value, this.size - 1)
    }
    this.#base.size = this.size
    this.#base.at = this.at
  }

  protected override newTable(name: string): Table<unknown> {
    return new Overlay(this.#base.table(name))
  }
}
