// The few delegates that plans are made of. One is of no use if a whole plan's worth of cheaper ones are all better.
import { PLAN_STEPS } from '../constants.ts'

/** A test to apply from the cheapest up: whether fewer than a plan's worth of those kept so far come within `margin`. */
export function usefulness<T>(meritOf: (item: T) => number, margin = 0): (item: T) => boolean {
  const best = new Array<number>(PLAN_STEPS).fill(Number.NEGATIVE_INFINITY)
  let bar = Number.NEGATIVE_INFINITY
  return (item) => {
    const merit = meritOf(item)
    if (merit <= bar) return false
    let place = 0
    for (; place < PLAN_STEPS - 1 && (best[place + 1] as number) < merit; place++)
      best[place] = best[place + 1] as number
    best[place] = merit
    bar = (best[0] as number) + margin
    return true
  }
}

/** At most `count` of `cheapestFirst`. The margin grows until so few are left, which keeps the whole range of prices. */
export function mostUseful<T>(cheapestFirst: T[], meritOf: (item: T) => number, count: number): T[] {
  let kept = cheapestFirst
  for (let margin = 0; kept.length > count; margin = 1.5 * margin + 0.005)
    kept = kept.filter(usefulness(meritOf, margin))
  return kept
}
