// Everything that rankings and decisions need to know of one delegate.
import type { Flag, Lineage, Quality } from '../protocol/rankings.ts'
import { CLAIM_TYPES } from '../protocol/values.ts'
import { dayOf, UNANSWERED } from '../state/standings.ts'
import { AVAILABILITY, findFall, findSharedFall, latestOf, meanOf, type Trial, trialsOf } from './alarms.ts'
import { type Dossier, isFirsthand, isIndependent, type Reading } from './dossier.ts'
import {
  combine,
  groupBy,
  type Measure,
  onScale,
  posterior,
  sayOf,
  sumOf,
  THIN,
  type Weighted,
  weightedMedian,
} from './statistics.ts'
import { disagree } from './votes.ts'
import { type Scoring, type Vote, type Weighing, weigh } from './weigh.ts'

/** The share of calls that a healthy delegate answers. */
const HEALTHY = 0.95
/** How far above its interval a card must claim to be flagged. */
const OVERCLAIM = 0.05

/** What a decision may hope of a delegate. Scores are on the common scale, and hearsay has no part in them. */
export interface Prospect {
  mean: number
  weight: number
  /** Its earlier models' record, if it has one. */
  prior: number | undefined
  /** If its low standing rests on doubtful votes: the best that it may be. Otherwise 0. */
  ceiling: number
  /** The family of its heaviest attestation, if routers have hardly tried it. */
  family: string | undefined
  /** Whether routers have begun to try it, and it has not let them down. */
  isUnbeaten: boolean
  /** While it is flagged: its record, the bad results in the run, and whether the latest was good. */
  lapse: { record: number; strikes: number; isMending: boolean } | undefined
}

export interface Assessment {
  dossier: Dossier
  /** Set when it is one owner's own view. */
  viewer: string | undefined
  delegate_id: string
  quality: Quality | null
  weight: number
  /** The place of its claim type in `CLAIM_TYPES`. */
  tier: number
  cost_per_call_usd: number | null
  latency_ms: number | null
  availability: number | null
  /** The share of calls that decisions expect it to answer: 1, unless it is flagged. */
  uptime: number
  degrading: boolean
  disputed: boolean
  prospect: Prospect
  dissenters: readonly string[]
  /** Filled in on demand. */
  views: Map<string, Assessment> | undefined
  lineage: Lineage | undefined
}

export function assess(dossier: Dossier, scoring: Scoring, viewer?: string): Assessment {
  const weighing = weigh(dossier, scoring, viewer)
  const { measure, fall, dissenters } = weighing
  const { availability, outage } = availabilityOf(dossier, scoring, dissenters, viewer)
  const disputed = !fall && !!weighing.record?.disputed
  const weight = disputed && !weighing.overruled ? Math.min(THIN, measure?.weight ?? 0) : (measure?.weight ?? 0)
  const counted = dossier.readings.filter((reading) => isIndependent(reading) && reading.count > 0)
  return {
    dossier,
    viewer,
    delegate_id: dossier.delegate.id,
    quality: measure ? posterior({ mean: measure.mean, weight, ease: measure.ease }) : null,
    weight,
    tier: measure ? counted.reduce((tier, reading) => Math.max(tier, CLAIM_TYPES.indexOf(reading.tier)), 0) : 0,
    cost_per_call_usd: usageOf(counted, 'cost_usd'),
    latency_ms: usageOf(counted, 'latency_ms'),
    availability,
    uptime: outage ? meanOf(outage) : 1,
    degrading: !!fall,
    disputed,
    prospect: prospectOf(weighing, outage),
    dissenters,
    views: undefined,
    lineage: undefined,
  }
}

export const isUnbeaten = (tried: number, failed: number): boolean => tried > 0 && tried < THIN && failed < 0.15 * tried

export function flagsOf(assessment: Assessment, claimed: number | null): Flag[] {
  const { quality, weight } = assessment
  const flags: Flag[] = []
  if (quality && claimed !== null && claimed > quality.high + OVERCLAIM) flags.push('overclaims')
  if (assessment.degrading) flags.push('degrading')
  if (assessment.uptime < 1) flags.push('unavailable')
  if (assessment.disputed) flags.push('disputed')
  if (quality && weight <= THIN) flags.push('thin_evidence')
  return flags
}

