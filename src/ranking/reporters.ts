import type { State } from '../state/state.ts'
import { recordsOf } from './rule2/evidence/projection.ts'

/** The parties that have reported on a delegate in a skill, perhaps with repeats. */
export function reportersOf(state: State, skill: string, delegateId: string): string[] {
  return (recordsOf(state, skill).get(delegateId) ?? []).map(({ reporter }) => reporter)
}
