// Page's CUSUM test, one result at a time: first for a fall and then, once one is found, for the way back.
import { applyOddsRatio, likelihoodRatio } from '../rule2/arithmetic.ts'
import { WINDOW } from '../rule2/constants.ts'
import { LEAST_FALL } from '../rule2/scores/change-detection.ts'

/** `count` and `sum` give the usual rate, and stand still during a fall. The run is the results that suggest a fall. */
export type Detector = readonly [
  hasFallen: boolean,
  ratio: number,
  count: number,
  sum: number,
  runCount: number,
  runSum: number,
]

export const FRESH: Detector = [false, 1, 2, 1, 0, 0]

/** A recovery is tested against a rate with at most this share of the usual odds. */
const STILL_FALLEN = 1 / 2

/** Adds a result to the usual rate, which follows about the latest `WINDOW`, without testing it. */
export function learn(detector: Detector, value: number): Detector {
  const [hasFallen, ratio, count, sum, runCount, runSum] = detector
  if (hasFallen) return detector
  const kept = count < WINDOW ? 1 : 1 - 1 / WINDOW
  return [false, ratio, count * kept + 1, sum * kept + value, runCount, runSum]
}

/** A fall and a recovery each need a likelihood ratio of `odds`, so that neither follows the other by chance. */
export function test(detector: Detector, value: number, odds: number, expected?: number): Detector {
  const [hasFallen, ratio, count, sum, runCount, runSum] = detector
  const usual = expected ?? sum / count
  const highest = applyOddsRatio(usual, hasFallen ? STILL_FALLEN : LEAST_FALL)
  const fallen = Math.min(highest, (runSum + highest) / (runCount + 1))
  if (hasFallen) {
    const back = Math.max(1, ratio * likelihoodRatio(value, usual, fallen))
    return back >= odds ? [false, 1, count, sum, 0, 0] : [true, back, count, sum, runCount + 1, runSum + value]
  }
  const down = ratio * likelihoodRatio(value, fallen, usual)
  if (down >= odds) return [true, 1, count, sum, runCount + 1, runSum + value]
  if (down <= 1 && ratio === 1 && expected !== undefined) return detector
  const [, , newCount, newSum] = learn(detector, value)
  return down > 1 ? [false, down, newCount, newSum, runCount + 1, runSum + value] : [false, 1, newCount, newSum, 0, 0]
}
