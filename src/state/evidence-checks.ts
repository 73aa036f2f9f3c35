// Checks on evidence that both `admit` and the registry's handlers make.

import { fail, quote } from '../protocol/errors.ts'
import { type AttestedClaimType, toTime, type VerificationStatus } from '../protocol/values.ts'
import { findAttestation } from './attestations/attestations.ts'
import { hasSkill, isAccredited, sharesOwner, skillsOf } from './parties/parties.ts'
import type { Attestation, Delegate, Issuer, IssuerKey, Party } from './rows.ts'
import type { State } from './state.ts'

/** A reporter with the delegate's owner can only say `self_verified`, whatever kind of verification it claims. */
export function statusAsSaidBy(
  state: State,
  reporter: Party,
  delegateId: string,
  said: VerificationStatus,
): VerificationStatus {
  const delegate = state.parties.get(delegateId)
  return said !== 'unverified' && delegate && sharesOwner(state, reporter, delegate) ? 'self_verified' : said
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

export function failSkill(delegate: Delegate, skill: string): never {
  return fail(
    'UNKNOWN_SKILL',
    `${quote(delegate.id)} has no skill ${quote(skill)}, only ${quote(skillsOf(delegate))}: add it to the card, or have an admin assign it`,
  )
}
