// What a plan reads of one delegate's evidence. The asker's own results are kept apart, since its check misses some faults.
import { sumOf } from '../../collections.ts'
import { STEP_SD } from '../constants.ts'
import { hasFallen } from '../decisions/bet.ts'
import { type RouterTrend, routerTrendsOf, shareAt } from '../decisions/router-trends.ts'
import { qualityTrend } from '../decisions/trend.ts'
import { isIndependent, type SkillContext, type Source, type Sources } from '../evidence/sources.ts'
import { qualityOf } from '../scores/assess.ts'
import { costOf } from '../scores/usage.ts'
import { type Scoring, votesOf, weightOf } from '../scores/votes.ts'
import { abilityAt } from './difficulty.ts'

export interface StepEvidence {
  /** From all but the asker's own results: the mean and precision of its ability, and their weight in tasks. */
  ability: number
  precision: number
  weight: number
  /** The asker's owner's first attempts, and the sum of their scores. Those that `share` allows for are left out. */
  count: number
  sum: number
  /** What others measured it to cost, and what the asker's owner did. */
  cost: number | null
  ownCost: number | null
  /** Whether the asker's owner has called it. */
  isTried: boolean
  trends: RouterTrend[]
  /** What a clear fall or outage leaves of its chances, or 1. Acting on every dip would change the plan all the time. */
  share: number
}

/** The width of a 90% interval, in standard deviations. */
const INTERVAL = 3.29

export function stepEvidenceOf(
  { current, past }: Sources,
  context: SkillContext & Scoring,
  viewer: string,
): StepEvidence {
  const isTrusted = (source: Source): boolean => isIndependent(source) && (source.owner === viewer || !source.isPeer)
  const isOwn = ({ record, owner }: Source): boolean => record !== undefined && owner === viewer
  const trusted = current.filter(isTrusted)
  const [own, others] = [trusted.filter(isOwn), trusted.filter((source) => !isOwn(source))]
  const votes = votesOf(others, context, viewer)
  const { estimate, low, high } = qualityOf(votes)
  const sd = (abilityAt(high) - abilityAt(low)) / INTERVAL
  const trends = routerTrendsOf(trusted, past.filter(isTrusted), viewer, context.time)
  const isFallen = hasFallen({ trends })
  const evidence: StepEvidence = {
    ability: abilityAt(estimate),
    precision: 1 / (sd * sd + STEP_SD.delegate * STEP_SD.delegate),
    weight: sumOf(votes, weightOf),
    count: 0,
    sum: 0,
    cost: costOf(others, viewer),
    ownCost: costOf(own, viewer),
    isTried: own.length > 0,
    trends,
    share: isFallen ? shareAt(trends, 0) : 1,
  }
  for (const { record, stats } of own) {
    const trend = record && qualityTrend(record)
    if (!trend?.count) continue
    // The source's weight has faded with age, which the trend's count has not.
    const kept = Math.min(1, stats.weight / trend.count)
    evidence.count += kept * (isFallen ? trend.usualCount : trend.count)
    evidence.sum += kept * (isFallen ? trend.usualSum : trend.sum)
  }
  return evidence
}
