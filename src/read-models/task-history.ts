// The entries that explain a task or a decision. The registry finds them in its index, and an audit as it replays.

import { decisionId } from '../protocol/stored/entries.ts'
import {
  isDecision,
  isReport,
  type Logged,
  type LoggedDecision,
  type LoggedReport,
  taskIdOf,
} from '../state/observations/logged.ts'
import type { State } from '../state/state.ts'
/** The lists are oldest first. `state` is the present state, which knows what is void. */
export interface TaskHistory {
  state: State
  decisions: LoggedDecision[]
  reports: LoggedReport[]
}

export interface HistoryScope {
  tasks: Set<string | undefined>
  /** The ids of decisions that are wanted whatever their task: those that the tasks' reports name. */
  decisions: Set<string | undefined>
  /** Leaves out every other party's entries. */
  router?: string
}

export function isInScope({ tasks, decisions, router }: HistoryScope, logged: Logged): boolean {
  if (router !== undefined && logged.entry.by !== router) return false
  const task = taskIdOf(logged)
  return (task !== undefined && tasks.has(task)) || (isDecision(logged) && decisions.has(decisionId(logged.index)))
}

/** Sorts entries, which may come in any order and more than once, into a history. */
export function historyFrom(state: State, entries: Logged[]): TaskHistory {
  const sorted = [...new Map(entries.map((logged) => [logged.index, logged])).values()].sort(
    (a, b) => a.index - b.index,
  )
  return { state, decisions: sorted.filter(isDecision), reports: sorted.filter(isReport) }
}
