// Who may route to, read about and report on whom. Which roles reach a route at all is in the route table, who may
// write and read each kind of entry in `state/kinds/`, and which domains deal with each other in `state/parties/`.

import { fail, quote } from '../../protocol/errors.ts'
import { extended } from '../../protocol/extended.ts'
import type { Filters } from '../../protocol/rankings.ts'
import type { Route } from '../../protocol/routes/route.ts'
import type { ObservationSummary } from '../../protocol/stored/claims.ts'
import type { Entry } from '../../protocol/stored/entries.ts'
import { DEFAULT_TRUST_DOMAIN, withoutUserinfo } from '../../protocol/values.ts'
import type { Scope } from '../../ranking/rule.ts'
import { isUnderRule1 } from '../../ranking/rule-in-force.ts'
import { requireAttestation } from '../../state/evidence-checks.ts'
import type { Reader } from '../../state/kinds/kind.ts'
import { kindOf } from '../../state/kinds/table.ts'
import { answersTo, isOpenTo, trusts } from '../../state/parties/domains.ts'
import { acceptsWorkFrom, failUnknownDelegate, requireDelegate, requireParty } from '../../state/parties/parties.ts'
import type { Attestation, Delegate, Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { partiesOf } from '../search/index-keys.ts'

/** A caller with no key. It has a delegate's narrow view, and no record of its own. */
export const VISITOR: Party = {
  id: '',
  role: 'delegate',
  owner: '',
  trust_domain: DEFAULT_TRUST_DOMAIN,
  status: 'active',
  log_index: 0,
  key_ids: [],
}

export const oversees = ({ role }: Party): boolean => role === 'admin' || role === 'auditor'

/** A visitor or a reader is shown results, and none of the work behind them. */
export const isOutsider = (caller: Party): boolean => caller === VISITOR || caller.role === 'reader'

/** Whether rankings list recent tasks for the caller. */
export const seesTasks = (caller: Party): boolean => caller.role !== 'delegate' && !isOutsider(caller)

export function forbid(caller: Party, what: string): never {
  const who = caller === VISITOR ? 'a visitor' : `${quote(caller.id)}, whose role is ${caller.role},`
  return fail('FORBIDDEN', `${who} may not ${what}`)
}

export function requireRole(caller: Party, { method, path, roles }: Pick<Route, 'method' | 'path' | 'roles'>): void {
  if (roles === 'public' || roles.includes(caller.role)) return
  forbid(caller, `use ${method} ${path}, which is for: ${roles.join(', ')}`)
}

function forbidCrossing(caller: Party, verb: string, { id }: Delegate): never {
  if (caller === VISITOR) failUnknownDelegate(id)
  return forbid(
    caller,
    `${verb} ${quote(id)}, which is not open to the trust domain ${quote(caller.trust_domain)}: its card must name that domain in trusted_peers, and an admin must let that domain trust the delegate's`,
  )
}

/** A delegate that opens itself to `default` does so to that domain's parties, and not to the public. */
export function maySeeDelegate(state: State, caller: Party, delegate: Delegate): boolean {
  if (caller === VISITOR) return delegate.trust_domain === DEFAULT_TRUST_DOMAIN
  return oversees(caller) || isOpenTo(state, delegate, caller.trust_domain)
}

export function visibleDelegate(state: State, caller: Party, id: string): Delegate {
  const delegate = requireDelegate(state, id)
  return maySeeDelegate(state, caller, delegate) ? delegate : forbidCrossing(caller, 'read about', delegate)
}

export const mayReportOn = (state: State, caller: Party, delegate: Delegate, at: number): boolean =>
  oversees(caller) || (answersTo(delegate, caller, at) && trusts(state, caller.trust_domain, delegate.trust_domain))

/** For an observation, an attestation, or a contract in the delegate's name. */
export function reportableDelegate(state: State, caller: Party, id: string, at: number): Delegate {
  const delegate = requireDelegate(state, id)
  return mayReportOn(state, caller, delegate, at) ? delegate : forbidCrossing(caller, 'write about', delegate)
}

export function requireOwnDomain(caller: Party, domain: string | undefined): void {
  if (domain === undefined || domain === caller.trust_domain || oversees(caller)) return
  forbid(caller, `ask for the trust domain ${quote(domain)}: its own is ${quote(caller.trust_domain)}`)
}

/** A ranking's filters, kept to what the caller may see. Every rule keeps routers and delegates to their domain itself. */
export function scopeOf(caller: Party, filters: Filters): Scope {
  requireOwnDomain(caller, filters.trust_domain)
  if (caller === VISITOR) return extended(filters, { member_of: DEFAULT_TRUST_DOMAIN })
  return caller.role === 'issuer' || caller.role === 'reader'
    ? extended(filters, { trust_domain: caller.trust_domain })
    : filters
}

/** The delegates that a past ranking may still show the caller. Undefined if none has been closed to it since. */
export function stillVisible(past: State, present: State, caller: Party, filters: Filters): string[] | undefined {
  if (past === present || oversees(caller)) return undefined
  const ids = filters.delegates ?? past.evidence(filters.skill).keys
  const isVisible = (id: string): boolean => maySeeDelegate(present, caller, requireDelegate(present, id))
  const wasRanked = (id: string): boolean => {
    if (!past.evidence(filters.skill).get(id)) return false
    const delegate = requireDelegate(past, id)
    // Under rule 1 the delegate's card decided alone, with no agreement from the asker's domain.
    return isUnderRule1(past) ? acceptsWorkFrom(delegate, caller.trust_domain) : maySeeDelegate(past, caller, delegate)
  }
  return ids.some((id) => !isVisible(id) && wasRanked(id)) ? ids.filter(isVisible) : undefined
}

/** A reporter's name and tasks stay in its domain, even where it shares a delegate with others. */
export function mayKnowReporter(caller: Party, reporter: Party): boolean {
  if (caller === VISITOR) return false
  return oversees(caller) || reporter.role === 'admin' || reporter.trust_domain === caller.trust_domain
}

/** Its reports one by one, which name tasks. */
export const mayReadReportsBy = (caller: Party, reporter: Party): boolean =>
  !isOutsider(caller) && mayKnowReporter(caller, reporter)

/** A credential that was computed from observations names their reporters, under its signature. */
export function mayKnowSources(state: State, caller: Party, observed: ObservationSummary | undefined): boolean {
  return (observed?.sources ?? []).every(({ source }) => {
    const reporter = state.parties.get(source)
    // An outside issuer may name sources of its own.
    return !reporter || mayKnowReporter(caller, reporter)
  })
}

/** Rankings name delegates and issuers, so others may see those. Routers, auditors and admins are not shown. */
export function maySeeParty(state: State, caller: Party, party: Party): boolean {
  if (party.role === 'delegate') return maySeeDelegate(state, caller, party as Delegate)
  return oversees(caller) || caller.id === party.id || party.role === 'issuer'
}

export function mayReadHistory(state: State, caller: Party, party: Party): boolean {
  return caller.role === 'delegate' ? caller.id === party.id : maySeeParty(state, caller, party)
}

export function requireHistory(state: State, caller: Party, party: Party): void {
  if (party.role === 'delegate') visibleDelegate(state, caller, party.id)
  if (!mayReadHistory(state, caller, party))
    forbid(caller, `read the history of ${quote(party.id)}, or its attestations`)
}

export function mayReadAttestation(
  state: State,
  caller: Party,
  { issuer, delegate_id, observed }: { issuer: string; delegate_id: string; observed?: ObservationSummary },
): boolean {
  if (caller.id === issuer || caller.id === delegate_id) return true
  return mayReadHistory(state, caller, requireParty(state, delegate_id)) && mayKnowSources(state, caller, observed)
}

/** For whoever follows an issuer. A visitor reads no history, but may follow what a public ranking rests on. */
export function mayFollowAttestation(state: State, caller: Party, attestation: Attestation): boolean {
  if (caller !== VISITOR) return mayReadAttestation(state, caller, attestation)
  const delegate = requireDelegate(state, attestation.delegate_id)
  return maySeeDelegate(state, caller, delegate) && mayKnowSources(state, caller, attestation.observed)
}

/** A visitor is shown only the issuers that may attest the delegates that it sees. */
export const mayFollowIssuer = (state: State, caller: Party, issuer: Party): boolean =>
  caller !== VISITOR || trusts(state, issuer.trust_domain, DEFAULT_TRUST_DOMAIN)

const hasPassword = ({ endpoint = '' }: { endpoint?: string }): boolean => withoutUserinfo(endpoint) !== endpoint

export function mayReadEntry(state: State, caller: Party, entry: Entry): boolean {
  if (oversees(caller) || entry.by === caller.id) return true
  if (entry.kind === 'card' && isOutsider(caller) && hasPassword(entry.card)) return false
  const reader: Reader = {
    id: caller.id,
    trust_domain: caller.trust_domain,
    mayReadHistory: (id) => mayReadHistory(state, caller, requireParty(state, id)),
    mayReadReportsBy: (id) => mayReadReportsBy(caller, requireParty(state, id)),
    mayReadAttestation: (attestation) => mayReadAttestation(state, caller, attestation),
  }
  return kindOf(entry).isReadableBy(reader, entry)
}

/**
 * For an attestation that the caller may read. A benchmark's tasks may be secret, even from the delegate that took it.
 * Revoking it withdraws their publication, which may have been the mistake.
 */
export function mayReadTaskResults(caller: Party, { issuer, results_published, revoked }: Attestation): boolean {
  return oversees(caller) || caller.id === issuer || (results_published === true && revoked === undefined)
}

/** For an entry that the caller may read. */
export function mayReadAnnex(state: State, caller: Party, entry: Entry): boolean {
  if (entry.kind === 'attestation') return mayReadTaskResults(caller, requireAttestation(state, entry.claim.id))
  return !kindOf(entry).hasPrivateAnnex || oversees(caller) || partiesOf(entry).includes(caller.id)
}
