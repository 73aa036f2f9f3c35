// Who may read what. Which roles reach a route at all is in the route table, and who may write in `admit`.
import type { Entry } from '../protocol/entries.ts'
import { fail, quote } from '../protocol/errors.ts'
import type { Party } from '../state/parties.ts'
import type { State } from '../state/state.ts'
import { partiesOf } from './ledger/terms.ts'

export const oversees = ({ role }: Party): boolean => role === 'admin' || role === 'auditor'

/** Delegates and issuers are what rankings are made of. Routers, auditors and admins are not on show. */
export function maySeeParty(caller: Party, party: Party): boolean {
  return oversees(caller) || caller.id === party.id || party.role === 'delegate' || party.role === 'issuer'
}

export function mayReadHistory(caller: Party, party: Party): boolean {
  return caller.role === 'delegate' ? caller.id === party.id : maySeeParty(caller, party)
}

export function mayReadEntry(state: State, caller: Party, entry: Entry): boolean {
  if (oversees(caller) || entry.kind === 'genesis' || entry.kind === 'policy') return true
  if (entry.kind === 'decision' || entry.kind === 'contract') return entry.by === caller.id
  return partiesOf(entry).some((id) => mayReadHistory(caller, state.parties.get(id) as Party))
}

/** Reasons and cards explain a record, so they go with it. What is said about a task stays with its parties. */
export function mayReadAnnex(caller: Party, entry: Entry): boolean {
  const aboutTask = entry.kind === 'observation' || entry.kind === 'contract'
  return !aboutTask || oversees(caller) || partiesOf(entry).includes(caller.id)
}

export function forbid(caller: Party, what: string): never {
  return fail('FORBIDDEN', `${quote(caller.id)}, whose role is ${caller.role}, may not ${what}`)
}
