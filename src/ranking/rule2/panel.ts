// The delegates to which offsets are fitted: a bounded number for each scale, however large the skill.
import { compareText, remembered } from '../collections.ts'
import type { Cell, Cells } from './cells.ts'
import type { Census } from './census.ts'
import { PANEL } from './constants.ts'
import type { Scale } from './owners.ts'

interface Seat {
  id: string
  weight: number
}

/** One model's cells, which compare two scales or more. */
export interface Row {
  delegate: string
  cells: readonly Cell[]
}

const heavierFirst = (a: Seat, b: Seat): number => b.weight - a.weight || compareText(a.id, b.id)

/**
 * Each scale seats its heaviest delegates that link it to another family, and its heaviest that link it within its own.
 * Unlike the fit, it takes all routers for one family: otherwise the busy delegates that routers share with each other
 * would crowd out the few that link them to a benchmark.
 */
export class Panel {
  readonly members: ReadonlySet<string>
  /** The members' rows, in the order of their ids. */
  readonly rows: Row[]
  readonly #across = new Map<Scale, Seat[]>()
  readonly #within = new Map<Scale, Seat[]>()
  readonly #census: Census

  constructor(all: ReadonlyMap<string, Cells>, census: Census) {
    this.#census = census
    for (const [id, cells] of all) {
      for (const [seats, seat] of this.#claims(id, cells)) {
        seats.splice(seats.findLastIndex((other) => heavierFirst(other, seat) < 0) + 1, 0, seat)
        if (seats.length > PANEL) seats.pop()
      }
    }
    this.members = new Set([...this.#across.values(), ...this.#within.values()].flat().map(({ id }) => id))
    this.rows = [...this.members].sort().flatMap((id) => this.#rowsOf(id, all.get(id) as Cells))
  }

  /** Whether the panel could be another, now that a delegate has these cells. */
  isChangedBy(id: string, cells: Cells): boolean {
    return this.members.has(id) || this.#claims(id, cells).length > 0
  }

  #rowsOf(delegate: string, { current, earlier }: Cells): Row[] {
    const comparable = this.#census.comparable(current)
    const rows = comparable.length > 1 ? [{ delegate, cells: comparable }] : []
    if (earlier.length > 1) rows.push({ delegate, cells: earlier })
    return rows
  }

  #claims(id: string, all: Cells): [Seat[], Seat][] {
    const claims: [Seat[], Seat][] = []
    for (const { cells } of this.#rowsOf(id, all)) {
      const kind = cells.some(({ scale }) => scale.family !== cells[0]?.scale.family) ? this.#across : this.#within
      for (const { scale, weight } of cells) {
        const seats = remembered(kind, scale, (): Seat[] => [])
        const last = seats[PANEL - 1]
        if (!last || heavierFirst({ id, weight }, last) < 0) claims.push([seats, { id, weight }])
      }
    }
    return claims
  }
}
