// The rule's arithmetic. Only operations that IEEE 754 fixes, so that every runtime computes the same bits.
import type { Quality } from '../../protocol/rankings.ts'

/** The normal quantile of a 90% interval. */
const Z_90 = 1.645
/** Evidence of less weight than this, in tasks, is thin. */
export const THIN = 10

/** A mean score, what it weighs in tasks, and the odds ratio of the scale on which it was measured. */
export interface Measure {
  mean: number
  weight: number
  ease: number
}

export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value))

/** Six places keep rounding error from ordering equal delegates. */
export const rounded = (value: number): number => Math.round(value * 1e6) / 1e6

export const saturate = (count: number, cap: number): number => (count * cap) / (count + cap)

/** The score that `score` becomes on work whose odds of success are `ease` times as high. */
export function shift(score: number, ease: number): number {
  return ease === 1 ? score : (score * ease) / (1 - score + score * ease)
}

export const onScale = ({ mean, ease }: Measure, target: number): number => shift(mean, target / ease)

/** The standard error of a mean of `weight` results. */
export const standardError = (mean: number, weight: number): number => Math.sqrt((mean * (1 - mean)) / weight)

export function sumOf<T>(items: readonly T[], of: (item: T) => number): number {
  let sum = 0
  for (const item of items) sum += of(item)
  return sum
}

export const weightOf = ({ weight }: { weight: number }): number => weight

export type Weighted = readonly [value: number, weight: number]

/** Sorts `points`. Where the weight splits evenly, it is midway between the two sides. */
export function weightedMedian(points: Weighted[]): number {
  points.sort(([a], [b]) => a - b)
  let rest = sumOf(points, (point) => point[1])
  const tie = rest * 1e-9
  for (let place = 0; ; place++) {
    const [value, weight] = points[place] as Weighted
    rest -= 2 * weight
    if (rest <= tie) return rest < -tie ? value : (value + (points[place + 1]?.[0] ?? value)) / 2
  }
}

/** A vote's part in a median. It is nearly full at a few dozen tasks, so that no claim of size buys a majority. */
export const sayOf = ({ weight }: { weight: number }): number => saturate(weight, THIN) / THIN

/** The most likely quality given all of `parts`, on their median scale. On one scale it is their weighted mean. */
export function combine(parts: readonly Measure[]): Measure {
  const first = parts[0] as Measure
  let weight = 0
  let successes = 0
  let isOneScale = true
  for (const part of parts) {
    isOneScale &&= part.ease === first.ease
    weight += part.weight
    successes += part.weight * part.mean
  }
  const ease = isOneScale ? first.ease : weightedMedian(parts.map((part) => [part.ease, sayOf(part)]))
  const mean = parts.length === 1 ? first.mean : Math.min(1, successes / weight)
  if (isOneScale || mean === 1) return { mean, weight, ease }

  // Expected successes are concave in the odds, so Newton's method climbs to the root from below.
  let odds = 0
  for (let round = 0; round < 64; round++) {
    let missing = successes
    let slope = 0
    for (const part of parts) {
      const failures = 1 / (1 + odds * part.ease)
      missing -= part.weight * (1 - failures)
      slope += part.weight * part.ease * failures * failures
    }
    if (missing < weight * 1e-12) break
    odds += missing / slope
  }
  return { mean: (odds * ease) / (1 + odds * ease), weight, ease }
}

/** The Beta posterior's mean from a flat prior, with Wilson's closed form for its interval, on the common scale. */
export function posterior({ mean, weight, ease }: Measure): Quality {
  const spread = Z_90 * Z_90
  const centre = (mean * weight + spread / 2) / (weight + spread)
  const margin = (Z_90 * Math.sqrt(mean * (1 - mean) * weight + spread / 4)) / (weight + spread)
  const common = (score: number): number => rounded(shift(clamp(score, 0, 1), 1 / ease))
  return {
    estimate: common((mean * weight + 1) / (weight + 2)),
    low: common(centre - margin),
    high: common(centre + margin),
  }
}
