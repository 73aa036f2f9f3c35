// The delegates on which difficulties are fitted: a bounded number for each scale, however large the pool.

import type { Policy } from '../protocol/policy.ts'
import { SCORE_UNIT, settledRecord } from '../state/standings.ts'
import { compareText, groupBy, remembered } from './collections.ts'
import { type Dossier, isFirsthand } from './dossier.ts'
import type { Scale } from './sources.ts'
import { saturate } from './statistics.ts'

const SEATS = 32
/** Bounds on one delegate's cells, so that a flood of benchmark names neither slows the fit nor crowds others out. */
const CELLS = 32
const CELLS_PER_OWNER = 8

/** One delegate's result on one scale. */
export interface Cell {
  delegate: string
  scale: Scale
  mean: number
  weight: number
}

const heavierFirst = (a: Cell, b: Cell): number => b.weight - a.weight || compareText(a.delegate, b.delegate)

/** A delegate's cells, with observations as they stood when `step` began. */
export function cellsOf({ delegate, readings }: Dossier, policy: Policy, step: number): Cell[] {
  const cells: Cell[] = []
  for (const reading of readings) {
    const { scale, standings } = reading
    if (reading.attestation) {
      if (isFirsthand(reading)) cells.push({ delegate: delegate.id, scale, mean: reading.mean, weight: reading.weight })
      continue
    }
    if (reading.hearsay || reading.tier === 'self_claimed') continue
    let count = 0
    let score = 0
    for (const standing of standings) {
      const record = settledRecord(standing, step)
      count += record.count
      score += record.score
    }
    const mean = Math.min(1, score / SCORE_UNIT / count)
    if (count > 0) cells.push({ delegate: delegate.id, scale, mean, weight: saturate(count, policy.router_cap) })
  }
  if (cells.length <= CELLS_PER_OWNER) return cells
  const owners = groupBy(cells.sort(heavierFirst), ({ scale }) => scale.owner)
  return [...owners.values()]
    .flatMap((own) => own.slice(0, CELLS_PER_OWNER))
    .sort(heavierFirst)
    .slice(0, CELLS)
}

export function sameCells(a: readonly Cell[], b: readonly Cell[]): boolean {
  const same = ({ scale, mean, weight }: Cell, other?: Cell): boolean =>
    scale === other?.scale && mean === other.mean && weight === other.weight
  return a.length === b.length && a.every((cell, place) => same(cell, b[place]))
}

/** Each scale seats its heaviest delegates that link it to another family, and those that do not. */
export class Panel {
  readonly #bridges = new Map<Scale, Cell[]>()
  readonly #others = new Map<Scale, Cell[]>()
  readonly #singles = new Map<Scale, Cell[]>()
  readonly members = new Map<string, readonly Cell[]>()

  constructor(delegates: ReadonlyMap<string, readonly Cell[]>) {
    for (const cells of delegates.values()) {
      const benches = this.#benchesFor(cells)
      for (const cell of cells) {
        const bench = remembered(benches, cell.scale, (): Cell[] => [])
        if (!earnsSeat(bench, cell)) continue
        bench.splice(bench.findLastIndex((seated) => heavierFirst(seated, cell) <= 0) + 1, 0, cell)
        if (bench.length > SEATS) bench.pop()
      }
    }
    const benches = [this.#bridges, this.#others, this.#singles].flatMap((kind) => [...kind.values()])
    for (const id of [...new Set(benches.flat().map(({ delegate }) => delegate))].sort()) {
      this.members.set(id, delegates.get(id) as Cell[])
    }
  }

  /** Whether the panel would be another if these were the delegate's cells. */
  isAffectedBy(delegate: string, cells: readonly Cell[]): boolean {
    const benches = this.#benchesFor(cells)
    return this.members.has(delegate) || cells.some((cell) => earnsSeat(benches.get(cell.scale) ?? [], cell))
  }

  #benchesFor(cells: readonly Cell[]): Map<Scale, Cell[]> {
    if (cells.length < 2) return this.#singles
    return cells.some(({ scale }) => scale.family !== cells[0]?.scale.family) ? this.#bridges : this.#others
  }
}

const earnsSeat = (bench: Cell[], cell: Cell): boolean =>
  bench.length < SEATS || heavierFirst(cell, bench[SEATS - 1] as Cell) < 0
