// Issuers' signing keys: rotation, compromise, and the published set.
import { kidOf, pinKey } from '../../credentials/keys.ts'
import type { SigningKey } from '../../protocol/entries.ts'
import { fail, quote, within } from '../../protocol/errors.ts'
import { toInstant } from '../../protocol/values.ts'
import { requireActingFor } from '../../state/admit.ts'
import { currentKey, requireIssuer } from '../../state/parties.ts'
import type { Handlers } from '../call.ts'
import { type Keyring, newKeyId } from '../keyring.ts'
import { annexOf } from '../ledger/transaction.ts'

/** Pins a pasted key or, without one, derives a hosted key. */
export function newSigningKey(keyring: Keyring, pasted?: unknown): SigningKey {
  if (pasted) return within('public_jwk', () => pinKey(pasted))
  const key_id = newKeyId()
  const { did, jwk } = keyring.issuer(key_id)
  return { did, jwk, key_id }
}

export const keyHandlers = {
  rotateKey(call, { id, public_jwk, hosted }) {
    requireActingFor(call.caller, id)
    if (public_jwk && hosted) fail('INVALID_REQUEST', 'give public_jwk or hosted, not both')
    const signing_key = newSigningKey(call.registry.keyring, public_jwk)
    return call.write((transaction) => {
      const wasHosted = currentKey(requireIssuer(transaction.state, id)).key_id !== undefined
      if (!public_jwk && !(hosted ?? wasHosted)) {
        fail(
          'INVALID_REQUEST',
          `public_jwk is required for ${quote(id)} to keep its own key; or set hosted, and the registry holds one`,
        )
      }
      return { id, did: signing_key.did, log_index: transaction.append({ kind: 'rotation', id, signing_key }) }
    })
  },

  declareCompromise(call, { id, did: named, since, reason }) {
    requireActingFor(call.caller, id)
    return call.write((transaction) => {
      const current = currentKey(requireIssuer(transaction.state, id))
      const did = named ?? current.did
      const log_index = transaction.append({ kind: 'compromise', id, did, since: toInstant(since) }, annexOf(reason))
      if (did !== current.did || current.key_id === undefined) return { id, did, log_index }
      const signing_key = newSigningKey(call.registry.keyring)
      transaction.append({ kind: 'rotation', id, signing_key })
      return { id, did, log_index, new_did: signing_key.did }
    })
  },

  jwks({ registry }) {
    const { parties } = registry.state
    return registry.memo('jwks', parties.revision, () => {
      const held = parties.values.flatMap(({ keys }) => keys ?? [])
      const sound = [registry.keyring.log, ...held.filter((key) => key.compromised_since === undefined)]
      return { keys: sound.map(({ did, jwk }) => ({ ...jwk, kid: kidOf(did), use: 'sig' as const })) }
    })
  },
} satisfies Partial<Handlers>
