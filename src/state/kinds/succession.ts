// The entry that moves a registry to a new secret.
import { keysOf, MAX_SUCCESSIONS, openSuccession } from '../../log/succession.ts'
import { fail } from '../../protocol/errors.ts'
import { type EntryOf, FIRST_ADMIN } from '../../protocol/stored/entries.ts'
import { requireParty } from '../parties/parties.ts'
import { keyHistoryOf, successionsOf } from '../secrets.ts'
import type { Kind } from './kind.ts'

export const succession: Kind<EntryOf<'succession'>> = {
  authors: [],
  actsFor: null,
  // An audit checks the statement's root, which the state lacks.
  admit(state, { log_key, statement, overlap_ms, leaked_since, spent_key_id, at, by }) {
    const earlier = successionsOf(state)
    if (earlier.length >= MAX_SUCCESSIONS) fail('TOO_LARGE', `a log has at most ${MAX_SUCCESSIONS} successions`)
    if (keysOf(keyHistoryOf(state)).includes(log_key)) {
      fail('CONFLICT', 'the log has already used that secret, and never goes back to one: make a new one')
    }
    const isLeak = leaked_since !== undefined
    if (isLeak && leaked_since > at) fail('INVALID_REQUEST', 'leaked_since: must not be in the future')
    if (isLeak && (overlap_ms > 0 || by !== FIRST_ADMIN)) {
      fail('INVALID_REQUEST', 'after a leak, the first admin logs the succession, and there is no overlap')
    }
    if (spent_key_id !== undefined && state.keyHolders.get(spent_key_id) !== undefined) {
      fail('CONFLICT', 'its spent_key_id has been used before')
    }
    const { previous, next, size, leaked } = openSuccession(statement, earlier.at(-1)?.statement)
    if (previous !== state.settings.log_key || next !== log_key || size !== state.size || leaked !== isLeak) {
      fail('LOG_INCONSISTENT', 'its statement is of other keys, another cause or another place in the log')
    }
  },
  fold(state, { log_key, statement, overlap_ms, leaked_since, spent_key_id, at }, log_index) {
    const until = at + overlap_ms
    const earlier = successionsOf(state).map((retired) => ({ ...retired, until: Math.min(retired.until, until) }))
    const retired = { previous: state.settings.log_key, log_index, until, statement, leaked_since }
    state.settings = { ...state.settings, log_key, successions: [...earlier, retired] }
    if (spent_key_id !== undefined) state.keyHolders.set(spent_key_id, FIRST_ADMIN)
    // The thief may have suspended the first admin, whose key is about to be the only one that works.
    const admin = requireParty(state, FIRST_ADMIN)
    if (leaked_since !== undefined && admin.status !== 'active') {
      state.parties.set(FIRST_ADMIN, { ...admin, status: 'active' })
    }
  },
  parties: [],
  isReadableBy: () => true,
  hasPrivateAnnex: false,
  partition: 'other',
  addIndexKeys: null,
}
