// An explanation from a log alone: one pass finds the entries, and an audit then shows what each decision saw.
import { decisionId, decisionIndex, type Entry } from '../protocol/entries.ts'
import { fail, quote } from '../protocol/errors.ts'
import type { DecisionExplanation, TaskExplanation } from '../protocol/routes/audit.ts'
import { toTime } from '../protocol/values.ts'
import type { State } from '../state/state.ts'
import { reasonFor } from '../trust/index.ts'
import { type AuditOptions, auditLog } from './audit.ts'
import { readBundles } from './bundles.ts'
import { DECISIONS_EXPLAINED, explainDecision, explainTask, type Field, fieldOf, type Trail } from './explanation.ts'
import { blame } from './fault.ts'
import { latestCheckpoint } from './follow.ts'
import type { LoggedAs } from './logged.ts'
import { leafText, readStrictly } from './strict-entry.ts'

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
  wanted: { tasks: Set<string | undefined>; decisions: Set<string | undefined>; router?: string; isOneDecision?: true },
): Promise<{ trail: Trail; explained(decided: LoggedAs<'decision'>): DecisionExplanation }> {
  const found: Omit<Trail, 'state'> = { decisions: [], reports: [] }
  const fields = new Map<number, Field>()
  const { state } = await auditLog({
    ...options,
    onEntry(entry, { state, ranker }) {
      const index = state.size - 1
      if (wanted.router !== undefined && entry.by !== wanted.router) return
      if (entry.kind === 'observation' && wanted.tasks.has(entry.task_id)) found.reports.push({ index, entry })
      if (entry.kind !== 'decision') return
      const { task_id } = entry.query
      if (!wanted.decisions.has(decisionId(index)) && !(task_id && wanted.tasks.has(task_id))) return
      // A decision changes no ranking, so the state after it serves for the one before.
      fields.set(index, fieldOf(state, ranker, { index, entry }))
      found.decisions.push({ index, entry })
      if (task_id && wanted.isOneDecision) wanted.tasks.add(task_id)
    },
  })
  const trail = { state, ...found }
  return {
    trail,
    explained: (decided) =>
      explainDecision(trail, decided, described(state, decided), fields.get(decided.index) as Field),
  }
}

function described(state: State, { index, entry }: LoggedAs<'decision'>): DecisionExplanation['decision'] {
  const { by: router, delegate_id, fallbacks, basis, query, log_size, exposure } = entry
  const endpoint = state.parties.get(delegate_id)?.card?.endpoint ?? null
  const place = { id: decisionId(index), log_index: index, router, at: toTime(entry.at) }
  return { ...place, delegate_id, endpoint, fallbacks, basis, reason: reasonFor(basis), query, log_size, exposure }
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
  for await (const entry of mentions(options, 'decision_id', id, decisionIndex(id))) {
    if (entry.kind === 'observation') tasks.add(entry.task_id)
  }
  const { trail, explained } = await auditTrail(options, { tasks, decisions: new Set([id]), isOneDecision: true })
  const decided = trail.decisions.find(({ index }) => decisionId(index) === id)
  return decided ? explained(decided) : fail('NOT_FOUND', `no decision has the id ${quote(id)}`)
}
