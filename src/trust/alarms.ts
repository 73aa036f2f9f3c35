// Notices when the latest results contradict a delegate's record.
import { DAY_MS, SCORE, STRIDE, UNANSWERED } from '../state/standings.ts'
import type { Reading } from './dossier.ts'
import { clamp, shift, sumOf } from './statistics.ts'

/** The first guess at a fall: a fifth of the odds, held as firmly as this many results. */
const FALL = 0.2
const FALL_WEIGHT = 2
/** Suspicion stops growing at this multiple of the alarm's odds, so that a few good results clear it. */
const CEILING = 20
/** How much lower the odds may be once the gloomiest witnesses are left out. */
const CONFIRMATION = 8

/** A recent result, as a value from 0 to 1, with the value that the record promises on that reporter's work. */
export interface Trial {
  index: number
  value: number
  expected: number
  reading: Reading
}

/** What an alarm is about: it maps a recent score to a value, or to nothing if the result does not bear on it. */
export type Aspect = (score: number) => number | undefined
export const QUALITY: Aspect = (score) => (score === UNANSWERED ? undefined : score)
export const AVAILABILITY: Aspect = (score) => (score === UNANSWERED ? 0 : 1)

export const latestOf = ({ standings }: Reading): number =>
  standings.reduce((at, standing) => Math.max(at, standing.at), 0)

const inOrder = (trials: Trial[]): Trial[] => trials.sort((a, b) => a.index - b.index)

export function trialsOf(reading: Reading, aspect: Aspect, promised: number): Trial[] {
  const expected = clamp(promised, 0.001, 0.999)
  const trials: Trial[] = []
  for (const { recent } of reading.standings) {
    for (let place = 0; place < recent.length; place += STRIDE) {
      const value = aspect(recent[place + SCORE] as number)
      if (value !== undefined) trials.push({ index: recent[place] as number, value, expected, reading })
    }
  }
  return reading.standings.length > 1 ? inOrder(trials) : trials
}

/**
 * The run of results, up to the latest, that is `odds` times likelier after a fall than under the record, if there is
 * one. This is Page's CUSUM test, with the size of the fall learnt from the run so far.
 */
export function findFall(trials: readonly Trial[], odds: number, fullOdds = odds): Trial[] | undefined {
  let ratio = 1
  let start = 0
  let sum = 0
  for (let place = 0; place < trials.length; place++) {
    const { value, expected } = trials[place] as Trial
    const guess = shift(expected, FALL)
    const fallen = Math.min(guess, (sum + guess * FALL_WEIGHT) / (place - start + FALL_WEIGHT))
    ratio = Math.min(
      fullOdds * CEILING,
      ratio * ((value * fallen) / expected + ((1 - value) * (1 - fallen)) / (1 - expected)),
    )
    sum += value
    if (ratio > 1) continue
    ratio = 1
    start = place + 1
    sum = 0
  }
  return ratio >= odds ? trials.slice(start) : undefined
}

/**
 * A fall that no minority can fake: it must still show, if less strongly, without the gloomiest of the owners that have
 * used the delegate lately. That leaves out one at least, and otherwise just under half of them.
 */
export function findSharedFall(byOwner: readonly Trial[][], odds: number): Trial[] | undefined {
  if (byOwner.length < 2) return undefined
  const run = findFall(inOrder(byOwner.flat()), odds)
  if (!run) return undefined
  const start = (run[0] as Trial).index
  const times = byOwner.map((trials) => latestOf((trials[0] as Trial).reading))
  const lately = times.reduce((a, b) => Math.max(a, b)) - DAY_MS
  const minority = Math.max(1, Math.ceil(times.filter((at) => at >= lately).length / 2) - 1)
  const gloom = (trials: Trial[]): number =>
    sumOf(trials, ({ index, value, expected }) => (index < start ? 0 : expected - value))
  const rest = byOwner.toSorted((a, b) => gloom(b) - gloom(a)).slice(minority)
  return findFall(inOrder(rest.flat()), odds / CONFIRMATION, odds)
}

export const meanOf = (run: readonly Trial[]): number => sumOf(run, ({ value }) => value) / run.length
