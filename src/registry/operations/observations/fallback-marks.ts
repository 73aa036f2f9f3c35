// Finds what the rule for fallbacks reads, for the few reports of a request that may be of one.

import type { Observation } from '../../../protocol/routes/evidence.ts'
import type { EntryBody } from '../../../protocol/stored/entries.ts'
import type { Report } from '../../../read-models/logged.ts'
import { hintsAtFallback, isFallback, tasksOf } from '../../../state/observations/fallbacks.ts'
import type { Logged } from '../../archive/entries.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import type { TaskEntries } from '../../search/task-entries.ts'
import { isDecision, isReport } from '../audit/task-reader.ts'
import type { NamedDecisions } from './report-context.ts'

/** `filed` gives what shares an observation's term, which includes any decision that may make it a fallback. */
export function tasksToTrace(
  observations: Observation[],
  filed: (place: number) => readonly Logged[],
  decisions: NamedDecisions | undefined,
): string[] {
  const tasks = new Set<string>()
  for (const [place, observation] of observations.entries()) {
    const { decision_id } = observation
    const named = decision_id === undefined ? undefined : decisions?.get(decision_id)?.entry
    const isListed = decision_id === undefined && filed(place).some(isDecision)
    if (isListed || hintsAtFallback(observation, named)) for (const task of tasksOf(observation, named)) tasks.add(task)
  }
  return [...tasks]
}

/** Marks `report`, which is about to be appended, and adds it to the trail that the request's later reports read. */
export function markFallback(
  { state, by }: Transaction,
  report: EntryBody<'observation'>,
  earlier: Report[],
  decisions: NamedDecisions | undefined,
  trails: TaskEntries | undefined,
): void {
  const own = trails?.get(report.task_id)
  if (!trails || !own) {
    if (earlier.at(-1)?.entry.fallback) report.fallback = true
    return
  }
  const named = decisions?.get(report.decision_id ?? '')
  const trail = tasksOf(report, named?.entry)
    .flatMap((task) => trails.get(task) ?? [])
    .filter((logged) => isReport(logged) || isDecision(logged))
    .filter(({ entry }) => entry.by === by)
    .sort((a, b) => a.index - b.index)
  if (isFallback(report, { rule_index: state.settings.rule_index, earlier, named, trail })) report.fallback = true
  // Appending makes an entry of this very object.
  own.push({ index: state.size, entry: report as Logged['entry'] })
}
