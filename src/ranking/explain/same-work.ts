// How far a source's scores lie from other owners' on the same benchmark, before any offset. A ranking fits an offset
// to each owner, so a source that adds the same to every score agrees with everyone afterwards, and shows only here.

import type { TrackRecord } from '../../protocol/rankings.ts'
import { groupsOf, sumOf } from '../collections.ts'
import { capped, clamp, medians, rounded } from '../rule2/arithmetic.ts'
import { THIN } from '../rule2/constants.ts'
import { isIndependent, type Source, showsDifficulty } from '../rule2/evidence/sources.ts'

/** A gap must be this large, and this many standard errors, to be worth a reader's suspicion. */
const [NOTABLE, STANDARD_ERRORS] = [0.03, 3]

export interface Gap {
  gap: number
  variance: number
  influence: number
  /** How many other owners it is measured against. */
  owners: number
}

function pooled(sources: Source[]): { mean: number; tasks: number } {
  const tasks = sumOf(sources, ({ stats }) => stats.weight)
  return { mean: sumOf(sources, ({ stats }) => stats.weight * stats.plainMean) / tasks, tasks }
}

/** One for each kind of work on which both `own` and another owner have measured a delegate. */
export function gapsOf(own: Source[], all: Source[]): Gap[] {
  const graded = own.filter((source) => isIndependent(source) && source.stats.weight > 0)
  return groupsOf(graded, ({ scale }) => scale.family).flatMap((mine) => {
    const { scale, owner } = mine[0] as Source
    const rivals = all.filter(
      (other) =>
        showsDifficulty(other) &&
        other.stats.weight > 0 &&
        other.scale.family === scale.family &&
        other.owner !== owner,
    )
    const others = groupsOf(rivals, (other) => other.owner).map(pooled)
    if (others.length === 0) return []
    const { mean, tasks } = pooled(mine)
    // Of two medians the nearer is taken, so that one flatterer among the others does not make an honest source look harsh.
    const middle = clamp(mean, ...medians(others.map((other) => [other.mean, 1])))
    const joint = capped(tasks, sumOf(others, (other) => other.tasks) / others.length)
    const rate = clamp((mean + middle) / 2, 0.05, 0.95)
    const variance = (rate * (1 - rate)) / joint
    return { gap: mean - middle, variance, influence: capped(joint, THIN), owners: others.length }
  })
}

function meanGap(gaps: Gap[]): { compared: number; bias: number; isClear: boolean } {
  const total = sumOf(gaps, ({ influence }) => influence)
  if (total === 0) return { compared: 0, bias: 0, isClear: false }
  const bias = sumOf(gaps, ({ influence, gap }) => influence * gap) / total
  const error = Math.sqrt(sumOf(gaps, ({ influence, variance }) => influence * influence * variance)) / total
  const isClear = Math.abs(bias) > Math.max(NOTABLE, STANDARD_ERRORS * error)
  return { compared: gaps.length, bias: rounded(bias), isClear }
}

/** A gap from one other owner does not say which of the two is off, so those are judged apart from the rest. */
export function summariseGaps(gaps: Gap[]): TrackRecord['same_work'] {
  if (gaps.length === 0) return null
  const corroborated = meanGap(gaps.filter(({ owners }) => owners > 1))
  const disputed = meanGap(gaps.filter(({ owners }) => owners === 1))
  const { compared, bias } = [corroborated, disputed].find(({ isClear }) => isClear) ?? meanGap(gaps)
  if (corroborated.isClear) return { compared, bias, finding: bias > 0 ? 'higher' : 'lower' }
  return { compared, bias, finding: disputed.isClear ? 'differs' : 'in_line' }
}
