// Whether a reporter's results show a fall or an outage, by Page's CUSUM test.
import type { Policy } from '../../../protocol/stored/policy.ts'
import { dayOf } from '../../../protocol/values.ts'
import { groupsOf } from '../../collections.ts'
import { applyOddsRatio, likelihoodRatio, median, type Weighted } from '../arithmetic.ts'
import { RECENT } from '../constants.ts'
import {
  codeAt,
  countOf,
  dayAt,
  FAILED,
  FULL_MARKS,
  firstOfDay,
  UNAVAILABLE,
  UNGRADED,
} from '../evidence/packed-results.ts'
import { isIndependent, type Source } from '../evidence/sources.ts'

/** The share of calls that a healthy delegate answers. */
export const HEALTHY = 0.95
/** A fall leaves at most this share of the odds. */
const LEAST_FALL = 1 / 3
/** Evidence of a fall stops growing at this multiple of the alarm's odds, so that a few good results end an outage. */
const HEADROOM = 100

/** A result's value, from 0 to 1, if it bears on the question. */
export type Aspect = (code: number) => number | undefined

export const GRADE: Aspect = (code) => (code <= FULL_MARKS ? code / FULL_MARKS : undefined)
export const QUALITY: Aspect = (code) => (code === FAILED ? 0 : GRADE(code))
export const COMPLETION: Aspect = (code) => (code > UNGRADED ? undefined : Number(code !== FAILED))
export const AVAILABILITY: Aspect = (code) => Number(code !== UNAVAILABLE)

/** The place of the first result of today or yesterday: older ones say nothing of availability. */
export const lately = (results: string, time: number): number => firstOfDay(results, dayOf(time) - 1)

/** Whether it has seen an outage today or yesterday. */
export const hadOutage = ({ stats }: Source, time: number): boolean => stats.outageDay >= dayOf(time) - 1

/** The rate during a fall from `usual`, as a run of results suggests it. It has at most `oddsLeft` of the usual odds. */
export function fallenRate(usual: number, runCount: number, runSum: number, oddsLeft = LEAST_FALL): number {
  const highest = applyOddsRatio(usual, oddsLeft)
  return Math.min(highest, (runSum + highest) / (runCount + 1))
}

/**
 * The alarm rises when a run is `odds` times likelier after a fall than at the `expected` rate, which by default is the
 * mean so far. It stays up until no evidence of the fall is left, and meanwhile the mean stands still: one that sank
 * towards the fallen rate would lower the alarm, and chance would raise it again.
 */
function isAlarmed(results: string, from: number, aspect: Aspect, odds: number, expected?: number): boolean {
  let [count, sum, runCount, runSum, ratio, isUp] = [2, 1, 0, 0, 1, false]
  for (let place = from; place < countOf(results); place++) {
    const value = aspect(codeAt(results, place))
    if (value === undefined) continue
    const rate = expected ?? sum / count
    ratio = Math.min(odds * HEADROOM, ratio * likelihoodRatio(value, fallenRate(rate, runCount, runSum), rate))
    if (!isUp) {
      count++
      sum += value
    }
    runCount++
    runSum += value
    isUp = ratio >= odds || (isUp && ratio > 1)
    if (ratio > 1) continue
    ratio = 1
    runCount = runSum = 0
  }
  return isUp
}

export function seesFall({ record }: Source, { alarm_odds }: Policy): boolean {
  if (!record) return false
  const { results, failed } = record
  return isAlarmed(results, 0, GRADE, alarm_odds) || (failed > 0 && isAlarmed(results, 0, COMPLETION, alarm_odds))
}

export function seesOutage(source: Source, { alarm_odds }: Policy, time: number): boolean {
  const { record } = source
  if (!record || !hadOutage(source, time)) return false
  return isAlarmed(record.results, lately(record.results, time), AVAILABILITY, alarm_odds, HEALTHY)
}

/** Whether its results can raise an alarm: a router's can, and those of the viewer's own delegates. */
export const canAlarm = (source: Source, viewer?: string): boolean =>
  !!source.record && isIndependent(source) && (!source.isPeer || source.owner === viewer)

/** By owner, the reporters that have called the delegate today or yesterday. */
export function currentReporters(sources: readonly Source[], time: number, viewer?: string): Source[][] {
  const isCurrent = ({ record }: Source): boolean =>
    !!record && dayAt(record.results, countOf(record.results) - 1) >= dayOf(time) - 1
  const current = sources.filter((source) => canAlarm(source, viewer) && isCurrent(source))
  return groupsOf(current, ({ owner }) => owner)
}

/** Whether the viewer sees it, or else `least` owners and half of them all. */
export function isAgreed(
  reporters: Source[][],
  sees: (source: Source) => boolean,
  least: number,
  viewer?: string,
): boolean {
  const seeing = reporters.filter((own) => own.some(sees))
  return seeing.some((own) => own[0]?.owner === viewer) || seeing.length >= Math.max(least, reporters.length / 2)
}

/** The median over owners of the share of their latest calls that were answered. */
export function availabilityOf(reporters: Source[][], time: number): number | null {
  if (reporters.every((own) => own.every((source) => !hadOutage(source, time)))) return reporters.length > 0 ? 1 : null
  const shares = reporters.map((own): Weighted => {
    let [calls, answered] = [0, 0]
    for (const { results } of own.flatMap(({ record }) => record ?? [])) {
      for (let place = Math.max(lately(results, time), countOf(results) - RECENT); place < countOf(results); place++) {
        calls++
        answered += AVAILABILITY(codeAt(results, place)) as number
      }
    }
    return [answered / calls, Math.sqrt(calls)]
  })
  return median(shares)
}
