// Marks the reports that are of a fallback. Only the few that may be have their task's entries read.

import type { Observation } from '../../../protocol/routes/evidence.ts'
import { hintsAtFallback, historyOf, isFallback, tasksOf } from '../../../state/observations/fallbacks.ts'
import { isDecision, type Logged, type LoggedReport, type ObservationBody } from '../../../state/observations/logged.ts'
import type { TaskEntries } from '../../search/task-entries.ts'
import type { NamedDecisions } from './named-decisions.ts'
import type { ReportContext } from './report-body.ts'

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
  if (!tasks || !own) {
    if (earlier.at(-1)?.entry.fallback) report.fallback = true
    return
  }
  const named = decisions?.get(report.decision_id)
  const history = historyOf(report, reporter.id, named, (task) => tasks.get(task) ?? [])
  if (isFallback(report, { rule_index: state.settings.rule_index, earlier, named, history })) report.fallback = true
  // Appending turns this same object into the entry.
  own.push({ index: state.size, entry: report as Logged['entry'] })
}
