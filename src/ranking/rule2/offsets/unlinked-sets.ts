// The other sets of a shared benchmark whose difficulty is unknown. Their tasks may have been chosen to flatter.
import { wholeOf } from '../../../protocol/partial-runs.ts'
import { remembered } from '../../collections.ts'
import { LIVE } from '../evidence/owners.ts'
import type { Source } from '../evidence/sources.ts'
import type { Coverage } from './coverage.ts'
import { benchmarkOf } from './task-sets.ts'

export class UnlinkedSets {
  /** By family, the size of its benchmark's commonest set. */
  readonly wholes = new Map<string, number>()

  /** `linkedTo` gives the families to which a chain of fitted offsets leads from one. */
  constructor(coverage: Coverage, linkedTo: (family: string) => ReadonlySet<unknown>) {
    const components = new Map<string, ReadonlySet<unknown>>()
    for (const family of coverage.families.keys()) {
      const whole = family === LIVE ? undefined : coverage.taskSets.commonestOf(wholeOf(benchmarkOf(family)))
      if (!whole || whole.family === family || !coverage.isShared(whole.family)) continue
      const linked = remembered(components, whole.family, () => linkedTo(whole.family))
      if (!linked.has(family)) this.wholes.set(family, whole.size)
    }
  }

  /**
   * The share of the commonest set that a result on a smaller one can cover, and otherwise 1. Its score times this is
   * the least that it proves of the whole, however its tasks were chosen.
   */
  shareOf({ attestation, scale }: Source): number {
    const whole = this.wholes.get(scale.family)
    return attestation && whole ? Math.min(1, attestation.sample_size / whole) : 1
  }

  /** The tasks that it lacks count as failed. That is only a bound, so it also weighs less the more it lacks. */
  discount(term: { source: Source; mean: number; weight: number }): void {
    if (this.wholes.size === 0) return
    const share = this.shareOf(term.source)
    term.mean *= share
    term.weight *= share
  }

  /** Leaves out a result on a smaller set, where there is also one on the whole. */
  withoutRedundant(sources: readonly Source[]): readonly Source[] {
    if (this.wholes.size === 0) return sources
    const onWhole = sources.filter((source) => source.attestation && this.shareOf(source) === 1)
    const benchmarks = new Set(onWhole.map(({ attestation }) => wholeOf(attestation?.benchmark)))
    return sources.filter(
      (source) => this.shareOf(source) === 1 || !benchmarks.has(wholeOf(source.attestation?.benchmark)),
    )
  }
}
