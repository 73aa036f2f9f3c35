// Everything that rankings and decisions need to know of one delegate.

import type { Flag, Quality } from '../../protocol/rankings.ts'
import { CLAIM_TYPES, dayOf } from '../../protocol/values.ts'
import { AVAILABILITY, type Fall, findFall, findSharedFall, latestOf, meanOf, testimonyOf, trialsOf } from './alarms.ts'
import { groupsOf } from './collections.ts'
import { type Dossier, isFirsthand, isIndependent, type Reading } from './dossier.ts'
import { type Prospect, prospectOf } from './prospect.ts'
import { UNANSWERED } from './standings.ts'
import { posterior, sayOf, THIN, type Weighted, weightedMedian } from './statistics.ts'
import type { Scoring } from './votes.ts'
import { weigh } from './weigh.ts'

/** The share of calls that a healthy delegate answers. */
const HEALTHY = 0.95
/** How far above its interval a card must claim to be flagged. */
const OVERCLAIM = 0.05

export interface Assessment {
  dossier: Dossier
  /** Set when it is one owner's own view. */
  viewer: string | undefined
  delegate_id: string
  /** Its enrolment's log index, which is its own in every draw. */
  lot: number
  quality: Quality | null
  weight: number
  /** The place of its claim type in `CLAIM_TYPES`. */
  tier: number
  cost_per_call_usd: number | null
  latency_ms: number | null
  availability: number | null
  /** The share of calls that decisions expect it to answer: 1, unless it is flagged. */
  uptime: number
  isDown: boolean
  degrading: boolean
  disputed: boolean
  prospect: Prospect
  /** Owners that have a view of their own. */
  dissenters: readonly string[]
}

export function assess(dossier: Dossier, scoring: Scoring, viewer?: string): Assessment {
  const weighing = weigh(dossier, scoring, viewer)
  const { measure, fall, dissenters } = weighing
  const { availability, outage } = availabilityOf(dossier, scoring, dissenters, viewer)
  const disputed = !fall && weighing.disputed
  const weight = disputed && !weighing.overruled ? Math.min(THIN, measure?.weight ?? 0) : (measure?.weight ?? 0)
  const counted = dossier.readings.filter((reading) => isIndependent(reading) && reading.count > 0)
  return {
    dossier,
    viewer,
    delegate_id: dossier.delegate.id,
    lot: dossier.delegate.log_index,
    quality: measure ? posterior({ mean: measure.mean, weight, ease: measure.ease }) : null,
    weight,
    tier: measure ? counted.reduce((tier, reading) => Math.max(tier, CLAIM_TYPES.indexOf(reading.tier)), 0) : 0,
    cost_per_call_usd: usageOf(counted, 'cost_usd'),
    latency_ms: usageOf(counted, 'latency_ms'),
    availability,
    uptime: outage?.mean ?? 1,
    isDown: !!outage,
    degrading: !!fall,
    disputed,
    prospect: prospectOf(dossier, weighing, outage),
    dissenters,
  }
}

export function flagsOf(assessment: Assessment, claimed: number | null): Flag[] {
  const { quality, weight } = assessment
  const flags: Flag[] = []
  if (quality && claimed !== null && claimed > quality.high + OVERCLAIM) flags.push('overclaims')
  if (assessment.degrading) flags.push('degrading')
  if (assessment.isDown) flags.push('unavailable')
  if (assessment.disputed) flags.push('disputed')
  if (quality && weight <= THIN) flags.push('thin_evidence')
  return flags
}

/** The median over owners, each by its heaviest reading. Hearsay counts only where there is nothing else. */
function usageOf(readings: Reading[], field: 'cost_usd' | 'latency_ms'): number | null {
  const known = readings.filter((reading) => reading[field] !== undefined && reading.weight > 0)
  if (known.length < 2) return known[0]?.[field] ?? null
  const owners = groupsOf(known.some(isFirsthand) ? known.filter(isFirsthand) : known, ({ owner }) => owner)
  return weightedMedian(
    owners.map((own): Weighted => {
      const heaviest = own.reduce((a, b) => (b.weight > a.weight ? b : a))
      return [heaviest[field] as number, sayOf(heaviest)]
    }),
  )
}

function meetsErrors({ standings }: Reading): boolean {
  return standings.some(({ recent }) => recent.some(({ score }) => score === UNANSWERED))
}

/** From the routers that have called it today or yesterday. Adds those that alone see it down to `dissenters`. */
function availabilityOf(
  { readings }: Dossier,
  { policy, time }: Scoring,
  dissenters: string[],
  viewer?: string,
): { availability: number | null; outage?: Fall } {
  const current = readings.filter(
    (reading) => !reading.attestation && isIndependent(reading) && dayOf(latestOf(reading)) >= dayOf(time) - 1,
  )
  const routers = current.filter(({ hearsay, owner }) => !hearsay || owner === viewer)
  if (!current.some(meetsErrors)) return { availability: routers.length > 0 ? 1 : null }
  for (const reading of current) if (meetsErrors(reading)) dissenters.push(reading.owner)

  const byOwner = routers.map((reading) => testimonyOf(reading, AVAILABILITY, HEALTHY))
  const own = byOwner.filter(({ reading }) => reading.owner === viewer)
  const outage = findSharedFall(byOwner, policy.alarm_odds) ?? findFall(own, policy.alarm_odds)
  if (outage) return { availability: outage.mean, outage }
  const calls = byOwner.map((testimony) => trialsOf([testimony])).filter(({ length }) => length > 0)
  const shares = calls.map((trials): Weighted => [meanOf(trials), sayOf({ weight: trials.length })])
  return { availability: shares.length > 0 ? weightedMedian(shares) : null }
}
