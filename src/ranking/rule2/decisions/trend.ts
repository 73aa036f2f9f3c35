// For decisions: the chance that a delegate has fallen since a reporter's record was made, by a two-state filter.

import { applyOddsRatio, likelihoodRatio } from '../arithmetic.ts'
import { BACKOFF, FALL, HAZARD, UNSEEN } from '../constants.ts'
import { codeAt, countOf, indexAt, mergeResults, resultsFrom } from '../evidence/packed-results.ts'
import type { ReporterRecord } from '../evidence/reporter-record.ts'
import { type Aspect, AVAILABILITY, HEALTHY, lately, QUALITY } from '../scores/change-detection.ts'

/** The calls in which a healthy delegate has one outage. A prior on availability is held as firmly as so many. */
export const HEALTHY_CALLS = 1 / (1 - HEALTHY)

export interface Trend {
  /** The count and sum of all the results, and of those from outside any fall. */
  count: number
  sum: number
  usualCount: number
  usualSum: number
  /** After the latest result: the chance of a fall, and the rate during it. */
  chance: number
  fallenRate: number
  /** The log indexes of the last result before the suspected fall, of its first, and of the latest. */
  since: number
  first: number
  latest: number
  /** The log indexes of the latest result that suggested a fall, and of the one that ended the last fall. */
  lastBad: number
  recovered: number
}

/** A fall is expected to end in proportion to how long it has lasted, which spaces retries further and further apart. */
export function chanceAt({ chance, since, first, latest }: Trend, index: number): number {
  const seen = latest - first
  // It may have begun any time after the last good result, but a long idle spell is no long fall.
  const unseen = seen > 0 ? Math.min(first - since, UNSEEN * seen) : first - since
  const lasted = BACKOFF * Math.max(1, seen + unseen)
  return (chance * lasted) / (lasted + Math.max(0, index - latest - 1))
}

/** `prior` is the rate to expect before any result, held as firmly as `firmness` results. */
function follow(results: string, aspect: Aspect, prior: number, firmness: number): Trend {
  const trend = {
    count: 0,
    sum: 0,
    usualCount: 0,
    usualSum: 0,
    chance: 0,
    fallenRate: 0,
    since: 0,
    first: 0,
    latest: 0,
    recovered: 0,
    lastBad: 0,
  }
  let fallenCount = 0
  let fallenSum = 0
  for (let place = 0, end = countOf(results); place < end; place++) {
    const value = aspect(codeAt(results, place))
    if (value === undefined) continue
    const index = indexAt(results, place)
    const lasting = chanceAt(trend, index)
    const before = lasting + HAZARD * (1 - lasting)
    // What is known of the fall counts as far as it is an old one that has lasted, and not a new one.
    const isOld = lasting / before
    if (isOld < 0.5) {
      trend.since = trend.count > 0 ? trend.latest : index - 1
      trend.first = index
    }
    fallenCount *= isOld
    fallenSum *= isOld
    const usual = (trend.usualSum + firmness * prior) / (trend.usualCount + firmness)
    const guess = applyOddsRatio(usual, FALL)
    const ratio = likelihoodRatio(value, Math.min(guess, (fallenSum + guess) / (fallenCount + 1)), usual)
    if (ratio > 1) trend.lastBad = index
    const odds = before * ratio
    const chance = odds / (odds + 1 - before)
    if (trend.chance > 0.5 && chance <= 0.5) trend.recovered = index
    trend.chance = chance
    fallenCount++
    fallenSum += value
    trend.fallenRate = Math.min(guess, (fallenSum + guess) / (fallenCount + 1))
    trend.count++
    trend.sum += value
    trend.usualCount += 1 - trend.chance
    trend.usualSum += (1 - trend.chance) * value
    trend.latest = index
  }
  return trend
}

export const NO_RESULTS = follow('', QUALITY, 0.5, 1)

const qualities = new WeakMap<ReporterRecord, Trend>()

export function qualityTrend(record: ReporterRecord): Trend {
  const trend = qualities.get(record) ?? follow(record.results, QUALITY, 0.5, 1)
  qualities.set(record, trend)
  return trend
}

/** `records` are one reporter's, for each of the delegate's models. */
export function availabilityTrend(records: ReporterRecord[], time: number): Trend {
  const parts = records.map(({ results }) => resultsFrom(results, lately(results, time)))
  return follow(mergeResults(parts), AVAILABILITY, HEALTHY, HEALTHY_CALLS)
}
