// Attestations in the state, and which of them count.

import type { EntryOf } from '../../protocol/stored/entries.ts'
import { addHolding } from '../parties/holdings.ts'
import { currentModel, modelKey } from '../parties/models.ts'
import { isAccredited, requireParty, sharesOwner } from '../parties/parties.ts'
import type { Attestation, Delegate, Evidence, Issuer, Model, Series } from '../rows.ts'
import { sortBy } from '../sort.ts'
import type { State } from '../state.ts'

export type Exclusion =
  'revoked' | 'key_compromised' | 'expired' | 'issuer_inactive' | 'not_accredited' | 'superseded' | 'other_model'

/** A sender's date can make its evidence older, never newer. */
export const measuredAt = (attestation: Attestation): number => Math.min(attestation.valid_from, attestation.at)

const isLater = (a: Attestation, b: Attestation): boolean =>
  (measuredAt(a) - measuredAt(b) || a.log_index - b.log_index) > 0

/** The end of a credential's signature. It is copied, since a slice would keep the whole credential in memory. */
export const sealOf = (jws: string): string => JSON.parse(`"${jws.slice(-22)}"`)

export function findAttestation(state: State, id: string): Attestation | undefined {
  const skill = state.attestationSkills.get(id)
  return skill === undefined ? undefined : state.attestations(skill).get(id)
}

export function addAttestation(state: State, entry: EntryOf<'attestation'>, index: number): void {
  const { delegate_id, skill, issuer, did, at, status_index, claim } = entry
  const model = modelKey(entry)
  const table = state.attestations(skill)
  const evidence = state.evidence(skill).get(delegate_id) as Evidence
  const place = evidence.series.findIndex(
    (series) => series.benchmark === claim.benchmark && series.issuer === issuer && series.model === model,
  )
  const benchmark = (evidence.series[place] ?? claim).benchmark
  // Every member is written out, since one fixed shape is several times quicker than a spread. The strings are those
  // that the state already holds, since copies would be a third of the row.
  const added: Attestation = {
    id: claim.id,
    delegate_id: (state.parties.get(delegate_id) as Delegate).id,
    skill,
    issuer,
    did,
    model,
    claim_type: claim.claim_type === 'issuer_attested' ? 'issuer_attested' : 'externally_benchmarked',
    benchmark,
    quality_score: claim.quality_score,
    sample_size: claim.sample_size,
    latency_p50_ms: claim.latency_p50_ms,
    cost_per_call_usd: claim.cost_per_call_usd,
    valid_from: claim.valid_from,
    valid_until: claim.valid_until,
    observed: claim.observed,
    log_index: index,
    at,
    seal: sealOf(entry.jws),
    status_index,
    older: undefined,
  }

  let newer: Attestation | undefined
  added.older = evidence.series[place]?.latest
  while (added.older !== undefined && isLater(table.at(added.older), added)) {
    newer = table.at(added.older)
    added.older = newer.older
  }
  const latest = table.set(added.id, added)
  state.attestationSkills.set(added.id, skill)
  addHolding(state, issuer, 'attestations', 1 + (claim.observed?.sources.length ?? 0))

  let { series } = evidence
  const updated = { issuer, model, benchmark, latest }
  if (newer) table.set(newer.id, { ...newer, older: latest })
  else series = place < 0 ? series.concat(updated) : series.with(place, updated)
  state.evidence(skill).set(delegate_id, { series })
}

export function revokeAttestation(state: State, entry: EntryOf<'revocation'>, index: number): void {
  const table = state.attestations(entry.skill)
  const attestation = table.get(entry.attestation_id) as Attestation
  table.set(attestation.id, { ...attestation, revoked: index })
  if (attestation.status_index !== undefined) state.revokedStatuses.set(String(attestation.status_index), index)
  // A new row tells caches that this delegate's evidence changed.
  const evidence = state.evidence(entry.skill)
  evidence.set(entry.delegate_id, { ...(evidence.get(entry.delegate_id) as Evidence) })
}

/** Why an attestation is treated as if it had never been issued, if it is. */
export function annulment(state: State, attestation: Attestation): Exclusion | undefined {
  if (attestation.revoked !== undefined) return 'revoked'
  const { keys } = state.parties.get(attestation.issuer) as Issuer
  const since = keys.find(({ did }) => did === attestation.did)?.compromised_since
  return since !== undefined && attestation.at >= since ? 'key_compromised' : undefined
}

