// The delegates on which difficulties are fitted: a bounded number for each scale, however large the pool.
import type { Policy } from '../protocol/policy.ts'
import { type Cell, CellStore, cellsOf, heavierFirst, sameCells } from './cells.ts'
import { remembered } from './collections.ts'
import type { Dossier } from './dossier.ts'
import type { Scale } from './sources.ts'

const SEATS = 32
/** Those next in line, so that a seat that falls free seldom takes a search of the whole pool. */
const RESERVES = 32

export type Members = ReadonlyMap<string, readonly Cell[]>

interface Bench {
  /** Heaviest first: the seats, then the reserves. */
  cells: Cell[]
  /** No cell that is left off the bench is heavier than this. */
  rival: Cell | undefined
}

const isShort = ({ cells, rival }: Bench): boolean => !!rival && cells.length < SEATS

/** Each scale seats its heaviest delegates that link it to another family, and those that do not. */
export class Panel {
  /** Whether the members, or their cells, are others than when they were last taken. */
  hasChanged = false
  readonly #bridges = new Map<Scale, Bench>()
  readonly #others = new Map<Scale, Bench>()
  readonly #singles = new Map<Scale, Bench>()
  /** The cells of each delegate that is on a bench. */
  readonly #benched = new Map<string, readonly Cell[]>()
  /** Everyone's cells as they will be in the next step. */
  readonly #latest = new CellStore()
  /** Those whose cells in this step are others, and those that are yet to be seated by their latest. */
  readonly #unsettled = new Set<string>()
  #due: string[] = []
  #step = -1
  #isShort = false
  readonly #policy: Policy
  readonly #recall: (delegate: string) => void

  /** `recall` asks for a delegate to be `put` again. */
  constructor(policy: Policy, recall: (delegate: string) => void) {
    this.#policy = policy
    this.#recall = recall
  }

  beginStep(step: number): void {
    if (step === this.#step) return
    this.#step = step
    this.#due = [...this.#due, ...this.#unsettled]
    this.#unsettled.clear()
  }

  put(dossier: Dossier): void {
    const { id } = dossier.delegate
    const step = this.#step
    const cells = cellsOf(dossier, this.#policy, step)
    const isUnsettled = dossier.evidence.standings.some((standing) => standing.step === step)
    if (isUnsettled) this.#unsettled.add(id)
    this.#latest.set(id, isUnsettled ? cellsOf(dossier, this.#policy, step + 1) : cells)
    this.#seat(id, cells)
  }

  /** Does a little of what must come before the members are taken. False when nothing is left. */
  settleOne(): boolean {
    const id = this.#due.pop()
    if (id !== undefined) {
      if (!this.#unsettled.has(id)) this.#seat(id, this.#latest.get(id))
      return true
    }
    const startsOver = this.#isShort && this.#benches().some(isShort)
    this.#isShort = false
    if (startsOver) this.#startOver()
    return startsOver
  }

  takeMembers(): Members {
    this.hasChanged = false
    const ids = new Set(this.#benches().flatMap(({ cells }) => cells.slice(0, SEATS).map(({ delegate }) => delegate)))
    return new Map([...ids].sort().map((id) => [id, this.#benched.get(id) as Cell[]]))
  }

  #startOver(): void {
    for (const map of [this.#bridges, this.#others, this.#singles, this.#benched]) map.clear()
    this.#due = [...this.#latest.delegates()]
    for (const id of this.#unsettled) this.#recall(id)
  }

  #seat(id: string, cells: readonly Cell[]): void {
    const old = this.#benched.get(id)
    if (old && sameCells(old, cells)) return
    if (old) this.#unseat(id, old)
    const benches = this.#benchesFor(cells)
    for (const cell of cells) {
      const bench = remembered(benches, cell.scale, (): Bench => ({ cells: [], rival: undefined }))
      if (bench.rival && heavierFirst(cell, bench.rival) >= 0) continue
      const place = bench.cells.findLastIndex((seated) => heavierFirst(seated, cell) <= 0) + 1
      bench.cells.splice(place, 0, cell)
      this.#benched.set(id, cells)
      this.hasChanged ||= place < SEATS
      if (bench.cells.length > SEATS + RESERVES) this.#dropLast(bench)
    }
  }

  #unseat(id: string, cells: readonly Cell[]): void {
    this.#benched.delete(id)
    const benches = this.#benchesFor(cells)
    for (const cell of cells) {
      const bench = benches.get(cell.scale) as Bench
      const place = bench.cells.indexOf(cell)
      if (place < 0) continue
      bench.cells.splice(place, 1)
      this.hasChanged ||= place < SEATS
      this.#isShort ||= isShort(bench)
    }
  }

  #dropLast(bench: Bench): void {
    bench.rival = bench.cells.pop() as Cell
    const { delegate } = bench.rival
    const cells = this.#benched.get(delegate) as Cell[]
    const benches = this.#benchesFor(cells)
    if (!cells.some((cell) => benches.get(cell.scale)?.cells.includes(cell))) this.#benched.delete(delegate)
  }

  #benches(): Bench[] {
    return [this.#bridges, this.#others, this.#singles].flatMap((kind) => [...kind.values()])
  }

  #benchesFor(cells: readonly Cell[]): Map<Scale, Bench> {
    if (cells.length < 2) return this.#singles
    return cells.some(({ scale }) => scale.family !== cells[0]?.scale.family) ? this.#bridges : this.#others
  }
}
