const JOURNAL_LENGTH = 1 << 15

/**
 * A map of immutable JSON values. A change replaces the value, so a snapshot is a shallow copy and a cache can compare
 * by identity. Rows are never removed, and each keeps its place: the order of its first appearance in the log.
 */
export class Table<V> {
  readonly #places = new Map<string, number>()
  readonly #keys: string[] = []
  readonly #values: V[] = []
  readonly #changedAt: number[] = []
  readonly #log: { readonly size: number }
  #journal: number[] = []
  #revision = 0

  /** `log.size` is the index of the entry that is being applied. */
  constructor(log: { readonly size: number } = { size: 0 }) {
    this.#log = log
  }

  /** Counts changes. It is local to this process: only caches may depend on it. */
  get revision(): number {
    return this.#revision
  }

  /** By place, like `values` and `changedAt`. These lists are the table's own, and change with it. */
  get keys(): readonly string[] {
    return this.#keys
  }

  get values(): readonly V[] {
    return this.#values
  }

  /** No entry after this one has changed the row. */
  get changedAt(): readonly number[] {
    return this.#changedAt
  }

  get size(): number {
    return this.#keys.length
  }

  *[Symbol.iterator](): Generator<[string, V]> {
    for (const [place, key] of this.#keys.entries()) yield [key, this.#values[place] as V]
  }

  placeOf(key: string): number | undefined {
    return this.#places.get(key)
  }

  get(key: string): V | undefined {
    const place = this.#places.get(key)
    return place === undefined ? undefined : this.#values[place]
  }

  set(key: string, value: V, index = this.#log.size): void {
    let place = this.#places.get(key)
    if (place === undefined) {
      place = this.#keys.push(key) - 1
      this.#places.set(key, place)
    }
    this.#values[place] = value
    this.#changedAt[place] = index
    if (this.#journal.length === 2 * JOURNAL_LENGTH) this.#journal = this.#journal.slice(JOURNAL_LENGTH)
    this.#journal.push(place)
    this.#revision++
  }

  /** The places changed since `revision`, with repeats; undefined when that is too long ago to tell. */
  changedSince(revision: number): number[] | undefined {
    const start = this.#journal.length - (this.#revision - revision)
    return start < 0 ? undefined : this.#journal.slice(start)
  }
}
