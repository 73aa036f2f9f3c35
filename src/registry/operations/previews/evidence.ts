// The skills that a tried write bears on, and the attestations whose standing it changed.
import type { Preview, Standing } from '../../../protocol/routes/previews.ts'
import { cites } from '../../../ranking/incremental/pool.ts'
import { type DelegateEvidence, evidenceOn } from '../../../ranking/rule2/evidence/sources.ts'
import { countingAttestations, isSelfClaimed, statusOf, walkSeries } from '../../../state/attestations/attestations.ts'
import { currentModel } from '../../../state/parties/models.ts'
import { isRanked, ownerOf, requireParty, skillsOf } from '../../../state/parties/parties.ts'
import type { Attestation, Delegate, Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayReadAttestation, maySeeDelegate } from '../../access/access.ts'
import type { Trial } from '../../ledger/trial.ts'

/** In delegates and attestations. */
const SLICE = 2048

export interface EvidenceChanges {
  /** Those in which a delegate that the caller may see could move. */
  skills: Set<string>
  changed: number
  /** How many of them start to count for every owner, and how many stop. */
  started: number
  stopped: number
  listed: Preview['attestations']
}

type Change = [attestation: Attestation, before: Standing | null, after: Standing]

/** The standing of those whose status is `counts`, by id. Asking `statusOf` for each would take quadratic time. */
function countingIn(state: State, skill: string, id: string, at: number): Map<string, Standing> {
  const { delegate, evidence } = evidenceOn(state, skill, id)
  const standingOf = (one: Attestation): Standing =>
    !isRanked(delegate, skill) ? 'delegate_unranked' : isSelfClaimed(state, one) ? 'self_claimed' : 'counts'
  const counting = countingAttestations(state, skill, evidence, currentModel(delegate), at)
  return new Map(counting.map((one) => [one.id, standingOf(one)]))
}

/** One item for each of the delegate's attestations: its change, if that matters or the write names it. */
function* changesOn({ before, after, at }: Trial, skill: string, id: string): Generator<Change | undefined> {
  const [counted, counts] = [countingIn(before, skill, id, at), countingIn(after, skill, id, at)]
  for (const series of evidenceOn(after, skill, id).evidence.series) {
    for (const now of walkSeries(after, skill, series)) {
      const was = before.attestations(skill).get(now.id)
      const hasChanged = !was || was.revoked !== now.revoked || counted.get(now.id) !== counts.get(now.id)
      yield hasChanged
        ? [
            now,
            was ? (counted.get(now.id) ?? statusOf(before, was, at).status) : null,
            counts.get(now.id) ?? statusOf(after, now, at).status,
          ]
        : undefined
    }
  }
}

function record(changes: EvidenceChanges, [attestation, before, after]: Change, limit: number): void {
  const { id, issuer, delegate_id, skill, quality_score } = attestation
  if (after === 'counts') changes.started++
  if (before === 'counts') changes.stopped++
  if (++changes.changed > limit) return
  changes.listed.push({ id: before && id, issuer, delegate_id, skill, quality_score, before, after })
}

/** Whether the write changed what every ranking depends on: the policy, or whose view the caller has. */
function bearsOnAll({ before, after }: Trial, { id }: Party): boolean {
  const [was, now] = [before, after].map((state) => ownerOf(state, requireParty(state, id)))
  return was !== now || before.settings.policy !== after.settings.policy
}

/** `bearing` holds the parties whose evidence may now count differently. */
export function* compareEvidence(
  trial: Trial,
  caller: Party,
  bearing: Set<string>,
  limit: number,
): Generator<void, EvidenceChanges> {
  const { before, after } = trial
  const changes: EvidenceChanges = { skills: new Set(), changed: 0, started: 0, stopped: 0, listed: [] }
  const isTouched = (was: DelegateEvidence, now: DelegateEvidence): boolean =>
    was.evidence !== now.evidence || was.records !== now.records || bearing.has(now.delegate.id) || cites(now, bearing)
  const touchesAll = bearsOnAll(trial, caller)
  let read = 0

  // A delegate may be new to a skill, and the skill itself may be new.
  for (const id of bearing) {
    if (++read % SLICE === 0) yield
    const party = requireParty(after, id)
    if (party.role !== 'delegate' || !maySeeDelegate(after, caller, party as Delegate)) continue
    for (const skill of skillsOf(party as Delegate)) changes.skills.add(skill)
  }
  for (const skill of before.skills.keys) {
    for (const id of before.evidence(skill).keys) {
      if (++read % SLICE === 0) yield
      const now = evidenceOn(after, skill, id)
      if (!maySeeDelegate(after, caller, now.delegate)) continue
      if (touchesAll) changes.skills.add(skill)
      if (!isTouched(evidenceOn(before, skill, id), now)) continue
      changes.skills.add(skill)
      for (const change of changesOn(trial, skill, id)) {
        if (++read % SLICE === 0) yield
        if (change && mayReadAttestation(after, caller, change[0])) record(changes, change, limit)
      }
    }
  }
  return changes
}
