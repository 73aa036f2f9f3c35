// What is known of each delegate in each skill.
import type { Result } from '../protocol/entries.ts'
import type { Series } from './attestations.ts'
import { type Party, sharesOwner } from './parties.ts'
import { amendStanding, emptyStanding, type Standing } from './standings.ts'
import type { State } from './state.ts'

/** The size from which a fit that moves a scale, and so every score, is slow enough to hold up answers. */
const LARGE = 4096

export interface Evidence {
  series: readonly Series[]
  standings: readonly Standing[]
}

/**
 * Difficulties couple all of a skill's delegates, so they are fitted to observations in steps, which the log fixes.
 * Only routers' independent reports move the steps: nothing that a delegate's owner says may change a score.
 */
export interface SkillState {
  reports: number
  /** Delegates, and routers' standings: what a fit has to read. */
  size: number
  step: number
  /** The number of reports at which the step began. */
  step_start: number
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
  if (state.evidence(skill).get(delegateId)) return
  const known = state.skills.get(skill) ?? { reports: 0, size: 0, step: 0, step_start: 0 }
  state.skills.set(skill, { ...known, size: known.size + 1 })
  state.evidence(skill).set(delegateId, { series: [], standings: [] })
}

/** Takes `removed` out of a standing and puts `added` in: a new result, a correction or a retraction. */
export function changeStanding(state: State, key: StandingKey, removed?: Result, added?: Result): void {
  const { delegate_id, skill, model, reporter } = key
  const { parties, skills } = state
  const table = state.evidence(skill)
  const clock = skills.get(skill) as SkillState
  const { series, standings } = table.get(delegate_id) as Evidence
  const place = standings.findIndex((standing) => standing.reporter === reporter && standing.model === model)
  const standing = amendStanding(standings[place] ?? emptyStanding(reporter, model), clock.step, removed, added)
  table.set(delegate_id, { series, standings: place < 0 ? [...standings, standing] : standings.with(place, standing) })

  const source = parties.get(reporter) as Party
  if (source.role === 'delegate' || sharesOwner(state, source, parties.get(delegate_id) as Party)) return
  skills.set(skill, advance(clock, place < 0, !added))
}

/** Steps are short while reports are few, and never so short that fitting costs much for each report. */
function advance(clock: SkillState, isNewStanding: boolean, isRetraction: boolean): SkillState {
  const reports = clock.reports + 1
  const size = clock.size + Number(isNewStanding)
  const length = size < LARGE ? Math.min(reports / 8, size / 4) : Math.min(reports / 2, size)
  const ends = isRetraction || reports - clock.step_start >= length
  return { reports, size, step: clock.step + Number(ends), step_start: ends ? reports : clock.step_start }
}
