// Issuers' signing keys: rotation, compromise, and the published set.

import { kidOf, pinKey } from '../../../credentials/keys.ts'
import { fail, quote, within } from '../../../protocol/errors.ts'
import type { SigningKey } from '../../../protocol/stored/entries.ts'
import { toInstant, toTime } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import { currentKey, keyStatus, requireIssuer } from '../../../state/parties/parties.ts'
import type { Attestation, Issuer, IssuerKey } from '../../../state/rows.ts'
import { secretEnd, successionsOf } from '../../../state/secrets.ts'
import type { State } from '../../../state/state.ts'
import { newKeyId } from '../../access/keyring.ts'
import { requireRoomForKey } from '../../access/quotas.ts'
import type { Secret } from '../../access/secret.ts'
import type { Handlers } from '../../call.ts'
import { annexOf } from '../../ledger/transaction.ts'
import { inSlices } from '../../scheduling/slices.ts'

/** Pins a pasted key or, without one, derives a hosted key. Call it within the write, where no rotation can overtake it. */
export function newSigningKey(secret: Pick<Secret, 'issuer'>, pasted?: unknown): SigningKey {
  if (pasted) return within('public_jwk', () => pinKey(pasted))
  const key_id = newKeyId()
  const { did, jwk } = secret.issuer(key_id)
  return { did, jwk, key_id }
}

const KEYS_LISTED = 10
const SLICE = 10_000

/** Declaring the wrong key cannot be undone and leaves forgeries counting, so the key is never guessed among several. */
function onlyKeySince(issuer: Issuer, since: number): IssuerKey {
  const keys = issuer.keys.filter(({ retired_at = Infinity }) => retired_at >= since)
  if (keys.length === 1) return currentKey(issuer)
  const listed = keys.slice(-KEYS_LISTED).map((key) => {
    const until = key.retired_at === undefined ? '' : `, in use until ${toTime(key.retired_at)}`
    return `${key.did} (${keyStatus(key)}${until})`
  })
  return fail(
    'INVALID_REQUEST',
    `${quote(issuer.id)} has had ${keys.length} keys since ${toTime(since)}, so nothing was voided: name the one that ` +
      `leaked as did (--did on the command line), or each in turn. ` +
      `${keys.length > KEYS_LISTED ? `The last ${KEYS_LISTED} are` : 'They are'} ${listed.join(', ')}`,
  )
}

function* countAttestations(state: State, isCounted: (one: Attestation) => boolean): Generator<void, number> {
  let [count, read] = [0, 0]
  for (const skill of state.skills.keys) {
    if (++read % SLICE === 0) yield
    for (const one of state.attestations(skill).values) {
      if (isCounted(one)) count++
      if (++read % SLICE === 0) yield
    }
  }
  return count
}

export const keyHandlers = {
  rotateKey(call, { id, public_jwk, hosted }) {
    requireActingFor(call.caller, id)
    if (public_jwk && hosted) fail('INVALID_REQUEST', 'give public_jwk or hosted, not both')
    return call.write((transaction) => {
      const signing_key = newSigningKey(call.registry.keyring, public_jwk)
      requireRoomForKey(transaction.state, call.caller, 'keys')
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

  declareCompromise(call, { id, did: named, since: time, reason }) {
    requireActingFor(call.caller, id)
    const since = toInstant(time)
    const { state, keyring, compromises } = call.registry
    return compromises.run(call.caller.id, async () => {
      const { alreadyFrom = Infinity, ...declared } = await call.write((transaction) => {
        const issuer = requireIssuer(transaction.state, id)
        const current = currentKey(issuer)
        const did = named ?? onlyKeySince(issuer, since).did
        const alreadyFrom = issuer.keys.find((key) => key.did === did)?.compromised_since
        const log_index = transaction.append({ kind: 'compromise', id, did, since }, annexOf(reason))
        const declared = { id, did, log_index, alreadyFrom }
        if (did !== current.did || current.key_id === undefined) return declared
        requireRoomForKey(transaction.state, call.caller, 'keys')
        const signing_key = newSigningKey(keyring)
        transaction.append({ kind: 'rotation', id, signing_key })
        return { ...declared, new_did: signing_key.did }
      })
      // The count is made after the write, so that it holds up no other write.
      const isVoided = ({ did, at, log_index }: Attestation): boolean =>
        did === declared.did && since <= at && at < alreadyFrom && log_index < declared.log_index
      return { ...declared, attestations_voided: await inSlices(countAttestations(state, isVoided)) }
    })
  },

  jwks({ registry }) {
    const { state, keyring, time } = registry
    const overlapping = successionsOf(state).filter(({ until }) => time < until).length
    return registry.memo('jwks', `${state.parties.revision} ${overlapping}`, () => {
      // A verifier that goes by this set alone cannot tell an old signature from a new one by a retired secret.
      const isSound = ({ compromised_since, key_id, log_index }: IssuerKey): boolean =>
        compromised_since === undefined && (key_id === undefined || time < secretEnd(state, log_index))
      const held = state.parties.values.flatMap(({ keys }) => keys ?? [])
      const sound = [...keyring.inForce(time).map(({ log }) => log), ...held.filter(isSound)]
      return { keys: sound.map(({ did, jwk }) => ({ ...jwk, kid: kidOf(did), use: 'sig' as const })) }
    })
  },
} satisfies Partial<Handlers>
