import { fail, quote } from '../../protocol/errors.ts'
import type { State } from '../state.ts'

export function requireSkill(state: State, skill: string): void {
  if (state.skills.get(skill)) return
  fail('UNKNOWN_SKILL', `no delegate has the skill ${quote(skill)}: check the spelling against the list of skills`)
}
