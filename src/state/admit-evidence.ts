// What observations, attestations and revocations must satisfy to enter the log.

import { fail, quote } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { decisionIndex, type EntryOf } from '../protocol/stored/entries.ts'
import { type AttestedClaimType, toTime, type VerificationStatus } from '../protocol/values.ts'
import { findAttestation } from './attestations/attestations.ts'
import { violationsOf } from './contracts/contracts.ts'
import { marksReports, outcomeOf } from './observations/results.ts'
import { fingerprintOf, modelKey } from './parties/models.ts'
import {
  hasSkill,
  isAccredited,
  requireActive,
  requireDelegate,
  requireIssuer,
  sharesOwner,
  skillsOf,
} from './parties/parties.ts'
import type { Attestation, Delegate, Issuer, IssuerKey, Party } from './rows.ts'
import type { State } from './state.ts'

/** Nobody vouches for their own work as a peer, a tool or a human. */
export function statusAsSaidBy(
  state: State,
  reporter: Party,
  delegateId: string,
  said: VerificationStatus,
): VerificationStatus {
  const delegate = state.parties.get(delegateId)
  return said !== 'unverified' && delegate && sharesOwner(state, reporter, delegate) ? 'self_verified' : said
}

/** Whether a first report is of a fallback takes its task's earlier entries, which the state does not hold: see `isFallback`. */
function admitMarks(entry: EntryOf<'observation'>): void {
  const outcome = outcomeOf(entry)
  if (entry.outcome !== outcome) {
    fail(
      'LOG_INCONSISTENT',
      `its outcome is ${quote(entry.outcome ?? null)}, but what it reports gives ${quote(outcome ?? null)}`,
    )
  }
  if (entry.replaces?.fallback && !entry.fallback) {
    fail('LOG_INCONSISTENT', 'it drops the fallback mark of the report that it corrects')
  }
}

function admitUnmarked(entry: EntryOf<'observation'>): void {
  if (entry.score === undefined && !entry.error) fail('INVALID_REQUEST', 'under rule 1, give a score, success or error')
  if (entry.attempt !== undefined) fail('INVALID_REQUEST', 'under rule 1, a report has no attempt')
  if (entry.outcome || entry.fallback)
    fail('LOG_INCONSISTENT', 'under rule 1, a report has no outcome or fallback mark')
}

export function admitObservation(state: State, entry: EntryOf<'observation'>, reporter: Party): void {
  const delegate = requireDelegate(state, entry.delegate_id)
  // A skill that the delegate once had will do: it must not dodge reports by dropping the skill from its card.
  if (!state.evidence(entry.skill).get(delegate.id)) failSkill(delegate, entry.skill)
  if (entry.score !== undefined && entry.error) fail('INVALID_REQUEST', 'give a score or else an error, not both')
  // A decision may have picked a model that the delegate has since replaced.
  const mayBePicked =
    entry.decision_id !== undefined && delegate.models.some(({ keys }) => keys.includes(modelKey(entry)))
  if (!entry.corrects && !mayBePicked && entry.weights_fingerprint !== fingerprintOf(delegate, entry.model_version)) {
    fail('LOG_INCONSISTENT', 'its weights fingerprint is not the one that the model version had')
  }
  if (entry.decision_id !== undefined && (decisionIndex(entry.decision_id) ?? state.size) >= state.size) {
    fail('NOT_FOUND', `decision_id: no decision has the id ${quote(entry.decision_id)}`)
  }
  if (entry.violations?.join() !== violationsOf(state, entry, reporter.id, entry.at)?.join()) {
    fail('LOG_INCONSISTENT', 'its violations are not those that its contract finds in the reported usage')
  }
  if (marksReports(state)) admitMarks(entry)
  else admitUnmarked(entry)
  for (const { delegate_id, verification_status: said } of entry.hops ? [entry, ...entry.hops] : [entry]) {
    if (said && statusAsSaidBy(state, reporter, delegate_id, said) !== said) {
      fail('FORBIDDEN', `${quote(reporter.id)} may not mark its own work ${said}`)
    }
  }
}

export function admitAttestation(state: State, entry: EntryOf<'attestation'>): void {
  const { claim, skill } = entry
  const issuer = requireIssuer(state, entry.issuer)
  const key = issuer.keys.find(({ did }) => did === entry.did)
  requireSigningKey(key ?? fail('UNKNOWN_KEY', `${quote(entry.did)} is not a key of ${quote(issuer.id)}`))
  requireActive(issuer)
  requireAccredited(issuer, claim.claim_type, skill)
  const delegate = requireDelegate(state, entry.delegate_id)
  requireDelegateSkill(delegate, skill)
  if (findAttestation(state, claim.id)) {
    fail('CONFLICT', `the id ${quote(claim.id)} is already used by another credential: give this one its own`)
  }
  if (entry.status_index !== undefined && entry.status_index !== state.settings.status_indexes) {
    fail('LOG_INCONSISTENT', 'its status list index is not the next one')
  }
  if ((state.evidence(skill).get(delegate.id)?.series.length ?? 0) >= LIMITS.seriesPerDelegate) {
    fail('TOO_LARGE', `a delegate's skill holds at most ${LIMITS.seriesPerDelegate} pairs of issuer and benchmark`)
  }
}

export function admitRevocation(state: State, entry: EntryOf<'revocation'>): void {
  const { issuer, delegate_id, skill, revoked } = requireAttestation(state, entry.attestation_id)
  if (revoked !== undefined) fail('CONFLICT', `entry ${revoked} has already revoked it`)
  if (issuer !== entry.issuer || delegate_id !== entry.delegate_id || skill !== entry.skill) {
    fail('LOG_INCONSISTENT', 'it names another issuer, delegate or skill than the attestation that it revokes')
  }
}

export function requireAttestation(state: State, id: string): Attestation {
  return findAttestation(state, id) ?? fail('NOT_FOUND', `no attestation has the id ${quote(id)}`)
}

/** Only a current, sound key puts new credentials in the log: a credential's own date proves nothing. */
export function requireSigningKey({ did, compromised_since, retired_at }: IssuerKey): void {
  if (compromised_since !== undefined) {
    fail(
      'KEY_COMPROMISED',
      `the key ${did} was declared compromised from ${toTime(compromised_since)}: sign with a new key`,
    )
  }
  if (retired_at !== undefined) {
    fail(
      'KEY_RETIRED',
      `the key ${did} was retired at ${toTime(retired_at)}, before this was logged: sign with the current key`,
    )
  }
}

export function requireAccredited(issuer: Issuer, claimType: AttestedClaimType, skill: string): void {
  if (isAccredited(issuer, claimType, skill)) return
  fail(
    'NOT_ACCREDITED',
    `${quote(issuer.id)} is not accredited for ${claimType} claims on the skill ${quote(skill)}: an admin can widen its accreditation`,
  )
}

export function requireDelegateSkill(delegate: Delegate, skill: string): void {
  if (!hasSkill(delegate, skill)) failSkill(delegate, skill)
}

function failSkill(delegate: Delegate, skill: string): never {
  return fail(
    'UNKNOWN_SKILL',
    `${quote(delegate.id)} has no skill ${quote(skill)}, only ${quote(skillsOf(delegate))}: add it to the card, or have an admin assign it`,
  )
}
