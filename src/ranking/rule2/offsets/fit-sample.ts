// The delegates to which offsets are fitted: a bounded number for each scale, however large the skill.
import { compareText, remembered } from '../../collections.ts'
import { FIT_SAMPLE } from '../constants.ts'
import type { Scale } from '../evidence/owners.ts'
import type { Cell, Cells } from './cells.ts'
import type { Coverage } from './coverage.ts'

interface Member {
  id: string
  weight: number
}

/** One model's cells, which compare two scales or more. */
export interface Row {
  delegate: string
  cells: readonly Cell[]
}

const heavierFirst = (a: Member, b: Member): number => b.weight - a.weight || compareText(a.id, b.id)

/**
 * Each scale contributes its heaviest delegates that link it to another family, and its heaviest that link it within its own.
 * Unlike the fit, it takes all routers for one family: otherwise the busy delegates that routers share with each other
 * would crowd out the few that link them to a benchmark.
 */
export class FitSample {
  readonly members: ReadonlySet<string>
  /** The members' rows, in the order of their ids. */
  readonly rows: Row[]
  readonly #across = new Map<Scale, Member[]>()
  readonly #within = new Map<Scale, Member[]>()
  readonly #coverage: Coverage

  constructor(all: ReadonlyMap<string, Cells>, coverage: Coverage) {
    this.#coverage = coverage
    for (const [id, cells] of all) {
      for (const [heaviest, member] of this.#claims(id, cells)) {
        heaviest.splice(heaviest.findLastIndex((other) => heavierFirst(other, member) < 0) + 1, 0, member)
        if (heaviest.length > FIT_SAMPLE) heaviest.pop()
      }
    }
    this.members = new Set([...this.#across.values(), ...this.#within.values()].flat().map(({ id }) => id))
    this.rows = [...this.members].sort().flatMap((id) => this.#rowsOf(id, all.get(id) as Cells))
  }

  /** Whether giving a delegate these cells could change the sample. */
  isChangedBy(id: string, cells: Cells): boolean {
    return this.members.has(id) || this.#claims(id, cells).length > 0
  }

  #rowsOf(delegate: string, { current, earlier }: Cells): Row[] {
    const comparable = this.#coverage.comparable(current)
    const rows = comparable.length > 1 ? [{ delegate, cells: comparable }] : []
    if (earlier.length > 1) rows.push({ delegate, cells: earlier })
    return rows
  }

  #claims(id: string, all: Cells): [Member[], Member][] {
    const claims: [Member[], Member][] = []
    for (const { cells } of this.#rowsOf(id, all)) {
      const kind = cells.some(({ scale }) => scale.family !== cells[0]?.scale.family) ? this.#across : this.#within
      for (const { scale, weight } of cells) {
        const heaviest = remembered(kind, scale, (): Member[] => [])
        const last = heaviest[FIT_SAMPLE - 1]
        if (!last || heavierFirst({ id, weight }, last) < 0) claims.push([heaviest, { id, weight }])
      }
    }
    return claims
  }
}
