// Assessments laid out in columns, so that a query reads a few flat arrays and no objects.
import { LRUCache } from 'lru-cache'
import { CLAIM_TYPES, type ClaimType } from '../protocol/values.ts'
import { acceptsWorkFrom } from '../state/parties.ts'
import { Table } from '../state/table.ts'
import type { Assessment } from './assess.ts'
import { Board, type Columns, Mask, OwnBoard } from './columns.ts'

/** The filters that a delegate passes or fails whoever asks. */
const LABELS = {
  trust_domain: ({ delegate }: Assessment, domain: string): boolean => acceptsWorkFrom(delegate, domain),
  min_claim_type: ({ tier }: Assessment, least: string): boolean => tier >= CLAIM_TYPES.indexOf(least as ClaimType),
  issuer: ({ attested }: Assessment, name: string): boolean => attested.some(({ issuer }) => issuer === name),
  benchmark: ({ attested }: Assessment, name: string): boolean => attested.some(({ benchmark }) => benchmark === name),
}
export type Label = keyof typeof LABELS

/** With more changes than this, filling the columns again is quicker. */
const PATCHES = 2000
/** For all of a skill's boards together, at 60 to 90 bytes a slot. */
const BOARD_SLOTS = 1_500_000

/** A delegate as an owner that dissents sees it. */
type View = (shared: Assessment, viewer: string) => Assessment

export class Boards {
  readonly #view: View
  /** A delegate's place here is its slot in every column. */
  readonly #slots = new Table<Assessment | undefined>()
  /** The owners that have ever had a view of their own. The others share the common board. */
  readonly #dissenters = new Set<string>()
  readonly #common = new Board()
  readonly #boards = new LRUCache<string, Board>({
    maxSize: BOARD_SLOTS,
    sizeCalculation: ({ capacity }) => capacity + 1000,
  })
  readonly #masks = new LRUCache<string, Mask>({ max: 128 })

  constructor(view: View) {
    this.#view = view
  }

  put(id: string, assessment: Assessment | undefined): void {
    this.#slots.set(id, assessment)
    for (const owner of assessment?.dissenters ?? []) this.#dissenters.add(owner)
  }

  slotOf(id: string): number | undefined {
    return this.#slots.placeOf(id)
  }

  /** Whether the common board, from which the others are copied, has to be filled again. */
  get isFarBehind(): boolean {
    return this.#slots.revision - this.#common.revision > PATCHES
  }

  /** As `owner` sees the pool, or as most do. */
  board(owner?: string): Board {
    if (owner === undefined || !this.#dissenters.has(owner)) {
      this.#catchUp(this.#common)
      return this.#common
    }
    const view = (shared: Assessment): Assessment =>
      shared.dissenters.includes(owner) ? this.#view(shared, owner) : shared
    return this.#current(this.#boards, owner, () => new OwnBoard(() => this.board(), view))
  }

  /** The ranked delegates that pass the filter. */
  mask(label: Label, value: string): Mask {
    return this.#current(this.#masks, `${label}\n${value}`, () => new Mask((row) => LABELS[label](row, value)))
  }

  #current<C extends Columns>(cache: LRUCache<string, C>, key: string, create: () => C): C {
    const columns = cache.get(key) ?? create()
    if (this.#catchUp(columns)) {
      // The cache measures only what is new to it.
      cache.delete(key)
      cache.set(key, columns)
    }
    return columns
  }

  /** Says whether the columns were filled afresh. */
  #catchUp(columns: Columns): boolean {
    const { revision, values: shared, size: length } = this.#slots
    if (columns.revision === revision) return false
    const isPatchable = columns.capacity >= length && revision - columns.revision < Math.min(length, PATCHES)
    const changed = isPatchable && this.#slots.changedSince(columns.revision)
    if (changed) {
      for (const slot of changed) columns.write(slot, shared[slot])
    } else {
      columns.capacity = length + (length >> 3)
      columns.fill(shared)
    }
    columns.revision = revision
    return !changed
  }
}
