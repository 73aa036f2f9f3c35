// Replacing a party's API key.
import { fail } from '../../../protocol/errors.ts'
import { toTime } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { ApiKey, Party } from '../../../state/rows.ts'
import { apiKeyEnd } from '../../../state/secrets.ts'
import type { State } from '../../../state/state.ts'
import { newKeyId } from '../../access/keyring.ts'
import { requireRoomForKey } from '../../access/quotas.ts'
import type { Handler } from '../../call.ts'

export const inMs = (seconds: number | 'never' | undefined): number | undefined =>
  seconds && seconds !== 'never' ? seconds * 1000 : undefined

/** When the key stops, if it ever does. */
export function endTime(state: State, key: ApiKey | undefined): string | undefined {
  const end = key && apiKeyEnd(state, key)
  return end === undefined || end === Number.POSITIVE_INFINITY ? undefined : toTime(end)
}

/** A key that is in its overlap must not outlive that by getting another, or cut off the fleet's new key. */
function requireNewestKey(caller: Party, party: Party): void {
  if (caller.id !== party.id || caller.key_ids.at(-1) === party.key_ids.at(-1)) return
  fail('CONFLICT', 'this API key has already been replaced, and works only until its overlap ends: use the new one')
}

function requireNoExtension({ role }: Party, { expires_at }: Partial<ApiKey>, asked: number): void {
  if (role === 'admin' || expires_at === undefined || asked <= expires_at) return
  fail(
    'FORBIDDEN',
    `your API key expires at ${toTime(expires_at)}, and only an admin can give you one that lasts longer`,
  )
}

export const replaceApiKey: Handler<'replaceApiKey'> = async (call, { id, overlap_seconds, expires_in_seconds }) => {
  const { caller, registry } = call
  requireActingFor(caller, id)
  const { key_id, ...replaced } = await call.write((transaction) => {
    const { state, at } = transaction
    const party = requireParty(state, id)
    const old: Partial<ApiKey> = party.api_keys?.at(-1) ?? {}
    requireNewestKey(caller, party)
    requireRoomForKey(state, caller, 'key_ids')
    const lifetime_ms = expires_in_seconds === undefined ? old.lifetime_ms : inMs(expires_in_seconds)
    if (expires_in_seconds !== undefined)
      requireNoExtension(caller, old, at + (lifetime_ms ?? Number.POSITIVE_INFINITY))
    const key_id = newKeyId()
    const log_index = transaction.append({
      kind: 'api_key',
      id,
      key_id,
      lifetime_ms,
      overlap_ms: inMs(overlap_seconds),
    })
    const keys = requireParty(state, id).api_keys ?? []
    return { key_id, log_index, expires_at: endTime(state, keys.at(-1)), overlap_until: endTime(state, keys.at(-2)) }
  })
  return { id, api_key: registry.keyring.apiKey(key_id, replaced.log_index), ...replaced }
}
