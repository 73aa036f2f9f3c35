// Which party an API key stands for, and whether it still works.
import { fail } from '../../protocol/errors.ts'
import { toTime } from '../../protocol/values.ts'
import { requireActive } from '../../state/parties/parties.ts'
import type { ApiKey, Party } from '../../state/rows.ts'
import { apiKeyEnd, findApiKey, retirementAfter } from '../../state/secrets.ts'
import type { State } from '../../state/state.ts'
import type { Keyring } from './keyring.ts'

const REPLACED = 'this API key has been replaced: use the new one'

function whyEnded(state: State, key: ApiKey, end: number): string {
  if (end === key.replaced_at) return REPLACED
  const cause =
    end === retirementAfter(state, key.log_index)?.until ? "stopped with the registry's old secret" : 'expired'
  return `this API key ${cause} at ${toTime(end)}: an admin can give you a new one`
}

/** Throws unless `keyId` is a key of `party` that works at `time`. */
export function requireWorkingKey(state: State, party: Party | undefined, keyId: string, time: number): void {
  const key = findApiKey(party, keyId) ?? fail('UNAUTHENTICATED', REPLACED)
  const end = apiKeyEnd(state, key)
  if (time >= end) fail('UNAUTHENTICATED', whyEnded(state, key, end))
}

/** The party as a caller. The last of a caller's `key_ids` is always the key that it presented. */
export const callerWith = (party: Party, keyId: string): Party =>
  party.key_ids.at(-1) === keyId ? party : { ...party, key_ids: [keyId] }

export function authenticate(keyring: Keyring, apiKey: string, time: number): Party {
  const { state, current, held } = keyring
  let wasIssued = false
  for (const secret of held.length === 1 ? held : new Set([current, ...held])) {
    const keyId = secret.keyIdOf(apiKey)
    const party = state.parties.get(state.keyHolders.get(keyId) ?? '')
    const key = findApiKey(party, keyId)
    wasIssued ||= !!party && !key
    // Key ids are in the log, so whoever has an old secret can derive a key for a new id. It must not count.
    if (!party || !key || keyring.at(key.log_index) !== secret) continue
    requireWorkingKey(state, party, keyId, time)
    requireActive(party)
    return callerWith(party, keyId)
  }
  if (wasIssued) fail('UNAUTHENTICATED', REPLACED)
  return fail(
    'UNAUTHENTICATED',
    "this is not one of this registry's API keys: an admin can enrol you, or replace a lost key",
  )
}
