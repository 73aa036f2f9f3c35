// The kinds of entry that only an admin writes, about the registry as a whole.
import { fail } from '../../protocol/errors.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { clockCorrections } from '../log-time.ts'
import type { Kind } from './kind.ts'

const BY_AN_ADMIN = {
  authors: [],
  actsFor: null,
  parties: [],
  hasPrivateAnnex: false,
  partition: 'other',
  addIndexKeys: null,
} as const

export const genesis: Kind<EntryOf<'genesis'>> = {
  ...BY_AN_ADMIN,
  // `admit` checks the log's first two entries itself, since their author is not enrolled yet.
  admit: null,
  fold(state, { origin, log_key, policy }, index) {
    state.settings = {
      origin,
      log_key,
      policy,
      policy_index: index,
      rule_index: index,
      status_indexes: 0,
      index_key: '',
    }
  },
  isReadableBy: () => true,
}

export const policy: Kind<EntryOf<'policy'>> = {
  ...BY_AN_ADMIN,
  admit(state, entry) {
    const { rule } = state.settings.policy
    if (entry.policy.rule < rule)
      fail('INVALID_REQUEST', `rule: the log has moved to ranking rule ${rule}, and cannot go back`)
  },
  fold(state, entry, index) {
    const { settings } = state
    const rule_index = entry.policy.rule === settings.policy.rule ? settings.rule_index : index
    state.settings = { ...settings, policy: entry.policy, policy_index: index, rule_index }
  },
  isReadableBy: () => true,
}

export const peering: Kind<EntryOf<'peering'>> = {
  ...BY_AN_ADMIN,
  admit: null,
  fold: (state, { trust_domain, trusted_peers }) => state.peerings.set(trust_domain, trusted_peers),
  isReadableBy: (reader, { trust_domain }) => reader.trust_domain === trust_domain,
}

export const erasure: Kind<EntryOf<'erasure'>> = {
  ...BY_AN_ADMIN,
  admit(state, { erased_index }) {
    if (erased_index >= state.size) fail('NOT_FOUND', `the log has no entry ${erased_index}`)
  },
  // Annexes are no part of the state. The store deletes this one in the same commit.
  fold: null,
  isReadableBy: () => false,
}

export const clock_correction: Kind<EntryOf<'clock_correction'>> = {
  ...BY_AN_ADMIN,
  // An audit checks that `first_index` is the right one, since that takes earlier entries, which the state lacks.
  admit(state, { at, first_index }) {
    if (state.settings.policy.rule === 1) fail('LOG_INCONSISTENT', 'under rule 1, the clock cannot be corrected')
    if (at >= state.at || first_index >= state.size) fail('LOG_INCONSISTENT', 'no entry before it is dated after it')
  },
  // The rows that hold the wrong dates are replaced afterwards, by `adoptRereading`.
  fold(state, { first_index, at }, log_index) {
    const clock_corrections = [...clockCorrections(state), { first_index, log_index, at }]
    state.settings = { ...state.settings, clock_corrections }
  },
  isReadableBy: () => false,
}
