import { LRUCache } from 'lru-cache'
import type { SignatureCheck } from '../../credentials/jws.ts'
import { fail, LdpError } from '../../protocol/errors.ts'
import { isSameJson } from '../../protocol/parse.ts'
import { findAttestation } from '../../state/attestations/attestations.ts'
import { checkAttestationEntry } from '../../state/attestations/signers.ts'
import type { Attestation } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import type { Store } from '../ports.ts'
import { readThrough, type Stored } from './entries.ts'

/** Credentials read back for answers. Each is verified again when it is first read, and then cached. */
export class StoredCredentials {
  readonly #store: Store
  readonly #state: State
  readonly #check: SignatureCheck
  readonly #checked: LRUCache<number, string>

  constructor(store: Store, state: State, check: SignatureCheck, maxSize = 32 * 1024 * 1024) {
    this.#store = store
    this.#state = state
    this.#check = check
    this.#checked = new LRUCache({ maxSize, sizeCalculation: (jws) => jws.length })
  }

  /** The JWS of the attestation at each of these log indexes. */
  read(indexes: number[]): Promise<Map<number, string>> {
    return readThrough(this.#store, this.#checked, indexes, (stored) => this.#recheck(stored))
  }

  async #recheck({ index, entry }: Stored): Promise<string> {
    try {
      if (entry.kind !== 'attestation') fail('INVALID_CREDENTIAL', 'it is no longer an attestation')
      await checkAttestationEntry(this.#state, entry, this.#check)
      // The state may have come from a snapshot, which no signature covers.
      const ranked = findAttestation(this.#state, entry.claim.id)
      if (
        ranked?.log_index !== index ||
        !Object.entries(entry.claim).every(([name, value]) => isSameJson(value, ranked[name as keyof Attestation]))
      ) {
        fail('INVALID_CREDENTIAL', 'the figures being ranked are not those of its credential')
      }
      return entry.jws
    } catch (error) {
      if (!(error instanceof LdpError)) throw error
      return fail(
        'LOG_INCONSISTENT',
        `entry ${index} has been altered in storage (${error.message}): run \`vouchlog audit\`, and restore a backup`,
      )
    }
  }
}
