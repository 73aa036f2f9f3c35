// Rule 1's projection of the log: each delegate's standings, and each skill's step clock.
import { blameFor } from '../../contracts/rules/blame.ts'
import type { Entry, EntryOf, Result, Target } from '../../protocol/stored/entries.ts'
import { modelKey } from '../../state/parties/models.ts'
import { sharesOwner } from '../../state/parties/parties.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import type { Table } from '../../state/table.ts'
import { amendStanding, emptyStanding, type Standing } from './standings.ts'

const PREFIX = 'rule1-'
/** The size from which steps are longer. */
const LARGE = 4096

/**
 * Difficulties couple all of a skill's delegates, so they are fitted to observations in steps, which the log fixes.
 * Only routers' independent reports move the steps: nothing that a delegate's owner says may change a score.
 */
interface Clock {
  reports: number
  /** The standings that those reports began. */
  standings: number
  step: number
  /** The number of reports at which the step began. */
  step_start: number
}

/** By delegate id. One that nobody has reported on has no row. */
export const standingsIn = (state: State, skill: string): Table<readonly Standing[]> =>
  state.table(`${PREFIX}standings\n${skill}`)

const clockTable = (state: State, skill: string): Table<Clock> => state.table(`${PREFIX}clock\n${skill}`)

export const clockOf = (state: State, skill: string): Clock =>
  clockTable(state, skill).get('') ?? { reports: 0, standings: 0, step: 0, step_start: 0 }

/** Applies the entry whose index is `state.size`, before the fold does. */
export function project(state: State, entry: Entry): void {
  if (entry.kind === 'observation') changeStanding(state, entry, entry.by, entry.replaces, resultOf(entry, state.size))
  if (entry.kind === 'retraction') {
    for (const result of entry.results) changeStanding(state, entry, entry.id, result, result.restores)
  }
}

export function dropProjection(state: State): void {
  for (const name of state.tables.keys()) if (name.startsWith(PREFIX)) state.tables.delete(name)
}

/** Any error but a retryable one, and any violation by the delegate, is a score of 0. Later rules may read it otherwise. */
function resultOf(entry: EntryOf<'observation'>, index: number): Result {
  const { error, corrects, latency_ms, cost_usd, violations = [], reported_violations = [] } = entry
  const { against, excused } = blameFor([...violations, ...reported_violations])
  const reportedAt = corrects?.at ?? entry.at
  const score = error ? (error.retryable ? undefined : 0) : entry.score
  return {
    first_index: corrects?.first_index ?? index,
    log_index: index,
    at: Math.min(reportedAt, entry.observed_at ?? reportedAt),
    score: against.length > 0 ? 0 : score,
    latency_ms,
    cost_usd,
    excused: excused || undefined,
  }
}

/** Takes one result out of a standing and puts another in: a new result, a correction or a retraction. */
function changeStanding(state: State, target: Target, reporter: string, before?: Result, after?: Result): void {
  const [removed, added] = [before, after].map((result) => (result?.excused ? undefined : result))
  if (!removed && !added) return
  const { delegate_id, skill } = target
  const model = modelKey(target)
  const table = standingsIn(state, skill)
  const clock = clockOf(state, skill)
  const standings = table.get(delegate_id) ?? []
  const place = standings.findIndex((standing) => standing.reporter === reporter && standing.model === model)
  const standing = amendStanding(standings[place] ?? emptyStanding(reporter, model), clock.step, removed, added)
  table.set(delegate_id, place < 0 ? [...standings, standing] : standings.with(place, standing))

  const source = state.parties.get(reporter) as Party
  if (source.role === 'delegate' || sharesOwner(state, source, state.parties.get(delegate_id) as Party)) return
  clockTable(state, skill).set('', advance(clock, state.evidence(skill).size, place < 0, !added))
}

/** Steps are short while reports are few, and grow with what a fit has to read. */
function advance(clock: Clock, delegates: number, isNewStanding: boolean, isRetraction: boolean): Clock {
  const reports = clock.reports + 1
  const standings = clock.standings + Number(isNewStanding)
  const size = delegates + standings
  const length = size < LARGE ? Math.min(reports / 8, size / 4) : Math.min(reports / 2, size)
  const ends = isRetraction || reports - clock.step_start >= length
  return { reports, standings, step: clock.step + Number(ends), step_start: ends ? reports : clock.step_start }
}
