import { sortBy } from '../../../state/sort.ts'
import { groupsOf } from '../../collections.ts'
import { countOf, secondAt } from '../evidence/packed-results.ts'
import type { ReporterRecord } from '../evidence/reporter-record.ts'
import type { Source } from '../evidence/sources.ts'
import { hadOutage } from '../scores/change-detection.ts'
import { availabilityTrend, chanceAt, HEALTHY_CALLS, NO_RESULTS, qualityTrend, type Trend } from './trend.ts'

/** What one router's latest results say of a delegate. */
export interface RouterTrend {
  /** The router has the asker's owner. */
  isOwn: boolean
  quality: Trend
  /** The time of its latest result on the current model, or 0. */
  second: number
  /** Absent if it has seen no outage today or yesterday. */
  availability: Trend | undefined
}

/** One for each reporter. An outage is the delegate's and not its model's, so declaring a version ends none. */
export function routerTrendsOf(current: Source[], past: Source[], viewer: string, time: number): RouterTrend[] {
  const reported = past.concat(current).filter(({ record }) => record)
  const trends: RouterTrend[] = []
  for (const own of groupsOf(reported, ({ record }) => record?.reporter)) {
    const latest = own.at(-1) as Source
    const record = current.includes(latest) ? latest.record : undefined
    const records = own.some((source) => hadOutage(source, time))
      ? own.map((source) => source.record as ReporterRecord)
      : undefined
    if (!record && !records) continue
    trends.push({
      isOwn: latest.owner === viewer,
      quality: record ? qualityTrend(record) : NO_RESULTS,
      second: record ? secondAt(record.results, countOf(record.results) - 1) : 0,
      availability: records && availabilityTrend(records, time),
    })
  }
  return trends
}

function shareLeft({ quality, availability }: RouterTrend, index: number, clearedAt = 0): number {
  const chanceOf = (trend: Trend): number => (trend.lastBad < clearedAt ? 0 : chanceAt(trend, index))
  const usual = (quality.usualSum + 0.5) / (quality.usualCount + 1)
  const share = 1 - chanceOf(quality) * Math.max(0, 1 - quality.fallenRate / usual)
  if (!availability) return share
  const chance = chanceOf(availability)
  const answered = (availability.usualSum + HEALTHY_CALLS) / (availability.usualCount + HEALTHY_CALLS)
  return share * ((1 - chance) * answered + chance * availability.fallenRate)
}

/**
 * The share of its usual worth that a delegate has at the log's entry `index`: by the asker's own worst news, or that
 * of most of two or more other routers. A fall with no bad result since `clearedAt` is taken to be over.
 */
export function shareAt(trends: RouterTrend[], index: number, clearedAt = 0): number {
  let own = 1
  const others: number[] = []
  for (const trend of trends) {
    const share = shareLeft(trend, index, clearedAt)
    if (trend.isOwn) own = Math.min(own, share)
    else others.push(share)
  }
  return others.length < 2 ? own : Math.min(own, sortBy(others, (share) => share)[others.length >> 1] as number)
}

/** The same by the worst news of all. */
export const worstShareAt = (trends: RouterTrend[], index: number): number =>
  trends.reduce((share, trend) => Math.min(share, shareLeft(trend, index)), 1)

/** The log index at which the asker last saw the delegate recover, or 0. */
export const recoveryOf = (trends: RouterTrend[]): number =>
  trends.reduce(
    (index, { isOwn, quality, availability }) =>
      isOwn ? Math.max(index, quality.recovered, availability?.recovered ?? 0) : index,
    0,
  )
