// The delegates to which offsets are fitted: a bounded number for each scale, however large the skill.
import { compareText, remembered } from '../collections.ts'
import type { Cell, Census } from './census.ts'
import { PANEL } from './constants.ts'
import type { Scale } from './owners.ts'

interface Seat {
  id: string
  weight: number
}

const heavierFirst = (a: Seat, b: Seat): number => b.weight - a.weight || compareText(a.id, b.id)

/**
 * Each scale seats its heaviest delegates that link it to another family, and its heaviest that link it within its own.
 * Unlike the fit, it takes all routers for one family: otherwise the busy delegates that routers share with each other
 * would crowd out the few that link them to a benchmark.
 */
export class Panel {
  /** Their comparable cells, in the order of their ids. */
  readonly members: ReadonlyMap<string, readonly Cell[]>
  readonly #across = new Map<Scale, Seat[]>()
  readonly #within = new Map<Scale, Seat[]>()
  readonly #census: Census

  constructor(all: ReadonlyMap<string, readonly Cell[]>, census: Census) {
    this.#census = census
    for (const [id, cells] of all) {
      for (const [seats, seat] of this.#claims(id, cells)) {
        seats.splice(seats.findLastIndex((other) => heavierFirst(other, seat) < 0) + 1, 0, seat)
        if (seats.length > PANEL) seats.pop()
      }
    }
    const ids = new Set(
      [...this.#across.values(), ...this.#within.values()].flatMap((seats) => seats.map(({ id }) => id)),
    )
    this.members = new Map([...ids].sort().map((id) => [id, census.comparable(all.get(id) as Cell[])]))
  }

  /** Whether the panel could be another, now that a delegate has these cells. */
  isChangedBy(id: string, cells: readonly Cell[]): boolean {
    return this.members.has(id) || this.#claims(id, cells).length > 0
  }

  #claims(id: string, all: readonly Cell[]): [Seat[], Seat][] {
    const cells = this.#census.comparable(all)
    if (cells.length < 2) return []
    const kind = cells.some(({ scale }) => scale.family !== cells[0]?.scale.family) ? this.#across : this.#within
    const claims: [Seat[], Seat][] = []
    for (const { scale, weight } of cells) {
      const seats = remembered(kind, scale, (): Seat[] => [])
      const last = seats[PANEL - 1]
      if (!last || heavierFirst({ id, weight }, last) < 0) claims.push([seats, { id, weight }])
    }
    return claims
  }
}
