// Attestations in the state, and which of them count.

import type { MirrorView } from '../../protocol/mirror-view.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { toTime } from '../../protocol/values.ts'
import { addHolding } from '../parties/holdings.ts'
import { currentModel, modelKey } from '../parties/models.ts'
import { isAccredited, requireParty, sharesOwner } from '../parties/parties.ts'
import type { Attestation, Delegate, Evidence, Issuer, Model, Runs, Series } from '../rows.ts'
import { sortBy } from '../sort.ts'
import type { State } from '../state.ts'

export type Exclusion =
  'revoked' | 'key_compromised' | 'expired' | 'issuer_inactive' | 'not_accredited' | 'superseded' | 'other_model'

/** A sender's date can make its evidence older, never newer. */
export const measuredAt = ({ valid_from, at, mirrored }: Attestation): number =>
  Math.min(valid_from, at, mirrored?.copied_at ?? at)

/** Positive if `a` is the later. Mirrored attestations keep their source's order, whenever they were placed here. */
export const compareAge = (a: Attestation, b: Attestation): number =>
  Math.min(a.valid_from, a.at) - Math.min(b.valid_from, b.at) ||
  a.at - b.at ||
  (a.mirrored ?? a).log_index - (b.mirrored ?? b).log_index ||
  a.log_index - b.log_index

const isLater = (a: Attestation, b: Attestation): boolean => compareAge(a, b) > 0

/** The end of a credential's signature. It is copied, since a slice would keep the whole credential in memory. */
export const sealOf = (jws: string): string => JSON.parse(`"${jws.slice(-22)}"`)

export function findAttestation(state: State, id: string): Attestation | undefined {
  const skill = state.attestationSkills.get(id)
  return skill === undefined ? undefined : state.attestations(skill).get(id)
}

export function addAttestation(state: State, entry: EntryOf<'attestation'>, index: number): void {
  const { delegate_id, skill, issuer, did, at, status_index, claim, mirrored_from: from, signed_delegate_id } = entry
  const model = modelKey(entry)
  const table = state.attestations(skill)
  const evidence = state.evidence(skill).get(delegate_id) as Evidence
  const place = evidence.series.findIndex(
    (series) =>
      series.benchmark === claim.benchmark &&
      series.issuer === issuer &&
      series.model === model &&
      series.task_set === claim.task_set,
  )
  const known = evidence.series[place]
  const { benchmark, task_set } = known ?? claim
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
    task_set,
    results_digest: claim.results_digest,
    results_published: claim.results_published,
    valid_from: claim.valid_from,
    valid_until: claim.valid_until,
    observed: claim.observed,
    log_index: index,
    at: from?.at ?? at,
    mirrored: from && { origin: from.origin, log_index: from.log_index, copied_at: at, signed_delegate_id },
    seal: sealOf(entry.jws),
    status_index,
    older: undefined,
  }
  if (entry.revoked) added.revoked = index

  let newer: Attestation | undefined
  added.older = known?.latest
  while (added.older !== undefined && isLater(table.at(added.older), added)) {
    newer = table.at(added.older)
    added.older = newer.older
  }
  const latest = table.set(added.id, added)
  state.attestationSkills.set(added.id, skill)
  addHolding(state, issuer, 'attestations', 1 + (claim.observed?.sources.length ?? 0))

  if (newer) table.set(newer.id, { ...newer, older: latest })
  const runs = known && joinRuns(runsIn(state, skill, known), oneRun(added))
  const updated = { issuer, model, benchmark, task_set, latest: newer && known ? known.latest : latest, runs }
  const series = known ? evidence.series.with(place, updated) : evidence.series.concat(updated)
  state.evidence(skill).set(delegate_id, { series })
}

const oneRun = ({ quality_score }: Attestation): Runs => ({ count: 1, low: quality_score, high: quality_score })

const runsIn = (state: State, skill: string, { runs, latest }: Series): Runs =>
  runs ?? oneRun(state.attestations(skill).at(latest))

const joinRuns = (a: Runs, b: Runs): Runs => ({
  count: a.count + b.count,
  low: Math.min(a.low, b.low),
  high: Math.max(a.high, b.high),
})

