// Flat arrays with a slot for each delegate, kept in step with a table of rows.
import type { Table } from '../../state/table.ts'
import { bitAt, bitsFor, setBit } from './bits.ts'

/** With more changes than this, filling the columns again is quicker. */
const PATCHES = 2000

/** Columns catch up with their table when they are next read. A row's place in it is its slot. */
export abstract class Columns<T> {
  revision = -1
  capacity = 0
  /** Starts again, with room for `capacity` slots. */
  protected abstract fill(rows: readonly (T | undefined)[]): void
  protected abstract write(slot: number, row: T | undefined): void

  catchUp(table: Table<T | undefined>): this {
    const { revision, values: rows, size } = table
    if (this.revision === revision) return this
    const isPatchable = this.capacity >= size && revision - this.revision < Math.min(size, PATCHES)
    const changed = isPatchable && table.changedSince(this.revision)
    if (changed) {
      for (const slot of changed) this.write(slot, rows[slot])
    } else {
      this.capacity = size + (size >> 3)
      this.fill(rows)
    }
    this.revision = revision
    return this
  }
}

/** The slots whose rows pass a test. */
export class Mask<T> extends Columns<T> {
  passes = bitsFor(0)
  /** How many pass. */
  count = 0
  readonly #test: (row: T) => boolean

  constructor(test: (row: T) => boolean) {
    super()
    this.#test = test
  }

  protected fill(rows: readonly (T | undefined)[]): void {
    this.passes = bitsFor(this.capacity)
    this.count = 0
    for (let slot = 0; slot < rows.length; slot++) this.write(slot, rows[slot])
  }

  protected write(slot: number, row: T | undefined): void {
    const passes = !!row && this.#test(row)
    this.count += Number(passes) - bitAt(this.passes, slot)
    setBit(this.passes, slot, passes)
  }
}
