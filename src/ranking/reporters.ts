import type { State } from '../state/state.ts'

/** The parties that have reported on a delegate in a skill, perhaps with repeats. */
export function reportersOf(state: State, skill: string, delegateId: string): string[] {
  return (
    state
      .evidence(skill)
      .get(delegateId)
      ?.standings.map(({ reporter }) => reporter) ?? []
  )
}
