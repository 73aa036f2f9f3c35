// Which evidence about a delegate counts, and whose it is.
import ln from '@stdlib/math-base-special-ln'
import type { Policy } from '../../../protocol/stored/policy.ts'
import { CLAIM_TYPES, type ClaimType, dayOf } from '../../../protocol/values.ts'
import { countingAttestations, measuredAt } from '../../../state/attestations/attestations.ts'
import { currentModel } from '../../../state/parties/models.ts'
import type { Attestation, Delegate, Evidence } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { sumOf } from '../../collections.ts'
import { capped } from '../arithmetic.ts'
import type { Taken, TaskSets } from '../offsets/task-sets.ts'
import { type Author, LIVE, type Owners, PEERS, type Scale } from './owners.ts'
import { recordsOf } from './projection.ts'
import type { ReporterRecord } from './reporter-record.ts'
import { fadeOf, type SourceStats, statsOf } from './source-stats.ts'

export interface SkillContext {
  state: State
  skill: string
  policy: Policy
  owners: Owners
  taskSets: TaskSets
  time: number
  /** The asker's owner, if its evidence about its own delegates is to count. */
  insider?: string
}

/** The state's rows about one delegate in one skill. */
export interface DelegateEvidence {
  delegate: Delegate
  evidence: Evidence
  records: readonly ReporterRecord[]
}

/** One attestation, or one reporter's results. */
export interface Source {
  owner: string
  /** The log index of its author's enrolment. */
  enrolled: number
  /** `self_claimed` weighs nothing. */
  tier: ClaimType
  /** It comes from another delegate, or from a summary of the delegate's own reports. */
  isPeer: boolean
  scale: Scale
  /** An attestation's weight here is its sample size, before any cap and before age. */
  stats: SourceStats
  attestation: Attestation | undefined
  record: ReporterRecord | undefined
}

export interface Sources {
  current: Source[]
  /** The sources on the other models that it has declared. */
  past: Source[]
  /** Those on its latest earlier model that was measured on two scales. They still show how the two differ. */
  earlier: Source[]
  /** The expiry times of its attestations, past and future. */
  expiries: number[]
}

export const isIndependent = ({ tier }: Source): boolean => tier !== 'self_claimed'

/** Whether offsets are fitted to it. */
export const showsDifficulty = (source: Source): boolean => isIndependent(source) && !source.isPeer

/** The attestations that decide which set of tasks is a benchmark's commonest. */
export const takenIn = (sources: readonly Source[]): Taken[] =>
  sources.flatMap((source) => {
    const { attestation, owner, stats } = source
    return attestation && showsDifficulty(source) && stats.weight > 0 ? { attestation, owner } : []
  })

/** The place in `CLAIM_TYPES` of the highest tier that has a score behind it. */
export function tierOf(sources: readonly Source[]): number {
  let highest = 0
  for (const { attestation, stats, tier } of sources) {
    if (attestation || stats.weight > 0) highest = Math.max(highest, CLAIM_TYPES.indexOf(tier))
  }
  return highest
}

export function capOf({ isPeer, tier }: Source, policy: Policy): number {
  if (isPeer) return policy.peer_cap
  return tier === 'runtime_observed'
    ? policy.router_cap
    : tier === 'issuer_attested'
      ? policy.attested_cap
      : policy.benchmarked_cap
}

/** A source's weight if it were its owner's only one. Results have faded one by one already. */
export const weightAlone = ({ stats, attestation }: Source, cap: number): number =>
  capped(stats.weight, cap) * (attestation ? stats.fade : 1)

const NO_RECORDS: DelegateEvidence['records'] = []

export function evidenceOn(state: State, skill: string, id: string): DelegateEvidence {
  const [delegate, evidence] = [state.parties.get(id) as Delegate, state.evidence(skill).get(id) as Evidence]
  return { delegate, evidence, records: recordsOf(state, skill).get(id) ?? NO_RECORDS }
}

export function sourcesOf(setting: SkillContext, subject: DelegateEvidence): Sources {
  const { keys } = currentModel(subject.delegate)
  const others = otherModels(subject, keys)
  const expiries: number[] = []
  const past = others.length > 0 ? read(setting, subject, others, expiries) : []
  const earlier = others.length > 1 ? latestOnTwoScales(setting, subject, expiries) : []
  return { current: read(setting, subject, keys, expiries), past, earlier, expiries }
}

function latestOnTwoScales(setting: SkillContext, subject: DelegateEvidence, expiries: number[]): Source[] {
  // Delegates can declare and report on many models, and offsets are not fitted to their reports.
  const tested = new Set(subject.evidence.series.map(({ model }) => model))
  for (const { reporter, model } of subject.records) if (!setting.owners.get(reporter).isDelegate) tested.add(model)
  for (const { keys } of tested.size > 0 ? subject.delegate.models.slice(0, -1).reverse() : []) {
    if (!keys.some((key) => tested.has(key))) continue
    const sources = read(setting, subject, keys, expiries)
    const measured = sources.filter((source) => showsDifficulty(source) && source.stats.weight > 0)
    if (measured.some(({ scale }) => scale !== measured[0]?.scale)) return sources
  }
  return []
}

