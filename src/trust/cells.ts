// What the fit of difficulties reads of a delegate.
import type { Policy } from '../protocol/policy.ts'
import { SCORE_UNIT, settledRecord } from '../state/standings.ts'
import { compareText, groupBy } from './collections.ts'
import { type Dossier, isFirsthand, isIndependent } from './dossier.ts'
import type { Scale } from './sources.ts'
import { saturate } from './statistics.ts'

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

export const heavierFirst = (a: Cell, b: Cell): number => b.weight - a.weight || compareText(a.delegate, b.delegate)

/** A delegate's cells, with observations as they stood when `step` began. */
export function cellsOf({ delegate, readings }: Dossier, policy: Policy, step: number): Cell[] {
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
      const record = settledRecord(standing, step)
      count += record[0]
      score += record[1]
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

/** Keeps each delegate's cells as one list of bare numbers, at a quarter of the size. */
export class CellStore {
  readonly #numbers = new Map<string, number[]>()
  readonly #scales: Scale[] = []

  delegates(): IterableIterator<string> {
    return this.#numbers.keys()
  }

  set(delegate: string, cells: readonly Cell[]): void {
    const known = this.#numbers.get(delegate)
    const numbers = known?.length === 3 * cells.length ? known : new Array<number>(3 * cells.length)
    let place = 0
    for (const { scale, mean, weight } of cells) {
      this.#scales[scale.id] = scale
      numbers[place++] = scale.id
      numbers[place++] = mean
      numbers[place++] = weight
    }
    if (numbers !== known) this.#numbers.set(delegate, numbers)
  }

  get(delegate: string): Cell[] {
    const numbers = this.#numbers.get(delegate) as number[]
    const cells: Cell[] = []
    for (let place = 0; place < numbers.length; place += 3) {
      const scale = this.#scales[numbers[place] as number] as Scale
      cells.push({ delegate, scale, mean: numbers[place + 1] as number, weight: numbers[place + 2] as number })
    }
    return cells
  }
}
