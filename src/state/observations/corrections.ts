// One task counts once: how a report relates to the same reporter's earlier reports of the same task.
import { VIOLATION_CODES, type ViolationCode } from '../../protocol/contracts.ts'
import { fail, quote } from '../../protocol/errors.ts'
import type { EntryBody, EntryOf } from '../../protocol/stored/entries.ts'
import { clockCorrections, timeAsRead } from '../log-time.ts'
import { isVoid, requireParty } from '../parties/parties.ts'
import type { Party } from '../rows.ts'
import type { State } from '../state.ts'

type Report = EntryBody<'observation'>

export const isSameTask = (a: Report, b: Report): boolean =>
  a.task_id === b.task_id && a.delegate_id === b.delegate_id && a.skill === b.skill

/** What the reporter itself said. The model version is left out, since a correction cannot change it. */
function said(report: Report): string {
  const { score, error, latency_ms, cost_usd, tokens_used, observed_at, parent_task_id, decision_id, contract_id } =
    report
  const { reported_violations, verification_status, hops, memory_mb, compute_flops, attempt } = report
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
    attempt,
  ])
}

export const repeats = (report: Report, earlier: EntryOf<'observation'>): boolean => said(report) === said(earlier)

/** What happened on a task, as against how well it went. */
const CIRCUMSTANCES = [
  'contract_id',
  'decision_id',
  'attempt',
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

const hasOutcome = ({ score, error }: Report): boolean => score !== undefined || error !== undefined

/** What a provenance adds. It is the delegate's account, so it overrules nothing that the reporter has said. */
export interface Account {
  contract_id?: string
  violations?: ViolationCode[]
}

/**
 * `report`, as it reads after `earlier`. Whatever it leaves out stands as it was, so that a late score wipes out no cost
 * or violation, and causes none, and a late cost wipes out no score. Its own list of violations, even an empty one, takes
 * the place of the earlier one.
 */
export function readAfter(report: Report, earlier: Report | undefined, account?: Account): Report {
  if (!earlier && !account && !report.reported_violations) return report
  const read = { ...report }
  if (earlier) for (const name of CIRCUMSTANCES) (read as Record<string, unknown>)[name] ??= earlier[name]
  if (earlier && !hasOutcome(report)) Object.assign(read, { score: earlier.score, error: earlier.error })
  read.contract_id ??= account?.contract_id
  const stated = report.reported_violations ?? earlier?.reported_violations
  const codes = VIOLATION_CODES.filter((code) => stated?.includes(code) || account?.violations?.includes(code))
  read.reported_violations = codes.length > 0 ? codes : undefined
  return read
}

/** A member that `correction` should have kept from `earlier`, and lacks. */
export function droppedBy(correction: Report, earlier: Report): string | undefined {
  if (!hasOutcome(correction) && hasOutcome(earlier)) return earlier.error ? 'error' : 'score'
  return CIRCUMSTANCES.find((name) => correction[name] === undefined && earlier[name] !== undefined)
}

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
export const outlasts = (
  state: State,
  reporter: Party,
  since: number,
  index: number,
  { at }: EntryOf<'observation'>,
): boolean => timeAsRead(clockCorrections(state), at, index) < since && !isVoid(reporter, at, index)

/** A report may name only its reporter's own decision, and comes under that decision's contract. */
export function requireDecided(report: Report, by: string, decision: EntryOf<'decision'> | undefined): void {
  const { decision_id, contract_id } = report
  if (decision?.by !== by)
    fail('NOT_FOUND', `decision_id: no decision by ${quote(by)} has the id ${quote(decision_id)}`)
  const decidedUnder = decision.query.contract_id
  if (decidedUnder !== undefined && decidedUnder !== contract_id) {
    fail('INVALID_REQUEST', `contract_id: ${decision_id} was made under ${quote(decidedUnder)}`)
  }
}
