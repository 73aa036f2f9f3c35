// An explanation from a log alone: one pass finds the entries, and an audit then shows what each decision saw.

import { fail, quote } from '../protocol/errors.ts'
import type { DecisionExplanation, TaskExplanation } from '../protocol/routes/audit.ts'
import { decisionId, decisionIndex, type Entry } from '../protocol/stored/entries.ts'
import { unsignedDecision } from '../read-models/decisions.ts'
import {
  DECISIONS_EXPLAINED,
  explainDecision,
  explainTask,
  type Field,
  fieldOf,
  type Trail,
} from '../read-models/explanation.ts'
import type { Decided } from '../state/observations/logged.ts'
import { type AuditOptions, auditLog } from './audit.ts'
import { blame } from './fault.ts'
import { readBundles } from './reading/bundles.ts'
import { latestCheckpoint } from './reading/follow.ts'
import { leafText, readStrictly } from './reading/strict-entry.ts'

/** The entries from `from` on whose text holds this member. */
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

/** Audits the log, and keeps the entries of these tasks and decisions. */
async function auditTrail(
  options: AuditOptions,
  wanted: { tasks: Set<string | undefined>; decisions: Set<string | undefined>; router?: string },
): Promise<{ trail: Trail; explained(decided: Decided): DecisionExplanation }> {
  const found: Omit<Trail, 'state'> = { decisions: [], reports: [] }
  const fields = new Map<number, Field>()
  // Decisions that were made for a task. A retry names one, under a task id of its own.
  const tasked = new Set<string | undefined>()
  const { state } = await auditLog({
    ...options,
    onEntry(entry, { state, ranker }) {
      const index = state.size - 1
      if (wanted.router !== undefined && entry.by !== wanted.router) return
      if (entry.kind === 'observation' && (wanted.tasks.has(entry.task_id) || tasked.has(entry.decision_id))) {
        found.reports.push({ index, entry })
      }
      if (entry.kind !== 'decision') return
      const { task_id } = entry.query
      if (!wanted.decisions.has(decisionId(index)) && !(task_id && wanted.tasks.has(task_id))) return
      // A decision changes no ranking, so the state after it serves for the one before.
      fields.set(index, fieldOf(state, ranker, { index, entry }))
      found.decisions.push({ index, entry })
      if (task_id !== undefined) tasked.add(decisionId(index))
    },
  })
  const trail = { state, ...found }
  return {
    trail,
    explained: (decided) =>
      explainDecision(trail, decided, unsignedDecision(state, decided), fields.get(decided.index) as Field),
  }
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
  const { trail, explained } = await auditTrail(options, { tasks: new Set([taskId]), decisions, router })
  return explainTask(taskId, trail, trail.decisions.slice(-DECISIONS_EXPLAINED).map(explained))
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
  const { trail, explained } = await auditTrail(options, { tasks, decisions: new Set([id]) })
  const decided = trail.decisions.find(({ index }) => decisionId(index) === id)
  return decided ? explained(decided) : fail('NOT_FOUND', `no decision has the id ${quote(id)}`)
}
