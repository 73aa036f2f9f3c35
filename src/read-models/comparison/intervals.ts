// The 90% interval of a difference in scores, with and without pairing. docs/comparing.md gives the method and its record.
import type { Verdict } from '../../protocol/routes/comparisons.ts'
import { countWhile, groupBy, sumOf } from '../../ranking/collections.ts'

/** The normal distribution's 95% quantile. */
const Z = 1.6448536269514722
/** More tasks than this are not worth naming. */
const MOST_TASKS = 1e9

export interface Interval {
  difference: number
  low: number
  high: number
}

/** The interval if there were `times` as many tasks, with the same results. */
export type IntervalAt = (times: number) => Interval

export type Tally = (readonly [value: number, count: number])[]

/**
 * The 5% quantile of the values' mean under Dirichlet weights, by Barndorff-Nielsen's saddlepoint approximation r*.
 * At the saddlepoint each value weighs 1 / (value − pole), for a pole below them all, so the search is over that pole.
 */
function lowQuantile(tally: Tally, least: number): number {
  let quantile = least
  if (tally.every(([value]) => value === least)) return quantile
  for (let [near, far, step] = [-20, 16, 0]; step < 32; step++) {
    const middle = (near + far) / 2
    const pole = least - Math.exp(middle)
    const weights = sumOf(tally, ([value, count]) => count / (value - pole))
    const mean = sumOf(tally, ([value, count]) => (count * value) / (value - pole)) / weights
    const w = Math.sqrt(2 * sumOf(tally, ([value, count]) => count * Math.log1p((value - mean) / (mean - pole))))
    const u = Math.sqrt(sumOf(tally, ([value, count]) => count * ((value - mean) / (value - pole)) ** 2))
    if (w + Math.log(u / w) / w > Z) [near, quantile] = [middle, mean]
    else far = middle
  }
  return quantile
}

/** Values within a thousandth of the `largest` are merged at their mean, so that the search takes a bounded time. */
function tallyOf(values: readonly number[], largest: number): Tally {
  const bins = groupBy(values, (value) => value && Math.round((1000 * value) / largest))
  return [...bins.values()].map((bin) => [sumOf(bin, (value) => value) / bin.length, bin.length])
}

/**
 * Gaffke's bounds: each end is a quantile of the Bayesian bootstrap, with one more task that went badly for that end.
 * On passes and failures the interval leaves out 0 just when McNemar's exact test is significant.
 * `counted` is further differences, each with the number of tasks that have it.
 */
export function pairedInterval(differences: readonly number[], counted: Tally = []): IntervalAt {
  const more = counted.filter(([, count]) => count > 0)
  const largest = differences
    .concat(more.map(([value]) => value))
    .reduce((most, value) => Math.max(most, Math.abs(value)), 0)
  const tally = [...tallyOf(differences, largest), ...more]
  const difference = sumOf(tally, ([value, count]) => value * count) / sumOf(tally, ([, count]) => count)
  const changed = sumOf(differences, (value) => Number(value !== 0)) + sumOf(more, ([value, count]) => value && count)
  return (times) => {
    // The added task changes by as much as any did. A few small changes do not show that there are no large ones.
    const worst = -Math.max(largest, 1 / (times * changed + 1))
    const end = (sign: number): number =>
      sign * lowQuantile([...tally.map(([value, count]) => [sign * value, times * count] as const), [worst, 1]], worst)
    return { difference, low: end(1), high: end(-1) }
  }
}

export interface Mean {
  score: number
  tasks: number
}

/** How far Wilson's bound, with a continuity correction, lies below a score. No scores vary more than passes and failures. */
function reachBelow(score: number, tasks: number): number {
  const rate = Math.max(0, score - 0.5 / tasks)
  const spread = Z * Math.sqrt(tasks * rate * (1 - rate) + (Z * Z) / 4)
  return score - (tasks * rate + (Z * Z) / 2 - spread) / (tasks + Z * Z)
}

/** Newcombe's interval, for differences between independent means. Each weighs as much as its smaller side. */
export function unpairedInterval(means: readonly { old: Mean; new: Mean }[]): IntervalAt {
  const sizeOf = (part: (typeof means)[number]): number => Math.min(part.old.tasks, part.new.tasks)
  const total = sumOf(means, sizeOf)
  const parts = means.map((part) => ({ ...part, weight: sizeOf(part) / total }))
  const difference = sumOf(parts, (part) => part.weight * (part.new.score - part.old.score))
  return (times) => {
    const reach = (falling: 'old' | 'new', rising: 'old' | 'new'): number =>
      Math.sqrt(
        sumOf(parts, ({ weight, [falling]: a, [rising]: b }) => {
          const [down, up] = [reachBelow(a.score, times * a.tasks), reachBelow(1 - b.score, times * b.tasks)]
          return weight ** 2 * (down ** 2 + up ** 2)
        }),
      )
    const [low, high] = [difference - reach('new', 'old'), difference + reach('old', 'new')]
    return { difference, low: Math.max(-1, low), high: Math.min(1, high) }
  }
}

export function verdictOf({ low, high }: Interval, margin: number): Verdict {
  return low > 0 ? 'better' : high < 0 ? 'worse' : low > -margin ? 'no_worse' : 'cannot_tell'
}

/** About how many tasks, beyond these, would give a verdict. Null if no likely number would. */
export function tasksToTell(intervalAt: IntervalAt, tasks: number, margin: number): number | null {
  // Each count is 5% above the one before.
  const moreAt = (step: number): number => Math.ceil(1.05 ** step)
  const steps = Math.floor(Math.log(MOST_TASKS) / Math.log(1.05))
  const isOpen = (step: number): boolean => verdictOf(intervalAt(1 + moreAt(step) / tasks), margin) === 'cannot_tell'
  const first = countWhile(steps, isOpen)
  return first < steps ? Number(moreAt(first).toPrecision(2)) : null
}
