// Marks the reports that are of a fallback, or of a cascade's step. Only the few that may be have their task's entries read.

import type { Observation } from '../../../protocol/routes/evidence.ts'
import { hintsAtFallback, historyOf, isFallback, tasksOf } from '../../../state/observations/fallbacks.ts'
import { isDecision, type Logged, type LoggedReport, type ObservationBody } from '../../../state/observations/logged.ts'
import { stepOf } from '../../../state/observations/steps.ts'
import type { TaskEntries } from '../../search/task-entries.ts'
import type { NamedDecisions } from './named-decisions.ts'
import type { ReportContext } from './report-body.ts'

const NO_HISTORY: never[] = []

/** The tasks whose entries the marks depend on. A decision that may make a report a fallback is among its `neighbours`. */
export function tasksToRead(
  observations: Observation[],
  neighbours: (place: number) => readonly Logged[],
  decisions: NamedDecisions | undefined,
): string[] {
  const tasks = new Set<string>()
  for (const [place, observation] of observations.entries()) {
    const named = decisions?.get(observation.decision_id)?.entry
    const isListed = observation.decision_id === undefined && neighbours(place).some(isDecision)
    if (isListed || hintsAtFallback(observation, named)) for (const task of tasksOf(observation, named)) tasks.add(task)
  }
  return [...tasks]
}

/** Marks `report`, which is about to be appended, and adds it to `tasks` for the request's later reports. */
export function markFallback(
  { state, reporter, decisions }: ReportContext,
  report: ObservationBody,
  earlier: LoggedReport[],
  tasks: TaskEntries | undefined,
): void {
  const own = tasks?.get(report.task_id)
  const named = decisions?.get(report.decision_id)
  const history = tasks && own ? historyOf(report, reporter.id, named, (task) => tasks.get(task) ?? []) : NO_HISTORY
  const precedents = { rule_index: state.settings.rule_index, earlier, named, history }
  if (own ? isFallback(report, precedents) : earlier.at(-1)?.entry.fallback) report.fallback = true
  const step = stepOf(report, precedents)
  if (step) report.step = step
  // Appending turns this same object into the entry.
  own?.push({ index: state.size, entry: report as Logged['entry'] })
}
