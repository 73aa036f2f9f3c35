// The revocation lists of hosted credentials. Verifiers expect a credential's list to have the credential's issuer, so
// each hosted key signs the same bits at an address of its own.
import { LRUCache } from 'lru-cache'
import type { Signer } from '../../../credentials/keys.ts'
import { STATUS_LIST_SIZE, STATUS_LIST_TTL_MS, signStatusList } from '../../../credentials/status-list.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import { annulment } from '../../../state/attestations/attestations.ts'
import type { IssuerKey } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import type { Handlers } from '../../call.ts'
import type { Registry } from '../../registry.ts'

export const statusListUrl = ({ publicUrl }: Registry, list: number, did?: string): string =>
  `${publicUrl}/v1/status-lists/${list}${did === undefined ? '' : `?issuer=${did}`}`

function* annulledStatuses(state: State): Generator<number> {
  for (const index of state.revokedStatuses.keys) yield Number(index)
  const compromised = state.parties.values.some(({ keys }) => keys?.some((key) => key.compromised_since !== undefined))
  for (const skill of compromised ? state.skills.keys : []) {
    for (const attestation of state.attestations(skill).values) {
      if (attestation.status_index !== undefined && annulment(state, attestation)) yield attestation.status_index
    }
  }
}

/**
 * Credentials that 0.1.0 issued name a list with no issuer, which the log's key signs. If a hosted key's secret is no
 * longer held, the issuer's latest hosted key signs, since verifiers accept a later key. Failing that, the log's key does.
 */
function signerOf({ state, keyring }: Registry, did: string | undefined): Signer {
  if (did === undefined) return keyring.log
  const keys = state.parties.get(state.keyHolders.get(did) ?? '')?.keys ?? []
  const key = keys.find((key) => key.did === did)
  if (key?.key_id === undefined) fail('NOT_FOUND', `issuer: ${quote(did)} is not the DID of a hosted key`)
  const latest = keys.findLast(({ key_id }) => key_id !== undefined) ?? key
  const held = ({ log_index, key_id }: IssuerKey): Signer | undefined => keyring.at(log_index)?.issuer(key_id as string)
  return held(key) ?? held(latest) ?? keyring.log
}

export const statusListHandlers = {
  statusList({ registry }, { list, issuer }) {
    const { state } = registry
    if (list * STATUS_LIST_SIZE > state.settings.status_indexes)
      fail('NOT_FOUND', `no credential uses status list ${list}`)
    const at = registry.ledger.now()
    const version = `${state.revokedStatuses.revision} ${state.parties.revision} ${Math.floor(at / STATUS_LIST_TTL_MS)}`
    const { revoked, signed } = registry.memo(`status list ${list}`, version, () => ({
      revoked: [...annulledStatuses(state)]
        .filter((index) => Math.floor(index / STATUS_LIST_SIZE) === list)
        .map((index) => index % STATUS_LIST_SIZE),
      signed: new LRUCache<string, string>({ max: 256 }),
    }))
    const url = statusListUrl(registry, list, issuer)
    const jws = signed.get(url) ?? signStatusList(signerOf(registry, issuer), { url, revoked, at })
    signed.set(url, jws)
    return jws
  },
} satisfies Partial<Handlers>
