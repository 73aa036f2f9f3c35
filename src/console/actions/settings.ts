// The fields that describe a party, which enrolling, editing and rotating a key share.
import { within } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { PublicJwk } from '../../protocol/stored/claims.ts'
import { ATTESTED_CLAIM_TYPES, type AttestedClaimType, DAY_MS } from '../../protocol/values.ts'
import { type FieldSpec, optionsOf } from '../parts/fields.tsx'
import type { Values } from './write.ts'

const DAY_SECONDS = DAY_MS / 1000

export const PUBLIC_KEY: FieldSpec = {
  name: 'public_jwk',
  title: 'Public key',
  hint: 'A JWK or a PEM. Leave it blank, and the registry hosts a key',
  rows: 3,
}

/** It is checked here, so that a private key that is pasted by mistake never leaves the browser. */
export async function pastedKey({ public_jwk }: Values): Promise<PublicJwk | undefined> {
  if (public_jwk === undefined) return undefined
  const { pastedPublicKey } = await import('../../credentials/pasted-key.ts')
  return within('public_jwk', () => pastedPublicKey(public_jwk))
}

export const KEY_LIFETIME: FieldSpec = {
  name: 'expires_in_seconds',
  title: 'Days that its API key lasts',
  input: { type: 'number', min: 1, max: LIMITS.keyLifetimeSeconds / DAY_SECONDS },
}

export const keyLifetimeIn = ({ expires_in_seconds: days }: Values): number | undefined =>
  days === undefined ? undefined : Math.round(Number(days) * DAY_SECONDS)

const OWNERSHIP: FieldSpec[] = [
  { name: 'owner', title: 'Owner', hint: 'Who gains when it does well', input: { placeholder: 'itself' } },
  { name: 'trust_domain', title: 'Trust domain', input: { placeholder: 'default' } },
]

/** An issuer that is new must be able to sign something. Later an admin may take that away. */
export function settingFields(role: string | undefined, isNew: boolean): FieldSpec[] {
  const skills = { name: 'skills', title: 'Skills' }
  if (role === 'delegate') return [...OWNERSHIP, { ...skills, hint: "Separated by commas; its card's are added" }]
  if (role !== 'issuer') return OWNERSHIP
  const tiers = optionsOf([...ATTESTED_CLAIM_TYPES, ...(isNew ? [] : ['nothing'])], 'Both tiers')
  return [
    ...OWNERSHIP,
    { ...skills, hint: 'Separated by commas; * is any', input: { required: isNew } },
    { name: 'tier', title: 'May sign', options: tiers },
  ]
}

export const skillsIn = ({ skills = '' }: Values): string[] => [
  ...new Set(skills.split(',').flatMap((skill) => skill.trim() || [])),
]

export const tiersIn = ({ tier }: Values): AttestedClaimType[] =>
  ATTESTED_CLAIM_TYPES.filter((type) => tier === undefined || tier === type)
