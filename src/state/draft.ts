import { State } from './state.ts'
import { Table } from './table.ts'

type Undo = [changes: Map<string, unknown>, key: string, before: unknown]

/** Changes that lie over a table. It can be read by key, and not listed. */
class Overlay<V> extends Table<V> {
  readonly changes = new Map<string, V>()
  readonly #base: Table<V>
  readonly #undo: Undo[]

  constructor(base: Table<V>, undo: Undo[]) {
    super()
    this.#base = base
    this.#undo = undo
  }

  override get(key: string): V | undefined {
    return this.changes.get(key) ?? this.#base.get(key)
  }

  override set(key: string, value: V): void {
    this.#undo.push([this.changes, key, this.changes.get(key)])
    this.changes.set(key, value)
  }
}

/** Entries that are not durable yet, on top of a state that they leave as it is until `merge`. */
export class Draft extends State {
  readonly #base: State
  readonly #undo: Undo[] = []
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
    for (const [changes, key, before] of this.#undo.splice(0).reverse()) {
      if (before === undefined) changes.delete(key)
      else changes.set(key, before)
    }
    Object.assign(this, this.#kept)
  }

  merge(): void {
    for (const [name, table] of this.tables) {
      const target = this.#base.table(name)
      for (const [key, value] of (table as Overlay<unknown>).changes) target.set(key, value, this.size - 1)
    }
    this.#base.size = this.size
    this.#base.at = this.at
  }

  protected override newTable(name: string): Table<unknown> {
    return new Overlay(this.#base.table(name), this.#undo)
  }
}
