// Page's CUSUM test, one result at a time: first for a fall and then, once one is found, for the way back.
import { likelihoodRatio } from '../rule2/arithmetic.ts'
import { WINDOW } from '../rule2/constants.ts'
import { fallenRate } from '../rule2/scores/change-detection.ts'

/**
 * `count` and `sum` give the usual rate, and stand still during a fall. The run is the results that suggest a fall. It holds
 * only numbers, so that it is one allocation.
 */
export type Detector = readonly [
  hasFallen: 0 | 1,
  ratio: number,
  count: number,
  sum: number,
  runCount: number,
  runSum: number,
]

export const FRESH: Detector = [0, 1, 2, 1, 0, 0]

/** A recovery is tested against a rate with at most this share of the usual odds. */
const STILL_FALLEN = 1 / 2

/** How far below the usual rate a run must be for a router to leave over it. */
const STEEP = 0.2

export const hasFallen = (detector: Detector): boolean => detector[0] === 1

/** Whether it has found no fall yet, but its evidence of a steep one has reached `odds`. */
export const suspects = (detector: Detector, odds: number): boolean =>
  detector[1] >= odds && !hasFallen(detector) && detector[3] / detector[2] - detector[5] / detector[4] >= STEEP

export const confirmed = ([, , ...sums]: Detector): Detector => [1, 1, ...sums]

/** The usual rate follows about the latest `WINDOW` results. */
function withResult(detector: Detector, value: number, ratio: number, runCount: number, runSum: number): Detector {
  const kept = detector[2] < WINDOW ? 1 : 1 - 1 / WINDOW
  return [0, ratio, detector[2] * kept + 1, detector[3] * kept + value, runCount, runSum]
}

/** Adds a result to the usual rate without testing it. */
export const learn = (detector: Detector, value: number): Detector =>
  hasFallen(detector) ? detector : withResult(detector, value, detector[1], detector[4], detector[5])

/** `odds` is the likelihood ratio that it takes to find a fall or, after one, a recovery. */
export function test(detector: Detector, value: number, odds: number, expected?: number): Detector {
  const { 1: ratio, 2: count, 3: sum, 4: runCount, 5: runSum } = detector
  const usual = expected ?? sum / count
  if (hasFallen(detector)) {
    const back = Math.max(1, ratio * likelihoodRatio(value, usual, fallenRate(usual, runCount, runSum, STILL_FALLEN)))
    return back >= odds ? [0, 1, count, sum, 0, 0] : [1, back, count, sum, runCount + 1, runSum + value]
  }
  // Most results are full marks with no run before them, which are no evidence of a fall.
  const down =
    value === 1 && ratio === 1 ? 1 : ratio * likelihoodRatio(value, fallenRate(usual, runCount, runSum), usual)
  if (down >= odds) return [1, 1, count, sum, runCount + 1, runSum + value]
  if (down > 1) return withResult(detector, value, down, runCount + 1, runSum + value)
  return ratio === 1 && expected !== undefined ? detector : withResult(detector, value, 1, 0, 0)
}
