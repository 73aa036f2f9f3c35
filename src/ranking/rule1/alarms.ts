// Notices when the latest results contradict a delegate's record.

import { DAY_MS } from '../../protocol/values.ts'
import type { Reading } from './dossier.ts'
import { UNANSWERED } from './standings.ts'
import { clamp, shift, sumOf } from './statistics.ts'

/** The first guess at a fall: a fifth of the odds, held as firmly as this many results. */
const FALL = 0.2
const FALL_WEIGHT = 2
/** Suspicion stops growing at this multiple of the alarm's odds, so that a few good results clear it. */
const CEILING = 20
/** How much lower the odds may be once the gloomiest witnesses are left out. */
const CONFIRMATION = 8
/** Reports no further apart than this in the log are taken for one batch. */
const BATCH_GAP = 2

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

/** A run of results that contradicts the record. */
export interface Fall {
  run: Trial[]
  mean: number
  /** The occasions on which it has fallen short again since the alarm. A batch is one occasion, whatever its size. */
  strikes: number
}

export function latestOf({ standings }: Reading): number {
  let latest = 0
  for (const { at } of standings) if (at > latest) latest = at
  return latest
}

/** One owner's recent results, and what the record promises on its work. */
export interface Testimony {
  reading: Reading
  aspect: Aspect
  expected: number
}

export function testimonyOf(reading: Reading, aspect: Aspect, promised: number): Testimony {
  return { reading, aspect, expected: clamp(promised, 0.001, 0.999) }
}

/** In the order of the log. */
export function trialsOf(testimonies: readonly Testimony[]): Trial[] {
  const trials: Trial[] = []
  for (const { reading, aspect, expected } of testimonies) {
    for (const { recent } of reading.standings) {
      for (const { first_index, score } of recent) {
        const value = aspect(score)
        if (value !== undefined) trials.push({ index: first_index, value, expected, reading })
      }
    }
  }
  return trials.sort((a, b) => a.index - b.index)
}

/** The likelihood ratio of a pass or a failure. It is a fair bet on any score between them too. */
const stakeOn = (value: number, expected: number, fallen: number): number =>
  (value * fallen) / expected + ((1 - value) * (1 - fallen)) / (1 - expected)

/**
 * The run of results, up to the latest, that is `odds` times likelier after a fall than under the record, if there is
 * one. This is Page's CUSUM test, with the size of the fall learnt from the run so far.
 */
export function findFall(testimonies: readonly Testimony[], odds: number, fullOdds = odds): Fall | undefined {
  const trials = trialsOf(testimonies)
  let [ratio, start, sum, strikes, lastShort] = [1, 0, 0, 0, 0]
  for (let place = 0; place < trials.length; place++) {
    const { index, value, expected } = trials[place] as Trial
    const guess = shift(expected, FALL)
    const fallen = Math.min(guess, (sum + guess * FALL_WEIGHT) / (place - start + FALL_WEIGHT))
    if (value < expected) {
      if (ratio >= odds && index - lastShort > BATCH_GAP) strikes++
      lastShort = index
    }
    ratio = Math.min(fullOdds * CEILING, ratio * stakeOn(value, expected, fallen))
    sum += value
    if (ratio > 1) continue
    ratio = 1
    start = place + 1
    sum = strikes = 0
  }
  return ratio >= odds ? { run: trials.slice(start), mean: sum / (trials.length - start), strikes } : undefined
}

/**
 * A fall that no minority can fake: it must still show, if less strongly, without the gloomiest of the owners that have
 * used the delegate lately. That leaves out one at least, and otherwise just under half of them.
 */
export function findSharedFall(testimonies: readonly Testimony[], odds: number): Fall | undefined {
  const fall = testimonies.length > 1 && findFall(testimonies, odds)
  if (!fall) return undefined
  const times = testimonies.map(({ reading }) => latestOf(reading))
  const lately = times.reduce((a, b) => Math.max(a, b)) - DAY_MS
  const minority = Math.max(1, Math.ceil(times.filter((at) => at >= lately).length / 2) - 1)
  const gloom = new Map<Reading, number>()
  for (const { reading, value, expected } of fall.run) gloom.set(reading, (gloom.get(reading) ?? 0) + expected - value)
  const rest = testimonies.toSorted((a, b) => (gloom.get(b.reading) ?? 0) - (gloom.get(a.reading) ?? 0)).slice(minority)
  const confirmed = findFall(rest, odds / CONFIRMATION, odds)
  return confirmed && { ...confirmed, strikes: Math.min(fall.strikes, 2 * confirmed.strikes) }
}

export const meanOf = (run: readonly Trial[]): number => sumOf(run, ({ value }) => value) / run.length
