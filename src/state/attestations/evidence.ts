// What has been attested of each delegate in each skill.

import { addHolding } from '../parties/holdings.ts'
import type { State } from '../state.ts'

/** Gives `delegateId` a row in `skill`, if it has none. */
export function openEvidence(state: State, skill: string, delegateId: string): void {
  if (!state.skills.get(skill)) state.skills.set(skill, true)
  if (state.evidence(skill).get(delegateId)) return
  state.evidence(skill).set(delegateId, { series: [] })
  addHolding(state, delegateId, 'skills')
}
