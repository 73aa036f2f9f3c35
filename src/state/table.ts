import { fail, quote } from '../protocol/errors.ts'

const JOURNAL_LENGTH = 1 << 15

/**
 * A map of immutable JSON values. A change replaces the value, so a snapshot is a shallow copy and a cache can compare
 * by identity. Rows are never removed, and each keeps its place: the order of its first appearance in the log.
 */
export class Table<V> {
  readonly #places: Map<string, number>
  readonly #sharesPlaces: boolean
  #keys: string[] = []
  #values: V[] = []
  #changedAt: number[] = []
  readonly #log: { readonly size: number }
  #journal: number[] = []
  #revision = 0

  /** `log.size` is the index of the entry that is being applied. A past table shares the places of its `later` self. */
  constructor(log: { readonly size: number } = { size: 0 }, later?: Table<V>) {
    this.#log = log
    this.#places = later ? later.#places : new Map()
    this.#sharesPlaces = !!later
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

  /** For each row, a log index after which no entry has changed it. */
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
    const place = this.#places.get(key)
    return place !== undefined && place < this.#keys.length ? place : undefined
  }

  at(place: number): V {
    return this.#values[place] as V
  }

  get(key: string): V | undefined {
    const place = this.placeOf(key)
    return place === undefined ? undefined : this.at(place)
  }

  /** Returns the row's place. */
  set(key: string, value: V, index = this.#log.size): number {
    let place = this.#places.get(key)
    if (this.#sharesPlaces && (place === undefined || place > this.#keys.length))
      fail('LOG_INCONSISTENT', `a stored entry about ${quote(key)} has changed since it was first read`)
    if (place === undefined) {
      place = this.#keys.length
      this.#places.set(key, place)
    }
    this.setAt(place, key, value, index)
    return place
  }

  /** For a key whose place is known here, or in the later table. */
  setAt(place: number, key: string, value: V, index: number): void {
    if (place === this.#keys.length) this.#keys.push(key)
    this.#values[place] = value
    this.#changedAt[place] = index
    if (this.#journal.length === 2 * JOURNAL_LENGTH) this.#journal = this.#journal.slice(JOURNAL_LENGTH)
    this.#journal.push(place)
    this.#revision++
  }

  protected copyRowsOf(original: Table<V>): void {
    this.#keys = original.#keys.slice()
    this.#values = original.#values.slice()
    this.#changedAt = original.#changedAt.slice()
  }

  /** The places changed since `revision`, with repeats; undefined when that is too long ago to tell. */
  changedSince(revision: number): number[] | undefined {
    const start = this.#journal.length - (this.#revision - revision)
    return start < 0 ? undefined : this.#journal.slice(start)
  }
}
