// Observations, folded into sums for each delegate, skill, model and reporter.
import type { Result } from '../protocol/entries.ts'
import type { Series } from './attestations.ts'
import type { State } from './state.ts'

/** What is known of one delegate in one skill. */
export interface Evidence {
  series: readonly Series[]
}

export interface SkillState {
  observations: number
}

/** Whose results, about what. `model` is a `modelKey`. */
export interface StandingKey {
  delegate_id: string
  skill: string
  model: string
  reporter: string
}

/** Gives `delegateId` a row in `skill`, if it has none. */
export function openEvidence(state: State, skill: string, delegateId: string): void {
  if (!state.skills.get(skill)) state.skills.set(skill, { observations: 0 })
  const table = state.evidence(skill)
  if (!table.get(delegateId)) table.set(delegateId, { series: [] })
}

/** Takes `removed` out of a standing and puts `added` in: a new result, a correction or a retraction. */
export function changeStanding(_state: State, _key: StandingKey, _removed?: Result, _added?: Result): void {}