/** The median over owners, each with the mean of its readings. Hearsay counts only where there is nothing else. */
function usageOf(readings: Reading[], field: 'cost_usd' | 'latency_ms'): number | null {
  const known = readings.filter((reading) => reading[field] !== undefined && reading.weight > 0)
  if (known.length < 2) return known[0]?.[field] ?? null
  const owners = groupBy(known.some(isFirsthand) ? known.filter(isFirsthand) : known, ({ owner }) => owner)
  return weightedMedian(
    [...owners.values()].map((own): Weighted => {
      const heaviest = own.reduce((a, b) => (b.weight > a.weight ? b : a))
      return [heaviest[field] as number, sayOf(heaviest)]
    }),
  )
}

function meetsErrors({ standings }: Reading): boolean {
  return standings.some(({ recent }) => recent.includes(UNANSWERED))
}

/** From the routers that have called it today or yesterday. Adds those that alone see it down to `dissenters`. */
function availabilityOf(
  { readings }: Dossier,
  { policy, time }: Scoring,
  dissenters: string[],
  viewer?: string,
): { availability: number | null; outage?: Trial[] } {
  const current = readings.filter(
    (reading) => !reading.attestation && isIndependent(reading) && dayOf(latestOf(reading)) >= dayOf(time) - 1,
  )
  const routers = current.filter(({ hearsay, owner }) => !hearsay || owner === viewer)
  if (!current.some(meetsErrors)) return { availability: routers.length > 0 ? 1 : null }
  for (const reading of current) if (meetsErrors(reading)) dissenters.push(reading.owner)

  const byOwner = routers.map((reading) => trialsOf(reading, AVAILABILITY, HEALTHY)).filter(({ length }) => length > 0)
  const own = byOwner.find((trials) => trials[0]?.reading.owner === viewer)
  const outage = (own && findFall(own, policy.alarm_odds)) ?? findSharedFall(byOwner, policy.alarm_odds)
  if (outage) return { availability: meanOf(outage), outage }
  const shares = byOwner.map((trials): Weighted => [meanOf(trials), sayOf({ weight: trials.length })])
  return { availability: shares.length > 0 ? weightedMedian(shares) : null }
}

/** One router's word alone is doubtful. So are votes below the best, unless more issuers are behind them. */
function ceilingOf({ votes, overruled }: Weighing): number {
  const solid = votes.filter(({ weight }) => weight >= THIN)
  const issuers = (some: Vote[]): number =>
    sumOf(some, ({ readings }) => Number(readings.some(({ attestation }) => attestation)))
  if (overruled || solid.length === 0) return 0
  if (solid.length === 1) return Number(issuers(solid) === 0)
  const best = solid.reduce((a, b) => (onScale(b, 1) > onScale(a, 1) ? b : a))
  const against = solid.filter((vote) => vote !== best && disagree(vote, best))
  return against.length > 0 && 2 * issuers(against) <= issuers(solid) ? onScale(best, 1) : 0
}

function prospectOf(weighing: Weighing, outage?: Trial[]): Prospect {
  const { parts, votes, record, fall, inherited } = weighing
  const known: Measure[] = parts.filter(({ readings }) => !readings[0]?.hearsay)
  if (inherited) known.push(inherited)
  const measure = known.length > 0 ? combine(known) : undefined
  let tried = 0
  let failed = 0
  let heaviest: Reading | undefined
  for (const { readings } of votes) {
    for (const reading of readings) {
      if (!reading.attestation) {
        tried += reading.count
        failed += reading.count * (1 - reading.mean)
      } else if (reading.weight > (heaviest?.weight ?? 0)) heaviest = reading
    }
  }
  const run = fall ?? outage
  const latest = run?.at(-1)
  return {
    mean: measure ? onScale(measure, 1) : 0,
    weight: measure?.weight ?? 0,
    prior: inherited && onScale(inherited, 1),
    ceiling: ceilingOf(weighing),
    family: tried < THIN ? heaviest?.scale.family : undefined,
    isUnbeaten: isUnbeaten(tried, failed),
    lapse: run &&
      latest && {
        record: record ? posterior(record).high : 1,
        strikes: sumOf(run, ({ value, expected }) => Number(value < expected)),
        isMending: latest.value >= latest.expected,
      },
  }
}
