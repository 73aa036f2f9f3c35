// Moving to a new secret. It is one write, so a crash leaves either all of it or none.
import { equalBytes } from '@noble/curves/utils.js'
import { utf8 } from '#platform'
import { verifierKey } from '../../../log/note.ts'
import { signSuccession } from '../../../log/succession.ts'
import { fail } from '../../../protocol/errors.ts'
import type { RotationTerms } from '../../../protocol/routes/rotation.ts'
import { FIRST_ADMIN } from '../../../protocol/stored/entries.ts'
import { optionalInstant, toTime } from '../../../protocol/values.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { Party, RetiredSecret } from '../../../state/rows.ts'
import { statementsOf, successionsOf } from '../../../state/secrets.ts'
import type { State } from '../../../state/state.ts'
import { isPresetKeyId, type Keyring, newKeyId } from '../../access/keyring.ts'
import type { Secret } from '../../access/secret.ts'
import type { Handlers } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import type { Registry } from '../../registry.ts'
import { newSigningKey } from '../parties/keys.ts'

interface Rotation {
  next: Secret
  overlap_ms: number
  leaked_since: number | undefined
}

/** An API key would not do: after a leak the thief has every admin's, and could take the new one or bar the way. */
function provenSecret(keyring: Keyring, terms: RotationTerms, proof: string): Secret {
  keyring.reread()
  return (
    keyring.held.find((secret) => equalBytes(utf8(secret.rotationProof(terms)), utf8(proof))) ??
    fail(
      'UNAUTHENTICATED',
      'this server does not hold the new secret: restart every server with VOUCHLOG_SECRET=NEW,OLD first, or use the keys folder that it reads',
    )
  )
}

const isHosted = ({ keys }: Party): boolean => keys?.at(-1)?.key_id !== undefined
const isActiveAdmin = ({ role, status }: Party): boolean => role === 'admin' && status === 'active'

function moveHostedKeys(transaction: Transaction, issuers: Party[], { next, leaked_since: since }: Rotation): void {
  for (const issuer of issuers) {
    const { id, keys = [] } = issuer
    for (const { did, key_id, compromised_since = Number.POSITIVE_INFINITY } of keys) {
      if (key_id !== undefined && since !== undefined && since < compromised_since) {
        transaction.append({ kind: 'compromise', id, did, since })
      }
    }
    if (isHosted(issuer)) transaction.append({ kind: 'rotation', id, signing_key: newSigningKey(next) })
  }
}

function logRotation(transaction: Transaction, registry: Registry, rotation: Rotation): void {
  const { next, overlap_ms, leaked_since } = rotation
  const { state, keyring, ledger, presetAdminKey } = registry
  const { origin } = state.settings
  const leaked = leaked_since !== undefined
  const statement = signSuccession(
    { origin, size: state.size, root: ledger.frontier.root() },
    { previous: keyring.log, next: next.log, leaked, earlier: statementsOf(state).at(-1) },
  )
  // The operator's own admin key has a new id under each secret. Unless it is kept, that id is marked as spent, or the
  // next start would adopt it. It is not kept after a leak, since it is stored beside the secret.
  const presetId = presetAdminKey === undefined ? undefined : next.keyIdOf(presetAdminKey)
  const keptId = !leaked && registry.adminKey === presetAdminKey ? presetId : undefined
  const spent_key_id = keptId === undefined ? presetId : undefined
  const log_key = verifierKey(origin, next.log.publicKey)
  transaction.append({ kind: 'succession', log_key, statement, overlap_ms, leaked_since, spent_key_id })
  transaction.append({ kind: 'api_key', id: FIRST_ADMIN, key_id: keptId ?? newKeyId(), overlap_ms })
  const issuers = state.parties.values.filter(({ keys }) => keys)
  moveHostedKeys(transaction, issuers, rotation)
}

/** A request is safe to repeat, but one that reports a new leak must not pass for done. */
function requireRepeat(state: State, { leaked_since }: Rotation): void {
  const last = successionsOf(state).at(-1)
  if (last && (leaked_since === undefined || leaked_since === last.leaked_since)) return
  fail('CONFLICT', 'that secret is the current one, so nothing was rotated: put a new one first in VOUCHLOG_SECRET')
}

export const rotationHandlers = {
  successions: ({ registry }) => ({ successions: statementsOf(registry.state) }),

  async rotateSecret({ registry }, { proof, ...terms }) {
    const { state, keyring, ledger, checkpoints } = registry
    if ((terms.overlap_seconds === undefined) === (terms.leaked_since === undefined)) {
      fail('INVALID_REQUEST', 'give overlap_seconds for a planned rotation, or leaked_since after a leak, and not both')
    }
    const rotation: Rotation = {
      next: provenSecret(keyring, terms, proof),
      overlap_ms: (terms.overlap_seconds ?? 0) * 1000,
      leaked_since: optionalInstant(terms.leaked_since),
    }
    const author = rotation.leaked_since === undefined ? state.parties.values.find(isActiveAdmin) : undefined
    const repeated = await ledger.write({
      by: author?.id ?? FIRST_ADMIN,
      // No other write may share its batch, or that one would derive keys from the secret that is being retired.
      batching: 'alone',
      apply(transaction) {
        const repeated = keyring.current === rotation.next
        if (repeated) requireRepeat(state, rotation)
        else logRotation(transaction, registry, rotation)
        return repeated
      },
    })
    const { log_index, previous, until } = successionsOf(state).at(-1) as RetiredSecret
    const keyId = requireParty(state, FIRST_ADMIN).key_ids.at(-1) as string
    const reply = {
      log_index,
      log_key: state.settings.log_key,
      previous_log_key: previous,
      overlap_until: toTime(until),
      hosted_issuers: state.parties.values.filter(isHosted).length,
      admin_key_id: isPresetKeyId(keyId) ? undefined : keyId,
      repeated,
    }
    // Once this is recorded, no earlier copy of the database can bring the old secret back.
    await checkpoints.covering()
    return reply
  },
} satisfies Partial<Handlers>
