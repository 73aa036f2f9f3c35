// Changing a party's owner, trust domain, skills or accreditation.
import type { VNode } from 'preact'
import type { Input } from '../../protocol/routes/index.ts'
import type { Principal } from '../../protocol/routes/parties.ts'
import { DEFAULT_TRUST_DOMAIN } from '../../protocol/values.ts'
import { Action } from './action.tsx'
import { settingFields, skillsIn, tiersIn } from './settings.ts'
import type { Values } from './write.ts'

function valuesOf({ owner, trust_domain, assigned_skills, accreditation }: Principal): Values {
  const skills = [accreditation?.skills ?? assigned_skills ?? []].flat().join(', ') || undefined
  const [tier = 'nothing', another] = accreditation?.claim_types ?? []
  return { owner, trust_domain, skills, tier: accreditation && !another ? tier : undefined }
}

/** Only what was edited is sent, so that the rest stays as it is, even a skill that has a comma in its name. */
function amendmentOf(party: Principal, values: Values): Input<'amend'> | undefined {
  const { id, accreditation } = party
  const initial = valuesOf(party)
  const isEdited = (name: string): boolean => values[name] !== initial[name]?.trim()
  const changes: Omit<Input<'amend'>, 'id'> = {}
  if (isEdited('owner')) changes.owner = values.owner ?? id
  if (isEdited('trust_domain')) changes.trust_domain = values.trust_domain ?? DEFAULT_TRUST_DOMAIN
  const skills = isEdited('skills') ? skillsIn(values) : undefined
  if (accreditation && (skills || isEdited('tier')))
    changes.accreditation = { claim_types: tiersIn(values), skills: skills ?? accreditation.skills }
  else if (skills) changes.skills = skills
  return Object.keys(changes).length > 0 ? { id, ...changes } : undefined
}

export const Amend = ({ party }: { party: Principal }): VNode => (
  <Action
    name="Edit"
    subject={party.id}
    initial={valuesOf(party)}
    fields={() => settingFields(party.role, false)}
    operation="amend"
    input={(values) => amendmentOf(party, values)}
    done={({ id }) => ({ title: `${id} is changed` })}
  />
)