/** Why an attestation is not valid at `time`, leaving aside whether another supersedes it. */
export function faultOf(state: State, attestation: Attestation, time: number): Exclusion | undefined {
  const annulled = annulment(state, attestation)
  if (annulled) return annulled
  if (attestation.valid_until !== undefined && attestation.valid_until <= time) return 'expired'
  const issuer = state.parties.get(attestation.issuer) as Issuer
  if (issuer.status !== 'active') return 'issuer_inactive'
  return isAccredited(issuer, attestation.claim_type, attestation.skill) ? undefined : 'not_accredited'
}

/** A series from its latest attestation to its oldest. */
export function* walkSeries(state: State, skill: string, series: Series): Generator<Attestation> {
  const table = state.attestations(skill)
  for (let place: number | undefined = series.latest; place !== undefined; place = table.at(place).older) {
    yield table.at(place)
  }
}

/**
 * The standing attestation of an issuer on a benchmark is its latest of `model` that is neither revoked nor void.
 * It supersedes the others even when `faultOf` keeps it from counting: expiry does not bring an older claim back.
 */
export function standingAttestations(
  state: State,
  skill: string,
  evidence: Evidence,
  model: Pick<Model, 'keys'>,
): Attestation[] {
  const table = state.attestations(skill)
  const sound: Attestation[] = []
  for (const series of evidence.series) {
    let place = model.keys.includes(series.model) ? series.latest : undefined
    while (place !== undefined && annulment(state, table.at(place))) place = table.at(place).older
    if (place !== undefined) sound.push(table.at(place))
  }
  // Only a model that has gone by several names can have two series for one issuer and benchmark.
  const hasRivals = sound.some((attestation) => attestation.model !== sound[0]?.model)
  return sortBy(hasRivals ? latestOfEachBenchmark(sound) : sound, ({ log_index }) => log_index)
}

function latestOfEachBenchmark(attestations: Attestation[]): Attestation[] {
  const latest = new Map<string, Attestation>()
  for (const attestation of attestations) {
    const key = `${attestation.issuer}\n${attestation.benchmark ?? ''}`
    const rival = latest.get(key)
    if (!rival || isLater(attestation, rival)) latest.set(key, attestation)
  }
  return [...latest.values()]
}

/** Those that count for `model` at `time`. `expiries` is given the times at which that answer changes by itself. */
export function countingAttestations(
  state: State,
  skill: string,
  evidence: Evidence,
  model: Pick<Model, 'keys'>,
  time: number,
  expiries?: number[],
): Attestation[] {
  if (evidence.series.length === 0) return []
  return standingAttestations(state, skill, evidence, model).filter((attestation) => {
    if (attestation.valid_until !== undefined) expiries?.push(attestation.valid_until)
    return !faultOf(state, attestation, time)
  })
}

/** Why an attestation does not count for `model`, if it does not. `standing` holds the ids of the model's standing ones. */
export function exclusionOf(
  state: State,
  attestation: Attestation,
  model: Model,
  standing: Set<string>,
  time: number,
): Exclusion | undefined {
  if (standing.has(attestation.id)) return faultOf(state, attestation, time)
  return annulment(state, attestation) ?? (model.keys.includes(attestation.model) ? 'superseded' : 'other_model')
}

/** Its issuer has the delegate's owner, so it weighs nothing for other owners. */
export const isSelfClaimed = (state: State, { issuer, delegate_id }: Attestation): boolean =>
  sharesOwner(state, requireParty(state, issuer), requireParty(state, delegate_id))

export type AttestationStatus = { status: Exclusion | 'counts'; superseded_by?: string }

/** Whether an attestation counts for its delegate at `time`, and if not, why. */
export function statusOf(state: State, attestation: Attestation, time: number): AttestationStatus {
  const fault = faultOf(state, attestation, time)
  if (fault) return { status: fault }
  const standing = standingInPlaceOf(state, attestation)
  if (standing?.id !== attestation.id) return { status: 'superseded', superseded_by: standing?.id }
  const delegate = state.parties.get(attestation.delegate_id) as Delegate
  return { status: currentModel(delegate).keys.includes(attestation.model) ? 'counts' : 'other_model' }
}

/** The standing attestation with the same issuer, delegate, model, skill and benchmark. */
export function standingInPlaceOf(state: State, attestation: Attestation): Attestation | undefined {
  const { delegate_id, skill, issuer, benchmark, model } = attestation
  const { models } = state.parties.get(delegate_id) as Delegate
  const evidence = state.evidence(skill).get(delegate_id) as Evidence
  const series = evidence.series.filter((other) => other.issuer === issuer && other.benchmark === benchmark)
  const keys = models.findLast((known) => known.keys.includes(model))?.keys ?? [model]
  return standingAttestations(state, skill, { series }, { keys })[0]
}
