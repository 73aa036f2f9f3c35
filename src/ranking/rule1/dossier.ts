// Reads the state: which evidence about a delegate counts, whose it is, and what it weighs.

import exp from '@stdlib/math-base-special-exp'
import type { Rule1Policy } from '../../protocol/stored/policy.ts'
import { type ClaimType, dayOf } from '../../protocol/values.ts'
import { faultOf, measuredAt, standingAttestations } from '../../state/attestations/attestations.ts'
import { currentModel } from '../../state/parties/models.ts'
import { ownerOf } from '../../state/parties/parties.ts'
import type { Attestation, Delegate, Evidence } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { groupsOf } from './collections.ts'
import { LIVE, type Scale, type Source, scaleOf, sourceOf } from './sources.ts'
import { recordOf, SCORE_UNIT, type Standing } from './standings.ts'
import { saturate, sumOf } from './statistics.ts'

/** One attestation, or all that one owner's routers, or its delegates, have observed. */
export interface Reading {
  owner: string
  tier: ClaimType
  /** It is the word of other delegates, or rests on the delegate's own. */
  hearsay: boolean
  scale: Scale
  mean: number
  /** Its tasks, the share of their weight that age leaves them, and that weight after its cap. */
  count: number
  fade: number
  weight: number
  latency_ms: number | undefined
  cost_usd: number | undefined
  attestation: Attestation | undefined
  standings: readonly Standing[]
}

export interface Dossier {
  delegate: Delegate
  evidence: Evidence
  standings: readonly Standing[]
  /** Of its current model. Those of its own owner are `self_claimed`, and weigh nothing. */
  readings: readonly Reading[]
  /** Of its other models. */
  past: readonly Reading[]
  /** From when, and until when, no expiry on this day changes it. */
  since: number
  until: number
}

export interface Setting {
  state: State
  skill: string
  policy: Rule1Policy
  time: number
}

/** How far back the attestations of other models are read. */
const PAST_SERIES = 64

export const isIndependent = ({ tier }: Reading): boolean => tier !== 'self_claimed'
/** Whether it is part of its owner's own vote. */
export const isFirsthand = ({ weight, hearsay }: Reading): boolean => weight > 0 && !hearsay

export function compileDossier(
  setting: Setting,
  delegate: Delegate,
  evidence: Evidence,
  standings: readonly Standing[],
): Dossier {
  const dossier: Dossier = { delegate, evidence, standings, readings: [], past: [], since: -Infinity, until: Infinity }
  const { keys } = currentModel(delegate)
  const isCurrent = ({ model }: { model: string }): boolean => keys.includes(model)
  const isPast = (item: { model: string }): boolean => !isCurrent(item)
  const pastKeys = evidence.series
    .filter(isPast)
    .slice(-PAST_SERIES)
    .map(({ model }) => model)
  dossier.readings = read(setting, dossier, keys, standings.filter(isCurrent))
  dossier.past = read(setting, dossier, pastKeys, standings.filter(isPast)).filter(isFirsthand)
  return dossier
}

function read(setting: Setting, dossier: Dossier, keys: readonly string[], observed: Standing[]): Reading[] {
  const { state, skill, time } = setting
  const self = ownerOf(state, dossier.delegate)
  const readings: Reading[] = []

  for (const attestation of standingAttestations(state, skill, dossier.evidence, { keys })) {
    const expiry = attestation.valid_until
    if (expiry !== undefined && dayOf(expiry) === dayOf(time)) {
      if (expiry <= time) dossier.since = Math.max(dossier.since, expiry)
      else dossier.until = Math.min(dossier.until, expiry)
    }
    if (!faultOf(state, attestation, time)) readings.push(readAttestation(setting, attestation, self))
  }
  weighSummariesOnce(setting.policy, readings, dossier)

  const source = ({ reporter }: Standing): Source => sourceOf(state, reporter)
  const active = observed.filter((standing) => source(standing).isActive)
  for (const group of groupsOf(active, (standing) => source(standing).voice)) {
    readings.push(readStandings(setting, group, source(group[0] as Standing), self))
  }
  return readings
}

/** What one owner has observed, if that counts. */
export function observedBy(owner: string, { readings }: Dossier): Reading | undefined {
  return readings.find((reading) => !reading.attestation && reading.owner === owner && reading.weight > 0)
}

function fadeOf({ policy, time }: Setting, day: number): number {
  const age = dayOf(time) - day
  return age <= 0 ? 1 : Math.max(policy.age_floor, exp((-Math.LN2 * age) / policy.half_life_days))
}

function readAttestation(setting: Setting, attestation: Attestation, self: string): Reading {
  const { policy, state } = setting
  const { claim_type, sample_size } = attestation
  const { owner } = sourceOf(state, attestation.issuer)
  const cap = claim_type === 'externally_benchmarked' ? policy.benchmarked_cap : policy.attested_cap
  const fade = fadeOf(setting, dayOf(measuredAt(attestation)))
  return {
    owner,
    tier: owner === self ? 'self_claimed' : claim_type,
    hearsay: false,
    scale: scaleOf(attestation.benchmark ?? '', owner),
    mean: attestation.quality_score,
    count: sample_size,
    fade,
    weight: owner === self ? 0 : saturate(sample_size, cap) * fade,
    latency_ms: attestation.latency_p50_ms,
    cost_usd: attestation.cost_per_call_usd,
    attestation,
    standings: [],
  }
}

/**
 * An attestation computed from observations adds its tier, but its tasks already weigh as observations. Summaries
 * overlap, so only the latest adds anything: tasks that this log never saw, or self-reports, which count as hearsay.
 */
function weighSummariesOnce(policy: Rule1Policy, readings: Reading[], { standings }: Dossier): void {
  let isLatest = true
  for (let place = readings.length - 1; place >= 0; place--) {
    const reading = readings[place] as Reading
    const sources = reading.attestation?.observed?.sources
    if (!sources || !isIndependent(reading)) continue
    const own = sources.filter(({ self_reported }) => self_reported)
    const ownCount = sumOf(own, ({ count }) => count)
    if (isLatest && ownCount > 0 && own.length === sources.length) {
      reading.hearsay = true
      reading.weight = saturate(Math.min(ownCount, reading.count), policy.peer_cap) * reading.fade
    } else if (!isLatest || sources.some(({ source }) => standings.some(({ reporter }) => reporter === source))) {
      reading.weight = 0
    }
    isLatest = false
  }
}

function readStandings(setting: Setting, standings: Standing[], { owner, isDelegate }: Source, self: string): Reading {
  const { policy } = setting
  let [count, score, days, timed, latency, priced, cost] = [0, 0, 0, 0, 0, 0, 0]
  for (const standing of standings) {
    const record = recordOf(standing)
    count += record.count
    score += record.score
    days += record.days
    timed += record.timed
    latency += record.ms
    priced += record.priced
    cost += record.usd
  }
  const fade = count ? fadeOf(setting, days / count) : 1
  return {
    standings,
    owner,
    tier: owner === self ? 'self_claimed' : 'runtime_observed',
    hearsay: isDelegate,
    scale: scaleOf(LIVE, owner),
    mean: count && Math.min(1, score / SCORE_UNIT / count),
    count,
    fade,
    weight: owner === self ? 0 : saturate(count, isDelegate ? policy.peer_cap : policy.router_cap) * fade,
    latency_ms: timed ? latency / timed : undefined,
    cost_usd: priced ? cost / priced : undefined,
    attestation: undefined,
  }
}
