// Which of a task's calls each late score belongs to. The answer does not depend on whether scores or reports came
// first, so the registry asks again after each, and corrects the calls that differ. An audit holds the log to this.

import { isSameJson } from '../../protocol/parse.ts'
import type { NamedScore } from '../../protocol/stored/entries.ts'
import { stemOf, taskBehind } from '../../protocol/stored/retries.ts'
import type { Party } from '../rows.ts'
import { withoutVoid } from './corrections.ts'
import { latestByName, reportedScore } from './late-scores.ts'
import { linksOf, linksTo, taskLink } from './links.ts'
import { firstIndexOf, isReport, isScore, type Logged, type LoggedReport, type LoggedScore } from './logged.ts'
import { outcomeOf } from './results.ts'

/** What is read of the log. Each list may be in any order, and may hold other entries too. */
export interface ScoreSources {
  reporter: Party
  ofTask(taskId: string): readonly Logged[]
  linked(link: string): readonly Logged[]
}

/** One delegate's try at a task. */
export interface TaskCall {
  /** Oldest first, void or not. */
  reports: LoggedReport[]
  counting: LoggedReport
}

/** The entries that have any of `links`, oldest first. */
export function linkedTo({ linked }: ScoreSources, links: readonly string[]): (LoggedReport | LoggedScore)[] {
  const found = new Map<number, LoggedReport | LoggedScore>()
  for (const link of links) {
    for (const logged of linked(link)) {
      if ((isScore(logged) || isReport(logged)) && linksOf(logged.entry).includes(link)) found.set(logged.index, logged)
    }
  }
  return [...found.values()].sort((a, b) => a.index - b.index)
}

/** Every report that may be of the task or of its retries, oldest first. */
export function reportsFor(sources: ScoreSources, taskId: string): LoggedReport[] {
  const { id } = sources.reporter
  const own = sources.ofTask(taskId).filter(isReport)
  return own
    .filter(({ entry }) => entry.by === id && entry.task_id === taskId)
    .concat(linkedTo(sources, [taskLink(id, stemOf(taskId))]).filter(isReport))
    .sort((a, b) => a.index - b.index)
}

/** In the order in which they were made. */
export function callsFor(sources: ScoreSources, taskId: string): TaskCall[] {
  const byCall = new Map<number, LoggedReport[]>()
  for (const report of reportsFor(sources, taskId)) {
    byCall.set(firstIndexOf(report), [...(byCall.get(firstIndexOf(report)) ?? []), report])
  }
  const calls: TaskCall[] = []
  for (const reports of byCall.values()) {
    const counting = withoutVoid(sources.reporter, reports).at(-1)
    if (counting && taskBehind(counting.entry) === taskId) calls.push({ reports, counting })
  }
  return calls.sort((a, b) => (a.counting.entry.attempt ?? 1) - (b.counting.entry.attempt ?? 1))
}

/** How well a call did by its own report. An output that broke a contract is below any other. */
const gradeOf = ({ counting: { entry } }: TaskCall): number | undefined =>
  outcomeOf(entry) === 'failed' ? -1 : reportedScore(entry)

/** The mark outlasts a voiding, since the next correction takes it from the latest report. */
const isOfFallback = ({ reports }: TaskCall): boolean => !!reports.at(-1)?.entry.fallback

/** The calls that followed no other's failure, and did not fail. There are several only if a task id was used twice. */
export const firstTries = (calls: TaskCall[]): TaskCall[] =>
  calls.filter((call) => !call.counting.entry.error && !isOfFallback(call) && (gradeOf(call) ?? 1) > 0)

/**
 * The call whose output the router used. An output that nothing graded ends a task. Otherwise it is the best graded,
 * which in a cascade is the step that was accepted, if any was. Of two that tie it is the later.
 */
function servingCall(calls: TaskCall[]): TaskCall | undefined {
  const [first, ...others] = firstTries(calls)
  const unrelated = new Set(others)
  const answered = calls.filter(
    (call) =>
      !call.counting.entry.error &&
      !unrelated.has(call) &&
      (!first || call.counting.entry.skill === first.counting.entry.skill),
  )
  const last = answered.at(-1)
  if (!last || gradeOf(last) === undefined) return last
  return answered.reduce((best, call) => ((gradeOf(call) ?? 0) >= (gradeOf(best) ?? 0) ? call : best))
}

/** The calls that do not have the late scores that they should, each with those scores. */
export function unsettledCalls(sources: ScoreSources, taskId: string): (TaskCall & { due?: NamedScore[] })[] {
  const { reporter } = sources
  const calls = callsFor(sources, taskId)
  const serving = servingCall(calls)
  return calls.flatMap((call) => {
    const { aliases, error, late_scores } = call.counting.entry
    const links = error ? [] : linksTo(reporter.id, { task_id: call === serving ? taskId : undefined, aliases })
    const due = latestByName(withoutVoid(reporter, linkedTo(sources, links).filter(isScore)))
    return isSameJson(due, late_scores) ? [] : { ...call, due }
  })
}
