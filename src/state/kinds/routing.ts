// The kinds of entry that a router writes before a task runs. No other router, issuer or delegate may read them.
import { fail, quote } from '../../protocol/errors.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { registered, requireHeld } from '../contracts/contracts.ts'
import { reservedUntil, reserveExposure } from '../contracts/reservations.ts'
import type { Kind } from './kind.ts'

export const decision: Kind<EntryOf<'decision'>> = {
  authors: ['router'],
  actsFor: null,
  admit(state, { query, by, at, reserved_until }) {
    if (reserved_until === undefined) return
    if (reserved_until === reservedUntil(requireHeld(state, query.contract_id ?? '', by).terms, at)) return
    fail('LOG_INCONSISTENT', 'its reserved_until is not the one that its contract gives')
  },
  fold: reserveExposure,
  parties: ['delegate_id'],
  isReadableBy: () => false,
  hasPrivateAnnex: false,
  partition: 'decision',
  addIndexKeys(keys, keyOf, entry) {
    const { contract_id, task_id } = entry.query
    if (contract_id !== undefined) keys.push(keyOf.contract('decision', contract_id))
    if (task_id !== undefined) keys.push(keyOf.pick(entry.by, task_id, entry.delegate_id), ...keyOf.fallbacks(entry))
  },
}

export const contract: Kind<EntryOf<'contract'>> = {
  authors: ['router'],
  actsFor: null,
  admit(state, { id, terms }, author) {
    if (state.contracts?.get(id)) {
      fail('CONFLICT', 'its id is that of a different contract, and a contract never changes: give this one its own id')
    }
    // Otherwise one router could plant terms on another, and draw on the exposure that they share.
    const delegator = state.parties.get(terms.delegator ?? author.id)
    if (author.role !== 'admin' && delegator && delegator.id !== author.id && delegator.role !== 'delegate') {
      fail(
        'FORBIDDEN',
        `parties.delegator: only ${quote(delegator.id)} or an admin may register a contract in its name`,
      )
    }
  },
  fold: (state, entry, index) => state.contracts?.set(entry.id, registered(entry, index)),
  parties: [],
  isReadableBy: () => false,
  hasPrivateAnnex: true,
  partition: 'other',
  addIndexKeys: (keys, keyOf, entry) => keys.push(...keyOf.registration(entry)),
}
