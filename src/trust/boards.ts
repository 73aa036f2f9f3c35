// Assessments laid out in columns, so that a query reads a few flat arrays and no objects.
import { LRUCache } from 'lru-cache'
import { acceptsWorkFrom } from '../state/parties.ts'
import { Table } from '../state/table.ts'
import type { Assessment } from './assess.ts'
import { isIndependent } from './dossier.ts'

/** In a column, where a value is not known. It fails any bound, and sorts last. */
export const NO_TRUST = -1
export const NO_AMOUNT = Number.MAX_VALUE

/** The filters that a delegate passes or fails whoever asks. */
export const LABELS = {
  trust_domain: ({ dossier }: Assessment, domain: string): boolean => acceptsWorkFrom(dossier.delegate, domain),
  issuer: ({ dossier }: Assessment, issuer: string): boolean =>
    dossier.readings.some((reading) => reading.attestation?.issuer === issuer && isIndependent(reading)),
  benchmark: ({ dossier }: Assessment, benchmark: string): boolean =>
    dossier.readings.some((reading) => reading.attestation?.benchmark === benchmark && isIndependent(reading)),
}

interface Viewing {
  viewOf(shared: Assessment, viewer: string): Assessment
}

/** Something with a value in each delegate's slot, which catches up when it is next read. */
abstract class Columns {
  revision = -1
  capacity = 0
  abstract allocate(capacity: number): void
  abstract write(slot: number, shared: Assessment | undefined): void
}

/** The pool as one owner sees it. */
export class Board extends Columns {
  rows: (Assessment | undefined)[] = []
  trust = new Float64Array()
  cost = new Float64Array()
  latency = new Float64Array()
  /** The tier, or -1 where the slot's delegate is not ranked. */
  tier = new Int8Array()
  readonly #view: (shared: Assessment) => Assessment

  constructor(view: (shared: Assessment) => Assessment) {
    super()
    this.#view = view
  }

  allocate(capacity: number): void {
    this.trust = new Float64Array(capacity)
    this.cost = new Float64Array(capacity)
    this.latency = new Float64Array(capacity)
    this.tier = new Int8Array(capacity)
  }

  write(slot: number, shared: Assessment | undefined): void {
    const row = shared && this.#view(shared)
    this.rows[slot] = row
    this.trust[slot] = row?.quality?.low ?? NO_TRUST
    this.cost[slot] = row?.cost_per_call_usd ?? NO_AMOUNT
    this.latency[slot] = row?.latency_ms ?? NO_AMOUNT
    this.tier[slot] = row?.tier ?? -1
  }
}

class Mask extends Columns {
  passes = new Uint8Array()
  readonly #test: (row: Assessment) => boolean

  constructor(test: (row: Assessment) => boolean) {
    super()
    this.#test = test
  }

  allocate(capacity: number): void {
    this.passes = new Uint8Array(capacity)
  }

  write(slot: number, shared: Assessment | undefined): void {
    this.passes[slot] = Number(!!shared && this.#test(shared))
  }
}

export class Boards {
  readonly #viewing: Viewing
  /** Each delegate's slot. Setting it again records that the slot's assessment has changed. */
  readonly #slots = new Table<number>()
  readonly #shared: (Assessment | undefined)[] = []
  /** The owners that have ever had a view of their own. The others share one board. */
  readonly #dissenters = new Set<string>()
  readonly #boards = new LRUCache<string, Board>({ max: 32 })
  readonly #masks = new LRUCache<string, Mask>({ max: 256 })

  constructor(viewing: Viewing) {
    this.#viewing = viewing
  }

  put(id: string, assessment: Assessment | undefined): void {
    const slot = this.#slots.get(id) ?? this.#shared.length
    this.#slots.set(id, slot)
    this.#shared[slot] = assessment
    for (const owner of assessment?.dissenters ?? []) this.#dissenters.add(owner)
  }

  slotOf(id: string): number | undefined {
    return this.#slots.get(id)
  }

  board(owner: string): Board {
    const viewer = this.#dissenters.has(owner) ? owner : ''
    return this.#current(this.#boards, viewer, () => new Board((shared) => this.#viewing.viewOf(shared, viewer)))
  }

  /** 1 in the slot of each ranked delegate that passes the filter; of every one, without a value. */
  mask(label: keyof typeof LABELS, value: string | undefined): Uint8Array {
    const key = value === undefined ? '' : `${label}\n${value}`
    return this.#current(this.#masks, key, () => new Mask((row) => value === undefined || LABELS[label](row, value)))
      .passes
  }

  #current<C extends Columns>(cache: LRUCache<string, C>, key: string, create: () => C): C {
    let columns = cache.get(key)
    if (!columns) cache.set(key, (columns = create()))
    const { revision } = this.#slots
    if (columns.revision === revision) return columns

    const { length } = this.#shared
    const isPatchable = columns.capacity >= length && revision - columns.revision < length
    const changed = isPatchable && this.#slots.changedSince(columns.revision)
    if (columns.capacity < length) {
      columns.capacity = length + (length >> 2)
      columns.allocate(columns.capacity)
    }
    for (const slot of changed ? changed.map((id) => this.#slots.get(id) as number) : this.#shared.keys()) {
      columns.write(slot, this.#shared[slot])
    }
    columns.revision = revision
    return columns
  }
}
