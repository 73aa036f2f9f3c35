// Which entries may come next. The sequencer asks before it appends, and an auditor asks again when it replays.

import { fail, quote } from '../protocol/errors.ts'
import { type Entry, FIRST_ADMIN } from '../protocol/stored/entries.ts'
import { kindOf } from './kinds/table.ts'
import { admitMirrored } from './parties/aliases.ts'
import { requireActive, requireParty } from './parties/parties.ts'
import type { Party } from './rows.ts'
import type { State } from './state.ts'

/** Throws the refusal, if `entry` may not follow `state`. The caller checks signatures, which is asynchronous. */
export function admit(state: State, entry: Entry): void {
  if (entry.at < state.at && entry.kind !== 'clock_correction')
    fail('LOG_INCONSISTENT', 'its time is before that of the entry before it')
  if (state.size < 2 || entry.kind === 'genesis') {
    admitFounding(state, entry)
    return
  }
  const author = requireParty(state, entry.by)
  // A thief must not be able to prevent the recovery from a leak by suspending its author.
  if (entry.kind !== 'succession' || entry.leaked_since === undefined) requireActive(author)
  const kind = kindOf(entry)
  if (author.role !== 'admin' && !kind.authors.includes(author.role)) {
    fail('FORBIDDEN', `${quote(author.id)}, whose role is ${author.role}, may not write an entry of kind ${entry.kind}`)
  }
  const party = kind.actsFor?.(entry, state)
  if (party !== undefined) requireActingFor(author, party)
  admitMirrored(state, entry, author)
  kind.admit?.(state, entry, author)
}

export function requireActingFor(author: Party, partyId: string): void {
  if (author.role !== 'admin' && author.id !== partyId) {
    fail('FORBIDDEN', `${quote(author.id)} may act only for itself, not for ${quote(partyId)}: that takes an admin`)
  }
}

function admitFounding(state: State, entry: Entry): void {
  const enrolsAdmin = entry.kind === 'enrolment' && entry.id === FIRST_ADMIN && entry.role === 'admin'
  const fits = state.size === 0 ? entry.kind === 'genesis' : state.size === 1 && enrolsAdmin
  if (!fits || entry.by !== FIRST_ADMIN) {
    fail('LOG_INCONSISTENT', 'a log has one genesis, as entry 0, and entry 1 enrols the first admin')
  }
}
