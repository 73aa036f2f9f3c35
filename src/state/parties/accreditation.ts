import type { Accreditation } from '../../protocol/stored/entries.ts'
import type { AttestedClaimType } from '../../protocol/values.ts'
import { coversSkill } from './parties.ts'

/** The least accreditation that covers both `held` and the claim. Undefined if `held` already does. */
export function widened(
  held: Accreditation | undefined,
  { claim_type, skill }: { claim_type: AttestedClaimType; skill: string },
): Accreditation | undefined {
  const { claim_types = [], skills = [] } = held ?? {}
  const hasSkill = coversSkill(skills, skill)
  if (hasSkill && claim_types.includes(claim_type)) return undefined
  return { claim_types: [...new Set([...claim_types, claim_type])], skills: hasSkill ? skills : [...skills, skill] }
}

/** `held` without one skill or tier. */
export function narrowed({ claim_types, skills }: Accreditation, part: 'skill' | 'tier', name: string): Accreditation {
  if (part === 'tier') return { claim_types: claim_types.filter((type) => type !== name), skills }
  return { claim_types, skills: skills === '*' ? skills : skills.filter((skill) => skill !== name) }
}