/**
 * All that the issuer of `attestation` has logged for its model and benchmark, on any set of tasks. Revoked ones are
 * included, or an issuer could hide its bad runs by revoking them.
 */
export function runsOf(state: State, attestation: Attestation, { keys }: Pick<Model, 'keys'>): Runs {
  return seriesBeside(state, attestation)
    .filter(({ model }) => keys.includes(model))
    .map((series) => runsIn(state, attestation.skill, series))
    .reduce(joinRuns)
}

/** The series of the same issuer, delegate, skill and benchmark. */
function seriesBeside(state: State, { delegate_id, skill, issuer, benchmark }: Attestation): Series[] {
  const { series } = state.evidence(skill).get(delegate_id) as Evidence
  return series.filter((other) => other.issuer === issuer && other.benchmark === benchmark)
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
 * The standing attestation of an issuer on a benchmark and set of tasks is its latest of `model` that is neither revoked
 * nor void. It supersedes the others even when `faultOf` keeps it from counting: expiry does not bring an older claim back.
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
  // Two series can be on the same set only if the model has gone by several names, or just one of them has a digest.
  const [first] = sound
  const hasRivals = sound.some(({ model, task_set }) => model !== first?.model || !task_set !== !first.task_set)
  return sortBy(hasRivals ? latestOfEachSet(sound) : sound, ({ log_index }) => log_index)
}

function latestOfEachSet(attestations: Attestation[]): Attestation[] {
  const benchmarks = new Map<string, Map<string | undefined, Attestation>>()
  for (const attestation of attestations) {
    const key = `${attestation.issuer}\n${attestation.benchmark ?? ''}`
    const sets = benchmarks.get(key) ?? new Map<string | undefined, Attestation>()
    const rival = sets.get(attestation.task_set)
    if (!rival || isLater(attestation, rival)) benchmarks.set(key, sets.set(attestation.task_set, attestation))
  }
  return [...benchmarks.values()].flatMap((sets) => {
    const undigested = sets.get(undefined)
    const rival = undigested && nearestInSize(undigested, [...sets.values()])
    if (rival && isLater(undigested, rival)) sets.delete(rival.task_set)
    // A subset must not displace a result on the whole, just because that result has no digest.
    else if (rival && isNearlyAll(rival.sample_size, undigested.sample_size)) sets.delete(undefined)
    return [...sets.values()]
  })
}

/** Whether `some` tasks are as many as `all`, but for a few that went missing. */
export const isNearlyAll = (some: number, all: number): boolean => 10 * some >= 9 * all

/** Of the `others` that can be on the same set though only one side has a digest, the nearest in size, then the latest. */
function nearestInSize(attestation: Attestation, others: Attestation[]): Attestation | undefined {
  const gap = ({ sample_size }: Attestation): number => Math.abs(sample_size - attestation.sample_size)
  return others
    .filter(({ task_set }) => !task_set !== !attestation.task_set)
    .sort((a, b) => gap(a) - gap(b) || (isLater(a, b) ? -1 : 1))[0]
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

/** What answers say of where a mirrored attestation came from. */
export function mirrorViewOf({ mirrored, at }: Attestation): MirrorView | undefined {
  if (!mirrored) return undefined
  const { origin, log_index, signed_delegate_id } = mirrored
  return { origin, log_index, logged_at: toTime(at), signed_delegate_id }
}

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

/** The model that an attestation is about, under all the names that it has had. */
export function modelOf(state: State, { delegate_id, model }: Attestation): Pick<Model, 'keys'> {
  const { models } = state.parties.get(delegate_id) as Delegate
  return models.findLast((known) => known.keys.includes(model)) ?? { keys: [model] }
}

/** The standing attestation with the same issuer, delegate, model, skill, benchmark and set of tasks. */
export function standingInPlaceOf(state: State, attestation: Attestation): Attestation | undefined {
  const { skill, task_set } = attestation
  const series = seriesBeside(state, attestation)
  const standing = standingAttestations(state, skill, { series }, modelOf(state, attestation))
  return standing.find((other) => other.task_set === task_set) ?? nearestInSize(attestation, standing)
}
