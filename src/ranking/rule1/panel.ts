// The results on which difficulties are fitted: those of a bounded number of delegates for each scale.
import type { Rule1Policy } from '../../protocol/stored/policy.ts'
import { compareText, groupsOf, remembered, sameItems } from './collections.ts'
import { type Dossier, isFirsthand, isIndependent } from './dossier.ts'
import type { Scale } from './sources.ts'
import { SCORE_UNIT, settledRecord } from './standings.ts'
import { saturate } from './statistics.ts'

const SEATS = 32
/** Bounds on one delegate's cells, so that a flood of benchmark names crowds no others out. */
const CELLS = 32
const CELLS_PER_OWNER = 8

/** One delegate's result on one scale. */
export interface Cell {
  delegate: string
  scale: Scale
  mean: number
  weight: number
}

/** Each member's cells, in order of id. */
export type Members = ReadonlyMap<string, readonly Cell[]>

const heavierFirst = (a: Cell, b: Cell): number => b.weight - a.weight || compareText(a.delegate, b.delegate)

export const sameCells = (some: readonly Cell[], others: readonly Cell[]): boolean =>
  sameItems(
    some,
    others,
    (a, b) => a.delegate === b.delegate && a.scale.key === b.scale.key && a.mean === b.mean && a.weight === b.weight,
  )

/** A delegate's cells, with observations as they stood when `step` began. */
export function cellsOf({ delegate, readings }: Dossier, policy: Rule1Policy, step: number): Cell[] {
  const cells: Cell[] = []
  for (const reading of readings) {
    const { scale, standings } = reading
    if (reading.attestation) {
      if (isFirsthand(reading)) cells.push({ delegate: delegate.id, scale, mean: reading.mean, weight: reading.weight })
      continue
    }
    if (reading.hearsay || !isIndependent(reading)) continue
    let count = 0
    let score = 0
    for (const standing of standings) {
      const [tasks, sum] = settledRecord(standing, step)
      count += tasks
      score += sum
    }
    const mean = Math.min(1, score / SCORE_UNIT / count)
    if (count > 0) cells.push({ delegate: delegate.id, scale, mean, weight: saturate(count, policy.router_cap) })
  }
  if (cells.length <= CELLS_PER_OWNER) return cells
  return groupsOf(cells.sort(heavierFirst), ({ scale }) => scale.owner)
    .flatMap((own) => own.slice(0, CELLS_PER_OWNER))
    .sort(heavierFirst)
    .slice(0, CELLS)
}

function kindOf(cells: readonly Cell[]): string {
  if (cells.length < 2) return 'one scale'
  return cells.some(({ scale }) => scale.family !== cells[0]?.scale.family) ? 'several families' : 'one family'
}

/** Each scale seats its heaviest delegates of each kind, so that those which link it to others are not crowded out. */
export function seatPanel(everyone: readonly (readonly Cell[])[]): Members {
  const benches = new Map<string, { cell: Cell; all: readonly Cell[] }[]>()
  for (const all of everyone) {
    const kind = kindOf(all)
    for (const cell of all) remembered(benches, `${kind}\n${cell.scale.key}`, () => []).push({ cell, all })
  }
  const seated = [...benches.values()].flatMap((bench) =>
    bench.sort((a, b) => heavierFirst(a.cell, b.cell)).slice(0, SEATS),
  )
  seated.sort((a, b) => compareText(a.cell.delegate, b.cell.delegate))
  return new Map(seated.map(({ cell, all }) => [cell.delegate, all]))
}
