import type { VNode } from 'preact'
import { fail } from '../../protocol/errors.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { ROLES, type Role } from '../../protocol/values.ts'
import { type FieldSpec, optionsOf, REQUIRED } from '../parts/fields.tsx'
import { Action } from './action.tsx'
import { KEY_LIFETIME, keyLifetimeIn, PUBLIC_KEY, pastedKey, settingFields, skillsIn, tiersIn } from './settings.ts'
import type { Values } from './write.ts'

const fields = ({ role }: Values): (FieldSpec | false)[] => [
  { name: 'id', title: 'Id', input: REQUIRED },
  { name: 'role', title: 'Role', options: optionsOf(ROLES) },
  ...settingFields(role, true),
  { ...KEY_LIFETIME, hint: 'Left blank, it does not expire' },
  role === 'issuer' && PUBLIC_KEY,
]

async function enrolmentOf(values: Values): Promise<Input<'enrol'>> {
  const { id = '', role, owner, trust_domain } = values
  const party = { id, role: role as Role, owner, trust_domain, expires_in_seconds: keyLifetimeIn(values) }
  const skills = skillsIn(values)
  if (role !== 'issuer') return { ...party, skills: skills.length > 0 ? skills : undefined }
  if (skills.length === 0) fail('INVALID_REQUEST', 'skills: name those that this issuer may attest, or * for any')
  return { ...party, accreditation: { claim_types: tiersIn(values), skills }, public_jwk: await pastedKey(values) }
}

export const Enrol = (): VNode => (
  <Action
    name="Enrol a party"
    tone="primary"
    initial={{ role: 'router' }}
    fields={fields}
    operation="enrol"
    input={enrolmentOf}
    done={(enrolled) => ({ title: `${enrolled.id} is enrolled`, apiKey: enrolled })}
  />
)
