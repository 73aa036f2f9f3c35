import type { VNode } from 'preact'
import { parseJson } from '../../protocol/parse.ts'
import { ATTESTED_CLAIM_TYPES, type AttestedClaimType, ROLES, type Role } from '../../protocol/values.ts'
import { api } from '../api.ts'
import { POWERS } from '../glossary.ts'
import { type FieldSpec, optionsOf, REQUIRED } from '../parts/fields.tsx'
import { Action, type Done, NewKey, type Values } from './action.tsx'

export const PUBLIC_KEY: FieldSpec = {
  name: 'public_jwk',
  title: 'Public key (JWK)',
  hint: 'Leave it blank, and the registry hosts a key',
}

export const pastedKey = ({ public_jwk }: Values): Record<string, unknown> | undefined =>
  public_jwk === undefined ? undefined : (parseJson(public_jwk, 'the public key') as Record<string, unknown>)

const fields = ({ role }: Values): (FieldSpec | false)[] => [
  { name: 'id', title: 'Id', input: REQUIRED },
  { name: 'role', title: 'Role', options: optionsOf(ROLES) },
  { name: 'owner', title: 'Owner', hint: 'Who gains when it does well', input: { placeholder: 'itself' } },
  { name: 'trust_domain', title: 'Trust domain', input: { placeholder: 'default' } },
  role === 'delegate' && { name: 'skills', title: 'Skills', hint: 'Separated by commas' },
  role === 'issuer' && { name: 'skills', title: 'Skills', hint: 'Separated by commas; * is any', input: REQUIRED },
  role === 'issuer' && { name: 'tier', title: 'May sign', options: optionsOf(ATTESTED_CLAIM_TYPES, 'Both tiers') },
  role === 'issuer' && PUBLIC_KEY,
]

async function enrol(values: Values): Promise<Done> {
  const { id = '', role, owner, trust_domain, tier } = values
  const skills = values.skills?.split(',').flatMap((skill) => skill.trim() || [])
  const claim_types = tier ? [tier as AttestedClaimType] : [...ATTESTED_CLAIM_TYPES]
  const scope =
    role === 'issuer'
      ? { accreditation: { claim_types, skills: skills ?? [] }, public_jwk: pastedKey(values) }
      : { skills }
  const { log_index, api_key } = await api.enrol({ id, role: role as Role, owner, trust_domain, ...scope })
  return { title: `${id} is enrolled`, log_index, more: <NewKey apiKey={api_key} /> }
}

export const Enrol = (): VNode => (
  <Action
    name="Enrol a party"
    tone="primary"
    initial={{ role: 'router' }}
    fields={fields}
    effect={({ id = 'The new party', role }) =>
      `${id} gets an API key, with which it may ${POWERS[role as Role]}. Its id stays in the log for good.`
    }
    run={enrol}
  />
)
