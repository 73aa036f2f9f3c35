// One task counts once: how a report relates to the same reporter's earlier reports of the same task.
import { VIOLATION_CODES, type ViolationCode } from '../protocol/contracts.ts'
import type { EntryBody, EntryOf } from '../protocol/entries.ts'
import { fail, quote } from '../protocol/errors.ts'
import { isVoid, type Party, requireParty } from './parties.ts'
import type { State } from './state.ts'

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
] as const

/** What a provenance adds. It is the delegate's account, so it overrules nothing that the reporter has said. */
export interface Account {
  contract_id?: string
  violations?: ViolationCode[]
}

/**
 * `report`, as it reads after `earlier`. Whatever it leaves out stands as it was, so that a late score wipes out no cost
 * or violation, and causes none. Its own list of violations, even an empty one, takes the place of the earlier one.
 */
export function readAfter(report: Report, earlier: Report | undefined, account?: Account): Report {
  if (!earlier && !account && !report.reported_violations) return report
  const read = { ...report }
  if (earlier) for (const name of CIRCUMSTANCES) (read as Record<string, unknown>)[name] ??= earlier[name]
  read.contract_id ??= account?.contract_id
  const stated = report.reported_violations ?? earlier?.reported_violations
  const codes = VIOLATION_CODES.filter((code) => stated?.includes(code) || account?.violations?.includes(code))
  read.reported_violations = codes.length > 0 ? codes : undefined
  return read
}

/** A member that `correction` should have kept from `earlier`, and lacks. */
export const droppedBy = (correction: Report, earlier: Report): string | undefined =>
  CIRCUMSTANCES.find((name) => correction[name] === undefined && earlier[name] !== undefined)

/** Tells the report that counts for each task: the latest that is not void. Give it reports newest first. */
export function countingTest(state: State): (index: number, entry: EntryOf<'observation'>) => boolean {
  const corrected = new Set<number>()
  return (index, { by, at, corrects }) => {
    const isCorrected = corrects ? corrected.has(corrects.first_index) : corrected.delete(index)
    if (isCorrected || isVoid(requireParty(state, by), at, index)) return false
    if (corrects) corrected.add(corrects.first_index)
    return true
  }
}

/** Whether a replaced report can count again, once `reporter`'s corrections from `since` on are voided. */
export const outlasts = (reporter: Party, since: number, index: number, { at }: EntryOf<'observation'>): boolean =>
  at < since && !isVoid(reporter, at, index)

/** What binds the reports that name a decision. */
export interface DecisionTerms {
  by: string
  contract_id?: string
}

/** A report may name only its reporter's own decision, and comes under that decision's contract. */
export function requireDecided(report: Report, by: string, decision: DecisionTerms | undefined): void {
  const { decision_id, contract_id } = report
  if (decision?.by !== by)
    fail('NOT_FOUND', `decision_id: no decision by ${quote(by)} has the id ${quote(decision_id)}`)
  if (decision.contract_id !== undefined && decision.contract_id !== contract_id) {
    fail('INVALID_REQUEST', `contract_id: ${decision_id} was made under ${quote(decision.contract_id)}`)
  }
}
