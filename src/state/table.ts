const JOURNAL_LENGTH = 1 << 15

/**
 * A map of immutable JSON values. A change replaces the value, so a snapshot is a shallow copy, a cache can compare
 * by identity, and a draft can lie over the table until its entries are durable.
 */
export class Table<V> {
  readonly #rows = new Map<string, V>()
  readonly #base: Table<V> | undefined
  #journal: string[] = []
  #revision = 0

  constructor(base?: Table<V>) {
    this.#base = base
  }

  /** Counts changes. It is local to this process: only caches may depend on it. */
  get revision(): number {
    return this.#revision
  }

  /** This layer's rows in the order of their first appearance: all of them, unless this is a draft. */
  get rows(): ReadonlyMap<string, V> {
    return this.#rows
  }

  get(key: string): V | undefined {
    return this.#rows.get(key) ?? this.#base?.get(key)
  }

  set(key: string, value: V): void {
    this.#rows.set(key, value)
    if (this.#base) return
    if (this.#journal.length === 2 * JOURNAL_LENGTH) this.#journal = this.#journal.slice(JOURNAL_LENGTH)
    this.#journal.push(key)
    this.#revision++
  }

  /** The keys changed since `revision`, with repeats; undefined when that is too long ago to tell. */
  changedSince(revision: number): string[] | undefined {
    const start = this.#journal.length - (this.#revision - revision)
    return start < 0 ? undefined : this.#journal.slice(start)
  }
}