/** The model of each series and record that is not under `keys`. A candidate that has never been live is left out. */
function otherModels({ delegate, evidence, records }: DelegateEvidence, keys: readonly string[]): string[] {
  const others: string[] = []
  for (const { model } of evidence.series) if (!keys.includes(model)) others.push(model)
  for (const { model } of records) if (!keys.includes(model)) others.push(model)
  if (others.length === 0) return others
  const declared = new Set(delegate.models.flatMap((model) => model.keys))
  return others.filter((model) => declared.has(model))
}

/** The sources on the models with these keys. It adds to `expiries`. */
function read(
  setting: SkillContext,
  { delegate, evidence, records }: DelegateEvidence,
  keys: readonly string[],
  expiries: number[],
): Source[] {
  const { state, skill, owners, time, insider } = setting
  const self = owners.ownerOf(delegate)
  const isSelf = ({ party, owner }: Author): boolean =>
    owner === self && (owner !== insider || party.id === delegate.id)
  const sources: Source[] = []
  for (const attestation of countingAttestations(state, skill, evidence, { keys }, time, expiries)) {
    const issuer = owners.get(attestation.issuer)
    sources.push(attestedSource(setting, attestation, issuer, isSelf(issuer)))
  }
  countSummariesOnce(sources, records)
  for (const record of records) {
    const reporter = owners.get(record.reporter)
    if (reporter.isActive && record.results !== '' && keys.includes(record.model))
      sources.push(observedSource(setting, record, reporter, isSelf(reporter)))
  }
  return sources
}

function attestedSource(
  { policy, owners, taskSets, time }: SkillContext,
  attestation: Attestation,
  { owner, party }: Author,
  isSelf: boolean,
): Source {
  const { quality_score: mean, sample_size: weight } = attestation
  const fade = fadeOf(policy, dayOf(time) - dayOf(measuredAt(attestation)))
  return {
    owner,
    enrolled: party.log_index,
    tier: isSelf ? 'self_claimed' : attestation.claim_type,
    isPeer: false,
    scale: owners.scale(taskSets.familyOf(attestation), owner),
    stats: { weight, plainMean: mean, mean, otherFailures: 0, completed: 1, fade, outageDay: -1 },
    attestation,
    record: undefined,
  }
}

function observedSource(
  setting: SkillContext,
  record: ReporterRecord,
  { owner, party, isDelegate }: Author,
  isSelf: boolean,
): Source {
  return {
    owner,
    enrolled: party.log_index,
    tier: isSelf ? 'self_claimed' : 'runtime_observed',
    isPeer: isDelegate,
    scale: setting.owners.scale(LIVE, isDelegate ? PEERS : owner),
    stats: rememberedStats(setting, record),
    attestation: undefined,
    record,
  }
}

/**
 * An attestation computed from observations adds its tier, but its tasks already weigh as observations. Summaries
 * overlap, so only the latest adds anything: tasks that this log never saw, or self-reports, which weigh as a peer's.
 */
function countSummariesOnce(sources: Source[], records: DelegateEvidence['records']): void {
  const summaries = sources.filter((source) => source.attestation?.observed && isIndependent(source))
  for (const summary of summaries) {
    const summed = summary.attestation?.observed?.sources ?? []
    if (summary !== summaries.at(-1)) summary.stats.weight = 0
    else if (summed.length > 0 && summed.every(({ self_reported }) => self_reported)) {
      summary.isPeer = true
      summary.stats.weight = Math.min(
        summary.stats.weight,
        sumOf(summed, ({ count }) => count),
      )
    } else if (
      // A mirrored summary's reporters are another registry's, whatever they are called.
      !summary.attestation?.mirrored &&
      summed.some(({ source }) => records.some(({ reporter }) => reporter === source))
    )
      summary.stats.weight = 0
  }
}

/** A short record is quicker to read again than to keep. */
const LONG_RECORD = 1000
const statsByRecord = new WeakMap<ReporterRecord, { policy: Policy; day: number; stats: SourceStats }>()

function rememberedStats({ policy, time }: SkillContext, record: ReporterRecord): SourceStats {
  const day = dayOf(time)
  const known = record.results.length > LONG_RECORD ? statsByRecord.get(record) : undefined
  if (known?.policy === policy && known.day === day) return known.stats
  const stats = statsOf(record.results, policy, day, ln(policy.alarm_odds))
  if (record.results.length > LONG_RECORD) statsByRecord.set(record, { policy, day, stats })
  return stats
}
