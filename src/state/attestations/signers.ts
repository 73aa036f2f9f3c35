// Ties a credential to the pinned key that signed it, and to the entry that logs it.

import { type Credential, readCredential } from '../../credentials/attestation.ts'
import type { SignatureCheck } from '../../credentials/jws.ts'
import { DID_KEY_PREFIX } from '../../credentials/keys.ts'
import { fail, quote } from '../../protocol/errors.ts'
import { isSameJson } from '../../protocol/parse.ts'
import type { PublicJwk } from '../../protocol/stored/claims.ts'
import type { EntryBody, EntryOf } from '../../protocol/stored/entries.ts'
import { fingerprintOf } from '../parties/models.ts'
import { requireDelegate, requireIssuer } from '../parties/parties.ts'
import type { Issuer, IssuerKey } from '../rows.ts'
import type { State } from '../state.ts'
import { sealOf } from './attestations.ts'

export interface Signing {
  issuer: Issuer
  key: IssuerKey
}

type KeyHints = Pick<Credential, 'jws' | 'issuer' | 'kid' | 'claim'>

/** Bounds the work for a credential that names its issuer but not its key. */
const KEYS_TRIED = 32

/** The pinned keys that `credential` could be signed with, newest first. Nothing in its header adds to them. */
export function candidateKeys(state: State, credential: KeyHints): { issuer: Issuer; keys: IssuerKey[] } {
  const logged = state.attestations(credential.claim.skill).get(credential.claim.id)
  // A mirrored credential may call its issuer by the id that it has elsewhere.
  if (logged?.mirrored && logged.seal === sealOf(credential.jws)) {
    const issuer = requireIssuer(state, logged.issuer)
    return { issuer, keys: issuer.keys.filter(({ did }) => did === logged.did) }
  }
  const byDid = credential.issuer.startsWith(DID_KEY_PREFIX)
  const issuer = state.parties.get(byDid ? (state.keyHolders.get(credential.issuer) ?? '') : credential.issuer)
  if (!issuer?.keys) {
    fail(
      'UNKNOWN_KEY',
      `${quote(credential.issuer)} is not an enrolled issuer or the key of one: an admin must enrol it with its public key`,
    )
  }
  const did = byDid ? credential.issuer : credential.kid?.split('#')[0]
  const named = issuer.keys.find((key) => key.did === did)
  return { issuer: issuer as Issuer, keys: named ? [named] : issuer.keys.slice(-KEYS_TRIED).reverse() }
}

export async function findSigning(state: State, credential: KeyHints, check: SignatureCheck): Promise<Signing> {
  const { issuer, keys } = candidateKeys(state, credential)
  for (const key of keys) if (await check(credential.jws, key.jwk)) return { issuer, key }
  return fail(
    'BAD_SIGNATURE',
    `the signature does not match the pinned key of ${quote(issuer.id)}: the credential was changed, or signed with another key (one in its header confers nothing)`,
  )
}

/** The entry for a credential. Without a fingerprint of its own it binds to the one that its model version has now. */
export function attestationBody(
  state: State,
  { jws, claim }: Pick<Credential, 'jws' | 'claim'>,
  signedBy: { issuer: string; did: string },
): EntryBody<'attestation'> {
  const { delegate_id, skill, model_version, weights_fingerprint: stated, ...rest } = claim
  const weights_fingerprint = stated ?? fingerprintOf(requireDelegate(state, delegate_id), model_version)
  const { issuer, did } = signedBy
  return { kind: 'attestation', delegate_id, skill, model_version, weights_fingerprint, issuer, did, claim: rest, jws }
}

/** Checks that a logged attestation says what its credential says, and that the key it names signed it. */
export function checkAttestationEntry(
  state: State,
  entry: EntryOf<'attestation'>,
  check: SignatureCheck,
): Promise<Credential> {
  const key = state.parties.get(entry.issuer)?.keys?.find(({ did }) => did === entry.did)
  return checkSignedEntry(entry, key?.jwk, check)
}

/** Whether the credential's own `issuer` fits. An id from another registry means nothing here, so there the key decides. */
export const namesSigner = (
  { issuer: named }: Pick<Credential, 'issuer'>,
  { issuer, did }: { issuer: string; did: string },
  isMirrored: boolean,
): boolean => named === did || named === issuer || (isMirrored && !named.startsWith(DID_KEY_PREFIX))

/** As `checkAttestationEntry`, given the key that the entry names, if its issuer has that key. */
export async function checkSignedEntry(
  entry: EntryOf<'attestation'>,
  jwk: PublicJwk | undefined,
  check: SignatureCheck,
): Promise<Credential> {
  const credential = readCredential(entry.jws)
  const { delegate_id, skill, model_version, weights_fingerprint, ...claim } = credential.claim
  const signed = [delegate_id, skill, model_version, weights_fingerprint ?? entry.weights_fingerprint, claim]
  const named = entry.signed_delegate_id ?? entry.delegate_id
  const logged = [named, entry.skill, entry.model_version, entry.weights_fingerprint, entry.claim]
  if (!isSameJson(signed, logged)) {
    fail('INVALID_CREDENTIAL', 'the entry does not say what its credential says')
  }
  if (!jwk || !namesSigner(credential, entry, !!entry.mirrored_from)) {
    fail('UNKNOWN_KEY', `its credential is not from ${quote(entry.issuer)} with the key ${quote(entry.did)}`)
  }
  if (!(await check(entry.jws, jwk))) fail('BAD_SIGNATURE', `its credential was not signed by ${entry.did}`)
  return credential
}
