// Which parties here stand for those of a followed registry, and what a mirrored entry needs of them.
import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Entry, EntryBody } from '../../protocol/stored/entries.ts'
import type { Party } from '../rows.ts'
import type { State } from '../state.ts'
import { currentKey, requireIssuer, requireParty } from './parties.ts'

type Alias = Omit<EntryBody<'alias'>, 'kind'>

const keyOf = (origin: string, name: string): string => `${origin}\n${name}`

/** A delegate's alias is looked up by its name there, and an issuer's by its id here. */
function rowOf(state: State, { origin, name, id }: Alias): [table: string, key: string, value: string] {
  return requireParty(state, id).role === 'issuer'
    ? ['followed-issuers', keyOf(origin, id), name]
    : ['delegate-aliases', keyOf(origin, name), id]
}

export function hasAlias(state: State, alias: Alias): boolean {
  const [table, key, value] = rowOf(state, alias)
  return state.table<string>(table).get(key) === value
}

export function addAlias(state: State, alias: Alias): void {
  const [table, key, value] = rowOf(state, alias)
  state.table<string>(table).set(key, value)
}

/** This registry signs for such an issuer, so no other may speak for it. */
export const isHostedIssuer = (state: State, id: string): boolean =>
  currentKey(requireIssuer(state, id)).key_id !== undefined

/** Whether a source's time is further ahead of `now` than two clocks may differ. */
export const isAhead = (at: number, now: number): boolean => at > now + LIMITS.clockSkewMs

/** The checks that all kinds of mirrored entry share. */
export function admitMirrored(state: State, entry: Entry, author: Party): void {
  if (!('mirrored_from' in entry && entry.mirrored_from)) {
    if (entry.kind === 'attestation' && (entry.revoked || entry.signed_delegate_id !== undefined))
      fail('LOG_INCONSISTENT', 'only a mirrored attestation has revoked or signed_delegate_id')
    return
  }
  const { origin, at } = entry.mirrored_from
  const issuer = 'issuer' in entry ? entry.issuer : entry.id
  if (author.role !== 'admin') fail('FORBIDDEN', 'only an admin may log a mirrored entry')
  if (state.settings.policy.rule === 1) fail('LOG_INCONSISTENT', 'under rule 1, nothing is mirrored')
  if (state.table('followed-issuers').get(keyOf(origin, issuer)) === undefined || isHostedIssuer(state, issuer))
    fail('LOG_INCONSISTENT', `${quote(issuer)} does not stand for an issuer of ${quote(origin)}`)
  if (entry.kind !== 'attestation') return
  if (isAhead(at, entry.at)) fail('LOG_INCONSISTENT', 'it is dated before the entry that it mirrors')
  const { signed_delegate_id: name, delegate_id: id } = entry
  if (name !== undefined && !hasAlias(state, { origin, name, id }))
    fail('LOG_INCONSISTENT', `no entry makes ${quote(name)} at ${quote(origin)} an alias of ${quote(id)}`)
}
