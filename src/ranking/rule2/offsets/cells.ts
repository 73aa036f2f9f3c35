// What the fit reads of a delegate: attestations, and routers' results as they stood when the present step began.
import type { Policy } from '../../../protocol/stored/policy.ts'
import { groupsOf, sumOf } from '../../collections.ts'
import { capped } from '../arithmetic.ts'
import { LIVE, type Scale } from '../evidence/owners.ts'
import { capOf, type Source, type Sources, showsDifficulty, weightAlone } from '../evidence/sources.ts'

/** One model's plain mean on one scale. */
export interface Cell {
  scale: Scale
  mean: number
  weight: number
  /** The log index of its author's enrolment. */
  enrolled: number
}

/** An earlier model's cells stay in the fit, so that one delegate's new version does not rescale all the others. */
export interface Cells {
  current: readonly Cell[]
  earlier: readonly Cell[]
}

const NONE: readonly Cell[] = []
export const NO_CELLS: Cells = { current: NONE, earlier: NONE }

export function cellsOf({ current, earlier }: Sources, policy: Policy, step: number): Cells {
  return { current: rowOf(current, policy, step), earlier: rowOf(earlier, policy, step) }
}

function rowOf(sources: readonly Source[], policy: Policy, step: number): readonly Cell[] {
  const cells: Cell[] = []
  for (const source of sources) {
    const { scale, stats, record, enrolled } = source
    const settled = record?.settled?.[0] === step ? record.settled : undefined
    const weight = record ? (settled?.[1] ?? stats.weight) : weightAlone(source, capOf(source, policy))
    if (weight > 0 && showsDifficulty(source))
      cells.push({ scale, mean: settled?.[2] ?? stats.plainMean, weight, enrolled })
  }
  return cells.length > 0 ? groupsOf(cells, ({ scale }) => scale).map((same) => pooled(same, policy)) : NONE
}

/** An owner's cells on one scale as one, under a cap. */
function pooled(cells: Cell[], { router_cap, benchmarked_cap }: Policy): Cell {
  const { scale, enrolled } = cells.reduce((a, b) => (b.enrolled < a.enrolled ? b : a))
  const total = sumOf(cells, ({ weight }) => weight)
  const mean = sumOf(cells, (cell) => cell.weight * cell.mean) / total
  const weight = scale.family === LIVE ? capped(total, router_cap) : Math.min(total, benchmarked_cap)
  return { scale, mean, weight, enrolled }
}
