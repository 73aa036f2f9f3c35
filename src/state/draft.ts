import { State } from './state.ts'
import { Table } from './table.ts'

/** Changes that lie over a table. It can be read by key and by place, and not listed. */
class Overlay<V> extends Table<V> {
  readonly changes = new Map<number, [key: string, value: V]>()
  readonly #added = new Map<string, number>()
  readonly #base: Table<V>
  readonly #undo: (() => void)[]

  constructor(base: Table<V>, undo: (() => void)[]) {
    super()
    this.#base = base
    this.#undo = undo
  }

  override get size(): number {
    return this.#base.size + this.#added.size
  }

  override placeOf(key: string): number | undefined {
    return this.#base.placeOf(key) ?? this.#added.get(key)
  }

  override at(place: number): V {
    return this.changes.get(place)?.[1] ?? this.#base.at(place)
  }

  override set(key: string, value: V): number {
    const { size, changes } = this
    const place = this.placeOf(key) ?? size
    const before = changes.get(place)
    if (place === size) this.#added.set(key, place)
    changes.set(place, [key, value])
    this.#undo.push(() => {
      if (place === size) this.#added.delete(key)
      if (before) changes.set(place, before)
      else changes.delete(place)
    })
    return place
  }
}

/** Entries that are not durable yet, on top of a state that they leave as it is until `merge`. */
export class Draft extends State {
  readonly #base: State
  readonly #undo: (() => void)[] = []
  #kept: Pick<State, 'size' | 'at'>

  constructor(base: State) {
    super()
    this.#base = base
    this.size = base.size
    this.at = base.at
    this.#kept = { size: this.size, at: this.at }
  }

  /** What has been changed so far is no longer undone by `rollBack`. */
  keep(): void {
    this.#undo.length = 0
    this.#kept = { size: this.size, at: this.at }
  }

  rollBack(): void {
    for (const undo of this.#undo.splice(0).reverse()) undo()
    Object.assign(this, this.#kept)
  }

  merge(): void {
    for (const [name, table] of this.tables) {
      const target = this.#base.table(name)
      for (const [key, value] of (table as Overlay<unknown>).changes.values()) target.set(key, value, this.size - 1)
    }
    this.#base.size = this.size
    this.#base.at = this.at
  }

  protected override newTable(name: string): Table<unknown> {
    return new Overlay(this.#base.table(name), this.#undo)
  }
}
