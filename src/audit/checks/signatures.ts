// Checks of keys and credentials. Signatures are checked concurrently, while the replay goes on.
import { type Credential, checkTimes } from '../../credentials/attestation.ts'
import type { SignatureCheck } from '../../credentials/jws.ts'
import { pinKey } from '../../credentials/keys.ts'
import { STATUS_LIST_SIZE, statusEntry } from '../../credentials/status-list.ts'
import type { EntryOf, SigningKey } from '../../protocol/stored/entries.ts'
import { checkAttestationEntry } from '../../state/attestations/signers.ts'
import { fingerprintOf } from '../../state/parties/models.ts'
import { requireDelegate, requireIssuer } from '../../state/parties/parties.ts'
import type { State } from '../../state/state.ts'
import { BadEntry, blame, inconsistent, requireMembers } from '../fault.ts'

export function checkSigningKey(key: SigningKey): void {
  requireMembers(key, pinKey(key.jwk), 'its public key gives')
}

export const isHosted = (state: State, { issuer, did }: EntryOf<'attestation'>): boolean =>
  requireIssuer(state, issuer).keys.some((key) => key.did === did && key.key_id !== undefined)

/** A credential must point to its own bit of the status list, or its holders would never see it revoked. */
function checkStatusEntry({ status, issuer }: Credential, index: number): void {
  const url = String((status as { statusListCredential?: unknown } | undefined)?.statusListCredential)
  const list = Math.floor(index / STATUS_LIST_SIZE)
  const isOurs = ['', `?issuer=${issuer}`].some((query) => url.endsWith(`/v1/status-lists/${list}${query}`))
  if (!isOurs) inconsistent(`its credential does not point to status list ${list}`)
  requireMembers(status as object, statusEntry(url, index % STATUS_LIST_SIZE), 'its status_index requires')
}

/** The replay moves on while this waits, so it must read all that it needs of the state before its first `await`. */
async function checkCredential(state: State, entry: EntryOf<'attestation'>, check: SignatureCheck): Promise<void> {
  if (isHosted(state, entry) !== (entry.status_index !== undefined)) {
    inconsistent('a credential has a status_index if its key is hosted, and only then')
  }
  const bound = fingerprintOf(requireDelegate(state, entry.delegate_id), entry.model_version)
  const credential = await checkAttestationEntry(state, entry, check)
  // A mirrored credential that has expired still supersedes older ones, as it does where it came from.
  if (!entry.mirrored_from) checkTimes(credential, entry.at)
  if (entry.weights_fingerprint !== (credential.claim.weights_fingerprint ?? bound)) {
    inconsistent('its weights fingerprint is not the one that the model version had')
  }
  if (entry.status_index !== undefined) checkStatusEntry(credential, entry.status_index)
}

export class CredentialChecks {
  readonly #check: SignatureCheck
  /** In log order. Each resolves to what it threw, if anything. */
  readonly #running: Promise<unknown>[] = []

  constructor(check: SignatureCheck) {
    this.#check = check
  }

  start(state: State, entry: EntryOf<'attestation'>): void {
    const index = state.size
    this.#running.push(checkCredential(state, entry, this.#check).catch((error) => blame(index, error, entry.kind)))
  }

  /** Waits until at most `left` are running, and returns the first bad credential among those that have ended. */
  async firstFailure(left = 0): Promise<BadEntry | undefined> {
    const results = await Promise.all(this.#running.splice(0, Math.max(0, this.#running.length - left)))
    const failure = results.find((result) => result !== undefined)
    if (failure === undefined || failure instanceof BadEntry) return failure
    throw failure
  }
}
