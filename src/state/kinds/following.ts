// The kinds of entry that only following another registry writes.
import { fail, quote } from '../../protocol/errors.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { addAlias } from '../parties/aliases.ts'
import { requireIssuer, requireParty } from '../parties/parties.ts'
import type { Kind } from './kind.ts'
import { ABOUT_A_PARTY, requireUnusedKey } from './parties.ts'

export const alias: Kind<EntryOf<'alias'>> = {
  ...ABOUT_A_PARTY,
  authors: [],
  admit(state, { id }) {
    const { role } = requireParty(state, id)
    if (role !== 'issuer' && role !== 'delegate')
      fail('INVALID_REQUEST', `${quote(id)} is neither an issuer nor a delegate, and so has no alias`)
  },
  fold: addAlias,
}

export const earlier_key: Kind<EntryOf<'earlier_key'>> = {
  ...ABOUT_A_PARTY,
  authors: [],
  admit: (state, { signing_key }) => requireUnusedKey(state, signing_key.did),
  fold(state, { id, signing_key, at }, log_index) {
    const issuer = requireIssuer(state, id)
    const keys = issuer.keys.toSpliced(-1, 0, { ...signing_key, log_index, retired_at: at })
    state.parties.set(id, { ...issuer, keys })
    state.keyHolders.set(signing_key.did, id)
  },
}
