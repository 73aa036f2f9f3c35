// One task counts once: how a report relates to the same reporter's earlier reports of the same task.
import type { EntryBody, EntryOf } from '../protocol/entries.ts'

type Report = EntryBody<'observation'>

export const isSameTask = (a: Report, b: Report): boolean =>
  a.task_id === b.task_id && a.delegate_id === b.delegate_id && a.skill === b.skill

/** What the reporter itself said. The model version is left out, since a correction cannot change it. */
function said(report: Report): string {
  const { score, error, latency_ms, cost_usd, tokens_used, observed_at, parent_task_id, decision_id, contract_id } =
    report
  const { reported_violations, verification_status, hops } = report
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
  ])
}

export const repeats = (report: Report, earlier: EntryOf<'observation'>): boolean => said(report) === said(earlier)
