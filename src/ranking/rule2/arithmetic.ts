// Only operations that IEEE 754 fixes, so that every runtime computes the same bits.
import { sortBy } from '../../state/sort.ts'

export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value))

/** Six places keep rounding error from ordering equal delegates. */
export const rounded = (value: number): number => Math.round(value * 1e6) / 1e6

/** What `count` tasks weigh under a cap, which may be infinite. */
export const capped = (count: number, cap: number): number => count / (1 + count / cap)

export const rateOf = (odds: number): number => odds / (1 + odds)

/** What `rate` becomes on work whose odds of success are `oddsRatio` times as high. */
export const applyOddsRatio = (rate: number, oddsRatio: number): number =>
  (rate * oddsRatio) / (1 - rate + rate * oddsRatio)

/** The likelihood ratio of a pass or a failure under two rates. It is a fair bet on any score between them too. */
export const likelihoodRatio = (score: number, rate: number, against: number): number =>
  (score * rate) / against + ((1 - score) * (1 - rate)) / (1 - against)

export type Weighted = readonly [value: number, weight: number]

/** The lower and the upper median, which differ only where the weight splits evenly. */
export function medians(points: readonly Weighted[]): [lower: number, upper: number] {
  const sorted = sortBy(points.slice(), (point) => point[0])
  let rest = sorted.reduce((sum, point) => sum + point[1], 0)
  const tie = rest * 1e-9
  for (let place = 0; ; place++) {
    const [value, weight] = sorted[place] as Weighted
    rest -= 2 * weight
    if (rest <= tie) return [value, rest < -tie ? value : (sorted[place + 1]?.[0] ?? value)]
  }
}

export function median(points: readonly Weighted[]): number {
  const [lower, upper] = medians(points)
  return (lower + upper) / 2
}

/** The highest rate from `low` to `high` that passes `test`, given that all lower ones do. */
export function highestRate(low: number, high: number, test: (rate: number) => boolean): number {
  for (let halving = 0; halving < 24; halving++) {
    const middle = (low + high) / 2
    if (test(middle)) low = middle
    else high = middle
  }
  return high
}
