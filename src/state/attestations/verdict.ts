// Whether a credential is valid, by what the log knows. Every interface gets its verdict from here.
import { type Credential, checkTimes } from '../../credentials/attestation.ts'
import { fail, quote } from '../../protocol/errors.ts'
import type { Verification } from '../../protocol/routes/evidence.ts'
import { toTime } from '../../protocol/values.ts'
import { requireAccredited, requireSigningKey } from '../admit-evidence.ts'
import { clockCorrections, correctionOver } from '../log-time.ts'
import { keyStatus, requireActive, sharesOwner } from '../parties/parties.ts'
import type { Issuer, IssuerKey } from '../rows.ts'
import type { State } from '../state.ts'
import { annulment, sealOf, statusOf } from './attestations.ts'

export const STANDING_CHECKS = ['key_status', 'revocation', 'time', 'issuer', 'accreditation', 'identity'] as const

type Findings = Pick<
  Verification,
  'id' | 'issuer' | 'key_status' | 'claim_type' | 'status' | 'superseded_by' | 'log_index' | 'notes'
>

/** What is known of a well-signed credential, and the checks that it must still pass. Each throws its refusal. */
export function examine(
  state: State,
  credential: Credential,
  issuerId: string,
  did: string,
  time: number,
): { findings: Findings; checks: Record<(typeof STANDING_CHECKS)[number], () => void> } {
  const { claim } = credential
  const issuer = state.parties.get(issuerId) as Issuer
  const key = issuer.keys.find((held) => held.did === did) as IssuerKey
  const namesake = state.attestations(claim.skill).get(claim.id)
  const logged = namesake?.seal === sealOf(credential.jws) ? namesake : undefined
  const delegate = state.parties.get(claim.delegate_id)

  const notes = []
  if (!logged) notes.push('This credential is not in the log, so no ranking uses it.')
  if (credential.status && logged?.status_index === undefined)
    notes.push("Its issuer's own status list was not consulted.")
  const isMisdated = logged && correctionOver(clockCorrections(state), logged.log_index + 1)
  if (isMisdated)
    notes.push('It was logged under a clock that was ahead, so other verifiers may find it not yet valid.')
  const findings: Findings = {
    id: claim.id,
    issuer: issuer.id,
    key_status: keyStatus(key),
    claim_type: delegate && sharesOwner(state, issuer, delegate) ? 'self_claimed' : claim.claim_type,
    ...(logged ? statusOf(state, logged, time) : { status: 'not_logged' }),
    log_index: logged?.log_index,
    notes,
  }

  return {
    findings,
    checks: {
      key_status() {
        if (!logged) requireSigningKey(key)
        else if (annulment(state, { ...logged, revoked: undefined })) {
          fail(
            'KEY_COMPROMISED',
            `it entered the log at ${toTime(logged.at)}, and its key was declared compromised from ${toTime(key.compromised_since as number)}`,
          )
        }
      },
      revocation() {
        // By id, so that signing it again does not revive it.
        if (namesake?.issuer === issuer.id && namesake.revoked !== undefined) {
          fail('CREDENTIAL_REVOKED', `it was revoked by entry ${namesake.revoked} of the log`)
        }
      },
      time: () => checkTimes(isMisdated ? { claim: { ...claim, valid_from: logged.at } } : credential, time),
      issuer: () => requireActive(issuer),
      accreditation: () => requireAccredited(issuer, claim.claim_type, claim.skill),
      identity() {
        if (namesake && !logged) fail('CONFLICT', `the log holds another credential with the id ${quote(claim.id)}`)
      },
    },
  }
}
