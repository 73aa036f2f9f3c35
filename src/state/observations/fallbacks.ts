// Which reports are of a fallback: a call that was made because other delegates had failed the task. Those tasks are
// harder, so their results stay out of the score. The registry marks them by this rule, and an auditor runs it again.

import type { EntryOf } from '../../protocol/stored/entries.ts'
import {
  isDecision,
  isReport,
  type Logged,
  type LoggedDecision,
  type LoggedReport,
  type ObservationBody,
} from './logged.ts'

/** What the rule reads of the log before a report. The lists are oldest first. */
export interface Precedents {
  /** The log index at which the rule came into force. */
  rule_index: number
  /** Its reporter's reports of the same task, delegate and skill. */
  earlier: readonly LoggedReport[]
  /** The decision that it names. */
  named?: LoggedDecision
  /** What `historyOf` gives. */
  history: readonly (LoggedReport | LoggedDecision)[]
}

/** A retry has a task id of its own, and names the decision that was made for its task. */
export const tasksOf = ({ task_id }: { task_id: string }, named: EntryOf<'decision'> | undefined): string[] => [
  ...new Set([task_id, named?.query.task_id ?? task_id]),
]

/** The decisions and reports that `by` has logged for a report's tasks, oldest first. `entriesOf` may give too many. */
export function historyOf(
  report: ObservationBody,
  by: string,
  named: LoggedDecision | undefined,
  entriesOf: (taskId: string) => readonly Logged[],
): (LoggedReport | LoggedDecision)[] {
  return tasksOf(report, named?.entry)
    .flatMap((task) => entriesOf(task))
    .filter((logged) => isReport(logged) || isDecision(logged))
    .filter(({ entry }) => entry.by === by)
    .sort((a, b) => a.index - b.index)
}

const mayFollowAnother = ({ query }: EntryOf<'decision'>): boolean =>
  query.task_id !== undefined && !!query.exclude?.length

/** The delegates that may be fallbacks or steps by this decision, in a report that does not name it. */
export const possibleFallbacks = (decision: EntryOf<'decision'>): string[] =>
  mayFollowAnother(decision) || decision.query.strategy === 'cascade'
    ? [decision.delegate_id, ...decision.fallbacks]
    : decision.fallbacks

/**
 * Spares most reports the search for their history. Where this is false, a first report is of a fallback only if it is
 * among the `possibleFallbacks` of a decision for its task.
 */
export function hintsAtFallback(
  report: Pick<ObservationBody, 'attempt' | 'delegate_id'>,
  named: EntryOf<'decision'> | undefined,
): boolean {
  if ((report.attempt ?? 1) > 1) return true
  return named !== undefined && (mayFollowAnother(named) || named.fallbacks.includes(report.delegate_id))
}

/** For a report that names no decision: the latest that picked its delegate, or else that listed it as a fallback. */
export function decisionBehind(
  { delegate_id, attempt }: ObservationBody,
  decisions: LoggedDecision[],
): LoggedDecision | undefined {
  const picked = decisions.findLast(({ entry }) => entry.delegate_id === delegate_id)
  if (picked || attempt === 1) return picked
  return decisions.findLast(({ entry }) => entry.fallbacks.includes(delegate_id))
}

/** The delegates whose turn, by the router's decisions, came before that of `delegate`. */
function turnsBefore(
  delegate: string,
  { index, entry }: LoggedDecision,
  decisions: LoggedDecision[],
  reported: string[],
): string[] {
  const plan = [entry.delegate_id, ...entry.fallbacks]
  const listed = plan.slice(0, Math.max(0, plan.indexOf(delegate)))
  const excluded = new Set(entry.query.exclude)
  const picks = decisions
    .filter((other) => other.index < index && other.entry.query.task_id === entry.query.task_id)
    .map((other) => other.entry.delegate_id)
    .filter((id) => excluded.has(id))
  // A router may exclude a delegate for any reason. Only excluding its own earlier pick shows that it is falling back.
  return picks.length === 0 ? listed : [...picks, ...reported.filter((id) => excluded.has(id)), ...listed]
}

export function isFallback(report: ObservationBody, { rule_index, earlier, named, history }: Precedents): boolean {
  if (earlier.at(-1)?.entry.fallback) return true
  // A correction is judged only by what it adds, since entries logged after the call say nothing about the call.
  const adds = (name: 'attempt' | 'decision_id'): boolean =>
    report[name] !== undefined && earlier.every(({ entry }) => entry[name] !== report[name])
  const { delegate_id, skill } = report
  const decided = adds('decision_id') ? named : undefined
  const tasks = tasksOf(report, decided?.entry)

  const decisions: LoggedDecision[] = []
  const latest = new Map<string, ObservationBody>()
  for (const { index, entry } of history) {
    const call = entry.kind === 'decision' ? entry.query : entry
    if (call.skill !== skill || call.task_id === undefined || !tasks.includes(call.task_id)) continue
    if (entry.kind === 'decision') decisions.push({ index, entry })
    else latest.set(`${entry.task_id}\n${entry.delegate_id}`, entry)
  }
  // For each delegate, whether all its calls were outages. An outage says nothing of how hard the task is.
  const wasDown = new Map<string, boolean>()
  for (const { delegate_id: id, outcome } of latest.values()) {
    wasDown.set(id, outcome === 'unavailable' && wasDown.get(id) !== false)
  }
  if (!wasDown.get(delegate_id)) wasDown.delete(delegate_id)

  const before = adds('attempt') ? (report.attempt as number) - 1 : 0
  if (before > 0 && (wasDown.size < before || [...wasDown.values()].includes(false))) return true

  const underRule = decisions.filter(({ index }) => index > rule_index)
  const namesNone = report.decision_id === undefined && earlier.length === 0
  const behind = namesNone ? decisionBehind(report, underRule) : decided
  if (behind?.entry.query.skill !== skill) return false
  return turnsBefore(delegate_id, behind, decisions, [...wasDown.keys()]).some((id) => !wasDown.get(id))
}
