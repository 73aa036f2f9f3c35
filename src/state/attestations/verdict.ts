// Whether a credential is valid, by what the log knows. Every interface gets its verdict from here.

import { type Credential, checkTimes } from '../../credentials/attestation.ts'
import { fail, quote } from '../../protocol/errors.ts'
import type { Verification } from '../../protocol/routes/evidence.ts'
import { toTime } from '../../protocol/values.ts'
import { requireAccredited, requireSigningKey } from '../evidence-checks.ts'
import { clockCorrections, correctionOver } from '../log-time.ts'
import { keyStatus, requireActive, sharesOwner } from '../parties/parties.ts'
import type { Issuer, IssuerKey } from '../rows.ts'
import type { State } from '../state.ts'
import { annulment, mirrorViewOf, sealOf, statusOf } from './attestations.ts'
import type { Signing } from './signers.ts'

export const STATUS_CHECKS = ['key_status', 'revocation', 'time', 'issuer', 'accreditation', 'identity'] as const

type Findings = Pick<
  Verification,
  'id' | 'issuer' | 'key_status' | 'claim_type' | 'status' | 'superseded_by' | 'log_index' | 'mirrored_from' | 'notes'
>

/** The entry that revoked it. A revocation goes by id, so that signing the credential again does not revive it. */
export function revocationOf(state: State, { claim }: Credential, issuer: Issuer): number | undefined {
  const sameId = state.attestations(claim.skill).get(claim.id)
  return sameId?.issuer === issuer.id ? sameId.revoked : undefined
}

/** What the log knows of a correctly signed credential, and the checks that remain. A check fails by throwing. */
export function examine(
  state: State,
  credential: Credential,
  signing: Signing,
  time: number,
): { findings: Findings; checks: Record<(typeof STATUS_CHECKS)[number], () => void> } {
  const { claim } = credential
  // Their rows may have changed while the signature was being checked.
  const issuer = state.parties.get(signing.issuer.id) as Issuer
  const key = issuer.keys.find(({ did }) => did === signing.key.did) as IssuerKey
  const sameId = state.attestations(claim.skill).get(claim.id)
  const logged = sameId?.seal === sealOf(credential.jws) ? sameId : undefined
  const delegate = state.parties.get((logged ?? claim).delegate_id)

  const notes = []
  if (!logged) notes.push('This credential is not in the log, so no ranking uses it.')
  if (logged?.mirrored?.signed_delegate_id !== undefined)
    notes.push(
      `It names ${quote(claim.delegate_id)}, which an admin has logged as an alias of ${quote(logged.delegate_id)}.`,
    )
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
    mirrored_from: logged && mirrorViewOf(logged),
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
        const revoked = revocationOf(state, credential, issuer)
        if (revoked !== undefined) fail('CREDENTIAL_REVOKED', `it was revoked by entry ${revoked} of the log`)
      },
      time: () => checkTimes(isMisdated ? { claim: { ...claim, valid_from: logged.at } } : credential, time),
      issuer: () => requireActive(issuer),
      accreditation: () => requireAccredited(issuer, claim.claim_type, claim.skill),
      identity() {
        if (sameId && !logged) fail('CONFLICT', `the log holds another credential with the id ${quote(claim.id)}`)
      },
    },
  }
}
