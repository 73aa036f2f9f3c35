// How much easier one scale is than the common one, in eighths of a log-odds, from the delegates that they share.
import exp from '@stdlib/math-base-special-exp'
import { type Measure, onScale, saturate } from './statistics.ts'

const STEPS_PER_LOG_ODDS = 8
const REACH = 6 * STEPS_PER_LOG_ODDS
/** The most that one delegate's misfit counts, in nats: beyond that, the fault is the delegate's and not the scale's. */
const MISFIT_CAP = 4
/** Of offsets that fit alike, the smallest wins. */
const TIE = 0.01
/** The weight, in tasks, that a delegate needs on two scales for them to count as linked. */
export const FIRM = 4
/** Misfit is biased for less than that, so such delegates together count as no more than this many: more would move a scale by chance. */
const FLIMSY_LINKS = 32
/** What a move costs. It is more than one delegate can supply, so it takes two. */
export const LEAP = MISFIT_CAP + 2

export const easeOf = (offset: number): number => (offset === 0 ? 1 : exp(offset / STEPS_PER_LOG_ODDS))

const EASES = Float64Array.from({ length: 2 * REACH + 1 }, (_, place) => easeOf(place - REACH))
const ROOTS = EASES.map(Math.sqrt)

/** One delegate's result on the scale in question, and what the other scales make of it. */
export interface Link {
  seen: Pick<Measure, 'mean' | 'weight'>
  expected: Measure
}

/** The offset with the least misfit and cost. Misfit is Hellinger's stand-in for the log-likelihood ratio. */
export function bestOffset(links: readonly Link[], costOf: (offset: number) => number): number {
  const totals = EASES.map((_, place) => costOf(place - REACH) + TIE * Math.abs(place - REACH))
  const flimsyShare = Math.min(1, FLIMSY_LINKS / links.filter(({ seen }) => seen.weight < FIRM).length)
  for (const { seen, expected } of links) {
    const weight = 4 * saturate(seen.weight, expected.weight) * (seen.weight < FIRM ? flimsyShare : 1)
    const quality = (onScale(expected, 1) * expected.weight + 0.5) / (expected.weight + 1)
    const odds = quality / (1 - quality)
    const successes = Math.sqrt(seen.mean * odds)
    const failures = Math.sqrt(1 - seen.mean)
    for (let place = 0; place < totals.length; place++) {
      const likeness =
        (successes * (ROOTS[place] as number) + failures) / Math.sqrt(1 + odds * (EASES[place] as number))
      totals[place] = (totals[place] as number) + Math.min(MISFIT_CAP, weight * (1 - likeness))
    }
  }
  let best = REACH
  for (let place = 0; place < totals.length; place++)
    if ((totals[place] as number) < (totals[best] as number)) best = place
  return best - REACH
}
