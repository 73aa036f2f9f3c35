// The simulator's own arithmetic, so that the truth does not lean on a rule that it examines.
import exp from '@stdlib/math-base-special-exp'

export function sumOf<T>(items: readonly T[], of: (item: T) => number): number {
  let sum = 0
  for (const item of items) sum += of(item)
  return sum
}

export const meanOf = (values: readonly number[]): number => sumOf(values, (value) => value) / values.length

export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value))

/** What `quality` becomes on work that is easier by so many log-odds. */
export function onEasierWork(quality: number, easier: number): number {
  if (easier === 0) return quality
  const oddsRatio = exp(easier)
  return (quality * oddsRatio) / (1 - quality + quality * oddsRatio)
}
