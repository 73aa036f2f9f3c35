import { fail, quote } from '../../protocol/errors.ts'
import type { Accreditation, CardFacts, PartyStatus, SigningKey } from '../../protocol/stored/entries.ts'
import type { AttestedClaimType, Role } from '../../protocol/values.ts'
import { type ClockCorrections, timeAsRead } from '../log-time.ts'
import type { State } from '../state.ts'
import type { Model } from './models.ts'

export interface IssuerKey extends SigningKey {
  log_index: number
  retired_at?: number
  /** What this key put in the log from this time on is void. */
  compromised_since?: number
}

/** A trust domain that a delegate's card no longer names, and whose reports it must take until this time. */
export interface DroppedPeer {
  name: string
  until: number
}

export interface Party {
  id: string
  role: Role
  owner: string
  trust_domain: string
  status: PartyStatus
  log_index: number
  /** The entry that last suspended or withdrew it. */
  stopped_index?: number
  /** Every API key it has had. Only the last one works. */
  key_ids: readonly string[]
  /** Periods whose observations are void, each with the entry that said so. */
  voidings?: readonly { since: number; until: number; log_index: number; clock_corrections?: ClockCorrections }[]
  accreditation?: Accreditation
  /** An issuer's keys. Only the last one signs. */
  keys?: readonly IssuerKey[]
  assigned_skills?: readonly string[]
  card?: CardFacts & { log_index: number }
  dropped_peers?: readonly DroppedPeer[]
  /** A delegate's models, in the order in which they were last declared. The last is current. */
  models?: readonly Model[]
}

export type Issuer = Party & Required<Pick<Party, 'accreditation' | 'keys'>>
export type Delegate = Party & Required<Pick<Party, 'assigned_skills' | 'models'>>

export function requireParty(state: State, id: string): Party {
  return state.parties.get(id) ?? fail('UNKNOWN_PARTY', `no party has the id ${quote(id)}: enrol it first`)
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

/** The delegate's side of LDP's rule: its own domain, and the peers on its card. `isOpenTo` adds the asker's side. */
export function acceptsWorkFrom(delegate: Delegate, domain: string): boolean {
  return delegate.trust_domain === domain || !!delegate.card?.trusted_peers?.includes(domain)
}

export function keyStatus({ compromised_since, retired_at }: IssuerKey): 'current' | 'retired' | 'compromised' {
  return compromised_since !== undefined ? 'compromised' : retired_at !== undefined ? 'retired' : 'current'
}

/** Whether the observation that `reporter` logged at this time and index has since been voided. */
export function isVoid(reporter: Party, at: number, index: number): boolean {
  return !!reporter.voidings?.some(({ since, until, log_index, clock_corrections }) => {
    // As it was read at the voiding, so that a later clock correction voids and revives nothing.
    const time = clock_corrections ? timeAsRead(clock_corrections, at, index) : at
    return since <= time && time <= until && index < log_index
  })
}
