// Observations, folded into sums for each delegate, skill, model and reporter.
import type { Result } from '../protocol/entries.ts'
import type { Series } from './attestations.ts'
import type { State } from './state.ts'

/** What is known of one delegate in one skill. */
export interface Evidence {
  series: readonly Series[]
  standings: readonly Standing[]
}

export interface Standing {
  reporter: string
  model: string
  count: number
  sum: number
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
  if (!table.get(delegateId)) table.set(delegateId, { series: [], standings: [] })
}

/** Takes `removed` out of a standing and puts `added` in: a new result, a correction or a retraction. */
export function changeStanding(state: State, key: StandingKey, removed?: Result, added?: Result): void {
  const { delegate_id, skill, model, reporter } = key
  const table = state.evidence(skill)
  const evidence = table.get(delegate_id) as Evidence
  const old = evidence.standings.find((standing) => standing.reporter === reporter && standing.model === model)
  const count = (old?.count ?? 0) + Number(added?.score !== undefined) - Number(removed?.score !== undefined)
  const sum = (old?.sum ?? 0) + (added?.score ?? 0) - (removed?.score ?? 0)
  const others = evidence.standings.filter((standing) => standing !== old)
  table.set(delegate_id, { ...evidence, standings: [...others, { reporter, model, count, sum }] })
}
