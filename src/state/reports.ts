// One task counts once: how a report relates to the same reporter's earlier reports of the same task.
import type { EntryBody, EntryOf } from '../protocol/entries.ts'

type Report = EntryBody<'observation'>

export const isSameTask = (a: Report, b: Report): boolean =>
  a.task_id === b.task_id && a.delegate_id === b.delegate_id && a.skill === b.skill

/** What the reporter itself said. The model version is left out, since a correction cannot change it. */
function said(report: Report): string {
  const { score, error, latency_ms, cost_usd, tokens_used, observed_at, parent_task_id, decision_id, contract_id } =
    report
  const { reported_violations, verification_status, hops, memory_mb, compute_flops } = report
  return JSON.stringify([
    score,
    error,
    latency_ms,
    cost_usd,
    tokens_used,
    observed_at,
    parent_task_id,
    decision_id,
    contract_id,
    reported_violations,
    verification_status,
    hops,
    memory_mb,
    compute_flops,
  ])
}

export const repeats = (report: Report, earlier: EntryOf<'observation'>): boolean => said(report) === said(earlier)

/** What happened on a task, as against how well it went. */
const CIRCUMSTANCES = [
  'contract_id',
  'decision_id',
  'parent_task_id',
  'observed_at',
  'latency_ms',
  'cost_usd',
  'tokens_used',
  'memory_mb',
  'compute_flops',
  'hops',
  'verification_status',
  'reported_violations',
] as const

/**
 * `report`, as it reads after `earlier`. Under a contract, whatever it leaves out stands as it was, so that a late
 * score neither wipes out a violation nor causes one. An empty list of violations takes the earlier ones back.
 */
export function readAfter(report: Report, earlier: Report | undefined): Report {
  const inherits = earlier?.contract_id !== undefined
  if (!inherits && report.reported_violations?.length !== 0) return report
  const read: Record<string, unknown> = { ...report }
  if (inherits) for (const name of CIRCUMSTANCES) read[name] ??= earlier[name]
  if (report.reported_violations?.length === 0) read.reported_violations = undefined
  return read as Report
}
