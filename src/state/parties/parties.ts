import { fail, quote } from '../../protocol/errors.ts'
import type { Accreditation } from '../../protocol/stored/entries.ts'
import type { AttestedClaimType } from '../../protocol/values.ts'
import { timeAsRead } from '../log-time.ts'
import type { Delegate, Issuer, IssuerKey, Party } from '../rows.ts'
import type { State } from '../state.ts'

export function requireParty(state: State, id: string): Party {
  return state.parties.get(id) ?? fail('UNKNOWN_PARTY', `no party has the id ${quote(id)}: enrol it first`)
}

/** A removed party keeps its row for its history's sake, and is in no list. */
export const isListed = (party: Party): boolean => party.status !== 'removed'

export function isEnrolled(state: State, id: string): boolean {
  const party = state.parties.get(id)
  return !!party && isListed(party)
}

export function requireIssuer(state: State, id: string): Issuer {
  const party = requireParty(state, id)
  if (party.role !== 'issuer') fail('UNKNOWN_PARTY', `${quote(id)} is not an issuer: its role is ${party.role}`)
  return party as Issuer
}

export function requireDelegate(state: State, id: string): Delegate {
  const party = state.parties.get(id)
  return party?.role === 'delegate' ? (party as Delegate) : failUnknownDelegate(id)
}

export function failUnknownDelegate(id: string): never {
  return fail('UNKNOWN_DELEGATE', `no delegate has the id ${quote(id)}: register its card, or enrol it, first`)
}

export function requireActive(party: Party): void {
  if (party.status !== 'active') {
    fail('PARTY_INACTIVE', `${quote(party.id)} is ${party.status}: an admin can reinstate it`)
  }
}

export function hasSkill(delegate: Delegate, skill: string): boolean {
  return delegate.assigned_skills.includes(skill) || !!delegate.card?.capabilities.some(({ name }) => name === skill)
}

export const isRanked = (delegate: Delegate, skill: string): boolean =>
  delegate.status === 'active' && hasSkill(delegate, skill)

export function skillsOf(delegate: Delegate): string[] {
  return [...new Set([...(delegate.card?.capabilities.map(({ name }) => name) ?? []), ...delegate.assigned_skills])]
}

export const coversSkill = (skills: Accreditation['skills'], skill: string): boolean =>
  skills === '*' || skills.includes('*') || skills.includes(skill)

export function isAccredited({ accreditation }: Issuer, claimType: AttestedClaimType, skill: string): boolean {
  return accreditation.claim_types.includes(claimType) && coversSkill(accreditation.skills, skill)
}

export const currentKey = (issuer: Issuer): IssuerKey => issuer.keys.at(-1) as IssuerKey

/** Who gains when `party` does well. An owner that is itself an owned party stands for its own owner. */
export function ownerOf(state: State, party: Party): string {
  if (party.owner === party.id) return party.id
  const chain = [party.id]
  let owner = party.owner
  while (!chain.includes(owner)) {
    chain.push(owner)
    const next = state.parties.get(owner)?.owner
    if (next === undefined) return owner
    owner = next
  }
  // Parties that own each other in a ring are one owner, named by the first of their ids.
  return chain.slice(chain.indexOf(owner)).sort()[0] as string
}

/** Evidence about `delegate` from `source` is then self-claimed, whatever it says of itself. */
export function sharesOwner(state: State, source: Party, delegate: Party): boolean {
  return ownerOf(state, source) === ownerOf(state, delegate)
}

/** By LDP's rule, a delegate works for its own domain and the peers on its card. See also `isOpenTo`. */
export function acceptsWorkFrom(delegate: Delegate, domain: string): boolean {
  return delegate.trust_domain === domain || !!delegate.card?.trusted_peers?.includes(domain)
}

export function keyStatus({ compromised_since, retired_at }: IssuerKey): 'current' | 'retired' | 'compromised' {
  return compromised_since !== undefined ? 'compromised' : retired_at !== undefined ? 'retired' : 'current'
}

/** The party with only the voidings that the first `size` entries hold. */
export const partyAt = (party: Party, size: number): Party =>
  party.voidings ? { ...party, voidings: party.voidings.filter(({ log_index }) => log_index < size) } : party

/** Whether the observation that `reporter` logged at this time and index has since been voided. */
export function isVoid(reporter: Party, at: number, index: number): boolean {
  return !!reporter.voidings?.some(({ since, until, log_index, clock_corrections }) => {
    // As it was read at the voiding, so that a later clock correction voids and revives nothing.
    const time = clock_corrections ? timeAsRead(clock_corrections, at, index) : at
    return since <= time && time <= until && index < log_index
  })
}
