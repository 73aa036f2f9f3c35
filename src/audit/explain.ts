// An explanation from a log alone: one pass finds the entries, and an audit then shows what each decision saw.

import { fail, quote } from '../protocol/errors.ts'
import type { DecisionExplanation, TaskExplanation } from '../protocol/routes/audit.ts'
import { decisionId, decisionIndex, type Entry } from '../protocol/stored/entries.ts'
import { unsignedDecision } from '../read-models/decisions.ts'
import {
  type Candidates,
  candidatesOf,
  DECISIONS_EXPLAINED,
  explainDecision,
  explainTask,
} from '../read-models/explanation.ts'
import { type HistoryScope, historyFrom, isInScope, type TaskHistory } from '../read-models/task-history.ts'
import { isDecision, isReport, type Logged, type LoggedDecision, taskIdOf } from '../state/observations/logged.ts'
import { type AuditOptions, auditLog } from './audit.ts'
import { blame } from './fault.ts'
import { readBundles } from './reading/bundles.ts'
import { latestCheckpoint } from './reading/follow.ts'
import { leafText, readStrictly } from './reading/strict-entry.ts'

/** The entries from index `from` on whose text has `member` with this value. They are not yet audited. */
async function* mentions(
  { source, logKey }: AuditOptions,
  member: string,
  value: string,
  from = 0,
): AsyncGenerator<Entry> {
  const text = `"${member}":${JSON.stringify(value)}`
  const { checkpoint } = await latestCheckpoint(source, logKey)
  for await (const { first, leaves } of readBundles(source, from, checkpoint.size)) {
    for (const [place, bytes] of leaves.entries()) {
      if (first + place < from) continue
      try {
        const leaf = leafText(bytes)
        if (leaf.includes(text)) yield readStrictly(leaf)
      } catch (error) {
        throw blame(first + place, error)
      }
    }
  }
}

/** Audits the log, and keeps the entries in `scope` and the candidates of each decision among them. */
async function auditHistory(
  options: AuditOptions,
  scope: HistoryScope,
): Promise<{ history: TaskHistory; explained(decided: LoggedDecision): DecisionExplanation }> {
  const found: Logged[] = []
  const candidates = new Map<number, Candidates>()
  // A retry has a task id of its own, and names the decision that was made for its task.
  const madeForTask = new Set<string | undefined>()
  const { state } = await auditLog({
    ...options,
    onEntry(entry, { state, ranker }) {
      const logged = { index: state.size - 1, entry }
      if (!isInScope(scope, logged) && !(isReport(logged) && madeForTask.has(logged.entry.decision_id))) return
      found.push(logged)
      if (!isDecision(logged)) return
      // A decision changes no ranking, so the state after it serves for the one before.
      candidates.set(logged.index, candidatesOf(state, ranker, logged))
      if (taskIdOf(logged) !== undefined) madeForTask.add(decisionId(logged.index))
    },
  })
  const history = historyFrom(state, found)
  const explained = (decided: LoggedDecision): DecisionExplanation =>
    explainDecision(history, decided, unsignedDecision(state, decided), candidates.get(decided.index) as Candidates)
  return { history, explained }
}

export async function explainTaskInLog(
  options: AuditOptions,
  taskId: string,
  router?: string,
): Promise<TaskExplanation> {
  const decisions = new Set<string | undefined>()
  for await (const entry of mentions(options, 'task_id', taskId)) {
    if (entry.kind === 'observation') decisions.add(entry.decision_id)
  }
  const { history, explained } = await auditHistory(options, { tasks: new Set([taskId]), decisions, router })
  return explainTask(taskId, history, history.decisions.slice(-DECISIONS_EXPLAINED).map(explained))
}

export async function explainDecisionInLog(options: AuditOptions, id: string): Promise<DecisionExplanation> {
  const tasks = new Set<string | undefined>()
  // Its task is needed from the start, since it may be the fallback from an earlier decision.
  for await (const entry of mentions(options, 'kind', 'decision', decisionIndex(id))) {
    if (entry.kind === 'decision' && entry.query.task_id !== undefined) tasks.add(entry.query.task_id)
    break
  }
  for await (const entry of mentions(options, 'decision_id', id, decisionIndex(id))) {
    if (entry.kind === 'observation') tasks.add(entry.task_id)
  }
  const { history, explained } = await auditHistory(options, { tasks, decisions: new Set([id]) })
  const decided = history.decisions.find(({ index }) => decisionId(index) === id)
  return decided ? explained(decided) : fail('NOT_FOUND', `no decision has the id ${quote(id)}`)
}
