// Reads the state: which evidence about a delegate counts, whose it is, and what it weighs.

import exp from '@stdlib/math-base-special-exp'
import type { Policy } from '../protocol/policy.ts'
import type { ClaimType } from '../protocol/values.ts'
import { type Attestation, faultOf, measuredAt, standingAttestations } from '../state/attestations.ts'
import type { Evidence } from '../state/evidence.ts'
import { currentModel } from '../state/models.ts'
import type { Delegate } from '../state/parties.ts'
import { dayOf, recordOf, SCORE_UNIT, type Standing } from '../state/standings.ts'
import type { State } from '../state/state.ts'
import { groupsOf } from './collections.ts'
import { LIVE, type Scale, type Source, type Sources } from './sources.ts'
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
  policy: Policy
  sources: Sources
  time: number
}

/** How far back the attestations of other models are read. */
const PAST_SERIES = 64
const NONE: readonly never[] = []

export const isIndependent = ({ tier }: Reading): boolean => tier !== 'self_claimed'
/** Whether it is part of its owner's own vote. */
export const isFirsthand = ({ weight, hearsay }: Reading): boolean => weight > 0 && !hearsay

export function cites({ series, standings }: Evidence, sources: ReadonlySet<string>): boolean {
  return series.some(({ issuer }) => sources.has(issuer)) || standings.some(({ reporter }) => sources.has(reporter))
}

export function compileDossier(setting: Setting, delegate: Delegate, evidence: Evidence): Dossier {
  const dossier: Dossier = { delegate, evidence, readings: NONE, past: NONE, since: -Infinity, until: Infinity }
  const { keys } = currentModel(delegate)
  const isCurrent = ({ model }: { model: string }): boolean => keys.includes(model)
  // Every issuer is looked up, so that a change to one that does not count now is noticed too.
  for (const { issuer } of evidence.series) setting.sources.get(issuer)
  dossier.readings = read(setting, dossier, keys, evidence.standings.filter(isCurrent))

  if (!evidence.series.every(isCurrent) || !evidence.standings.every(isCurrent)) {
    const attested = evidence.series.filter((series) => !isCurrent(series)).slice(-PAST_SERIES)
    const observed = evidence.standings.filter((standing) => !isCurrent(standing))
    dossier.past = read(
      setting,
      dossier,
      attested.map(({ model }) => model),
      observed,
    ).filter(isFirsthand)
  }
  return dossier
}

function read(setting: Setting, dossier: Dossier, keys: readonly string[], observed: Standing[]): Reading[] {
  const { state, skill, sources, time } = setting
  const { delegate, evidence } = dossier
  const self = sources.ownerOf(delegate)
  const readings: Reading[] = []

  for (const attestation of evidence.series.length ? standingAttestations(state, skill, evidence, { keys }) : NONE) {
    const expiry = attestation.valid_until
    if (expiry !== undefined && dayOf(expiry) === dayOf(time)) {
      if (expiry <= time) dossier.since = Math.max(dossier.since, expiry)
      else dossier.until = Math.min(dossier.until, expiry)
    }
    if (!faultOf(state, attestation, time)) readings.push(readAttestation(setting, attestation, self))
  }
  weighSummariesOnce(setting.policy, readings, evidence)

  readObserved(setting, observed, self, readings)
  return readings
}

function readObserved(setting: Setting, observed: Standing[], self: string, readings: Reading[] = []): Reading[] {
  const { sources } = setting
  const standings = observed.filter(({ reporter }) => sources.get(reporter).isActive)
  for (const group of groupsOf(standings, ({ reporter }) => sources.get(reporter).voice)) {
    readings.push(readStandings(setting, group, sources.get((group[0] as Standing).reporter), self))
  }
  return readings
}

/** What one owner has observed, if that counts, without the cost of a whole dossier. */
export function observedBy(
  owner: string,
  { delegate, evidence }: Pick<Dossier, 'delegate' | 'evidence'>,
  setting: Setting,
): Reading | undefined {
  const { sources } = setting
  const { keys } = currentModel(delegate)
  const own = evidence.standings.filter(
    ({ reporter, model }) => keys.includes(model) && sources.get(reporter).owner === owner,
  )
  return readObserved(setting, own, sources.ownerOf(delegate)).find(({ weight }) => weight > 0)
}

function fadeOf({ policy, time }: Setting, day: number): number {
  const age = dayOf(time) - day
  return age <= 0 ? 1 : Math.max(policy.age_floor, exp((-Math.LN2 * age) / policy.half_life_days))
}

function readAttestation(setting: Setting, attestation: Attestation, self: string): Reading {
  const { policy, sources } = setting
  const { claim_type, sample_size } = attestation
  const { owner } = sources.get(attestation.issuer)
  const cap = claim_type === 'externally_benchmarked' ? policy.benchmarked_cap : policy.attested_cap
  const fade = fadeOf(setting, dayOf(measuredAt(attestation)))
  return {
    owner,
    tier: owner === self ? 'self_claimed' : claim_type,
    hearsay: false,
    scale: sources.scale(attestation.benchmark ?? '', owner),
    mean: attestation.quality_score,
    count: sample_size,
    fade,
    weight: owner === self ? 0 : saturate(sample_size, cap) * fade,
    latency_ms: attestation.latency_p50_ms,
    cost_usd: attestation.cost_per_call_usd,
    attestation,
    standings: NONE,
  }
}

/**
 * An attestation computed from observations adds its tier, but its tasks already weigh as observations. Summaries
 * overlap, so only the latest adds anything: tasks that this log never saw, or self-reports, which count as hearsay.
 */
function weighSummariesOnce(policy: Policy, readings: Reading[], { standings }: Evidence): void {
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
  const { policy, sources } = setting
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
  // In another order than an attestation's fields: sharing their shape makes V8 convert those readings one by one.
  return {
    standings,
    owner,
    tier: owner === self ? 'self_claimed' : 'runtime_observed',
    hearsay: isDelegate,
    scale: sources.scale(LIVE, owner),
    mean: count && Math.min(1, score / SCORE_UNIT / count),
    count,
    fade,
    weight: owner === self ? 0 : saturate(count, isDelegate ? policy.peer_cap : policy.router_cap) * fade,
    latency_ms: timed ? latency / timed : undefined,
    cost_usd: priced ? cost / priced : undefined,
    attestation: undefined,
  }
}
