// Who has measured whom on what, which decides the scale of a skill's scores.
import type { Policy } from '../../protocol/policy.ts'
import { compareText, groupsOf, remembered, sumOf } from '../collections.ts'
import { capped } from './arithmetic.ts'
import { LIVE, type Scale } from './owners.ts'
import { isIndependent, type Source } from './sources.ts'
import { capOf, weightAlone } from './votes.ts'

/** One delegate's plain mean on one scale. */
export interface Cell {
  scale: Scale
  mean: number
  weight: number
  /** The log index of its author's enrolment. */
  enrolled: number
}

/** What the fit reads of a delegate: issuers' word, and routers' as it stood when `step` began. */
export function cellsOf(sources: readonly Source[], policy: Policy, step: number): Cell[] {
  const cells: Cell[] = []
  for (const source of sources) {
    const { scale, tally, record, enrolled } = source
    const settled = record?.settled?.[0] === step ? record.settled : undefined
    const weight = record ? (settled?.[1] ?? tally.weight) : weightAlone(source, capOf(source, policy))
    if (weight > 0 && isIndependent(source) && !source.isPeer)
      cells.push({ scale, mean: settled?.[2] ?? tally.plainMean, weight, enrolled })
  }
  return groupsOf(cells, ({ scale }) => scale).map((same) => {
    const { scale, enrolled } = same.reduce((a, b) => (b.enrolled < a.enrolled ? b : a))
    const total = sumOf(same, ({ weight }) => weight)
    const mean = sumOf(same, (cell) => cell.weight * cell.mean) / total
    return {
      scale,
      mean,
      weight: scale.family === LIVE ? capped(total, policy.router_cap) : Math.min(total, policy.benchmarked_cap),
      enrolled,
    }
  })
}

/** Counts are whole numbers, so that adding and removing delegates in any order gives the same bits. */
export class Census {
  /** For each family, how many delegates took it, and how many on each owner's scale. */
  readonly families = new Map<string, { takers: number; scales: Map<Scale, number> }>()
  /** The delegates that routers have tried and no issuer has attested. */
  unattestedTried = 0

  /** A `sign` of -1 takes the delegate out again. */
  add(cells: readonly Cell[], sign: 1 | -1): void {
    if (cells.length > 0 && cells.every(({ scale }) => scale.family === LIVE)) this.unattestedTried += sign
    for (const same of groupsOf(cells, ({ scale }) => scale.family)) {
      const name = (same[0] as Cell).scale.family
      const family = remembered(this.families, name, () => ({ takers: 0, scales: new Map<Scale, number>() }))
      family.takers += sign
      if (family.takers === 0) this.families.delete(name)
      for (const { scale } of same) {
        family.scales.set(scale, (family.scales.get(scale) ?? 0) + sign)
        if (family.scales.get(scale) === 0) family.scales.delete(scale)
      }
    }
  }

  isShared(family: string): boolean {
    return (this.families.get(family)?.takers ?? 0) > 1
  }

  /** Whether it is a benchmark that no two delegates took. */
  isLone(family: string): boolean {
    return family !== LIVE && !this.isShared(family)
  }

  /** All that offsets depend on besides the panel: whether anyone is on the scale, and whether its family is shared. */
  outlineOf(scale: Scale): string {
    return `${this.families.get(scale.family)?.scales.has(scale)} ${this.isShared(scale.family)}`
  }

  /** Beside a benchmark that others took, one that nobody else took says nothing of how a delegate compares. */
  comparable<T extends { scale: Scale }>(items: readonly T[]): readonly T[] {
    if (items.length < 2 || !items.some(({ scale }) => this.isLone(scale.family))) return items
    const others = items.filter(({ scale }) => !this.isLone(scale.family))
    return others.some(({ scale }) => scale.family !== LIVE) ? others : items
  }

  /** The shared benchmark that most owners attest, then that most delegates took; live work only if there is none at all. */
  anchor(pinned?: string): string | undefined {
    if (pinned !== undefined && this.families.has(pinned)) return pinned
    const reach = [...this.families].map(([name, { takers, scales }]) => ({
      name,
      kind: name === LIVE ? 0 : takers > 1 ? 2 : 1,
      owners: scales.size,
      takers,
    }))
    reach.sort((a, b) => b.kind - a.kind || b.owners - a.owners || b.takers - a.takers || compareText(a.name, b.name))
    return reach[0]?.name
  }
}
