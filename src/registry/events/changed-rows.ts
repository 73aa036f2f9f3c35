import type { Table } from '../../state/table.ts'

/** Remembers how far each table has been read. */
export class ChangedRows {
  readonly #revisions = new WeakMap<Table<unknown>, number>()

  /** The places that have changed since the last call: all of them at first, or if that was too long ago to tell. */
  placesIn(table: Table<unknown>): Iterable<number> {
    const revision = this.#revisions.get(table)
    if (revision === table.revision) return []
    this.#revisions.set(table, table.revision)
    const changed = revision === undefined ? undefined : table.changedSince(revision)
    return changed ? new Set(changed) : table.keys.keys()
  }

  hasAny(table: Table<unknown>): boolean {
    const revision = this.#revisions.get(table)
    this.#revisions.set(table, table.revision)
    return revision !== table.revision
  }
}
