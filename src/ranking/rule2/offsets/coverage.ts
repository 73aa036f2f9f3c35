// Who has measured whom on what, which decides the scale of a skill's scores.
import { compareText, groupsOf, remembered } from '../../collections.ts'
import { LIVE, type Scale } from '../evidence/owners.ts'
import type { Cell } from './cells.ts'
import { benchmarkOf, TaskSets } from './task-sets.ts'

/** Counts are whole numbers, so that adding and removing delegates in any order gives the same bits. */
export class Coverage {
  /** For each family, how many delegates took it, and how many on each owner's scale. */
  readonly families = new Map<string, { takers: number; scales: Map<Scale, number> }>()
  /** The delegates that routers have tried and no issuer has attested. */
  unattestedTried = 0
  readonly taskSets: TaskSets

  constructor(taskSets = new TaskSets()) {
    this.taskSets = taskSets
  }

  /** Given the cells of a delegate's current model. A `sign` of -1 takes the delegate out again. */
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

  /** All that offsets depend on besides the fit's sample: whether anyone is on the scale, and whether its family is shared. */
  outlineOf(scale: Scale): string {
    return `${this.families.get(scale.family)?.scales.has(scale)} ${this.isShared(scale.family)}`
  }

  /** Beside a benchmark that others took, one that nobody else took says nothing of how a delegate compares. */
  comparable<T extends { scale: Scale }>(items: readonly T[]): readonly T[] {
    if (items.length < 2 || !items.some(({ scale }) => this.isLone(scale.family))) return items
    const others = items.filter(({ scale }) => !this.isLone(scale.family))
    return others.some(({ scale }) => scale.family !== LIVE) ? others : items
  }

  /**
   * The shared benchmark that most owners attest, then that most delegates took; live work only if there is none at all.
   * A benchmark stands for its commonest set of tasks.
   */
  anchor(pinned?: string): string | undefined {
    const commonest = (benchmark: string): string => this.taskSets.familyOf({ benchmark })
    if (pinned !== undefined && this.families.has(commonest(pinned))) return commonest(pinned)
    const eligible = [...this.families].filter(([name]) => name === LIVE || name === commonest(benchmarkOf(name)))
    const reach = eligible.map(([name, { takers, scales }]) => ({
      name,
      kind: name === LIVE ? 0 : takers > 1 ? 2 : 1,
      owners: scales.size,
      takers,
    }))
    reach.sort((a, b) => b.kind - a.kind || b.owners - a.owners || b.takers - a.takers || compareText(a.name, b.name))
    return reach[0]?.name
  }
}
