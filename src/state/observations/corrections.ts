// A task counts once, so a reporter's later report of it corrects the earlier one. The registry writes corrections by
// these rules, and an audit holds the log to them.

import { VIOLATION_CODES, type ViolationCode } from '../../protocol/contracts.ts'
import { fail, quote } from '../../protocol/errors.ts'
import { isSameJson } from '../../protocol/parse.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { taskBehind } from '../../protocol/stored/retries.ts'
import { isVoid, requireParty } from '../parties/parties.ts'
import type { Party } from '../rows.ts'
import type { State } from '../state.ts'
import { reportedScore, scoredWith } from './late-scores.ts'
import type { Logged, LoggedReport, ObservationBody } from './logged.ts'
import { resultOf } from './results.ts'

/** Whether `other` is a report in which `by` tells of the same task, delegate and skill as `report`. */
export function isSameTask(other: Logged, by: string, report: ObservationBody): other is LoggedReport {
  const { entry } = other
  if (entry.kind !== 'observation' || entry.by !== by) return false
  return entry.task_id === report.task_id && entry.delegate_id === report.delegate_id && entry.skill === report.skill
}

/** A void report is treated as never made: it may be sent again, and a correction keeps nothing from it. */
export const withoutVoid = <L extends Logged>(reporter: Party, reports: L[]): L[] =>
  reporter.voidings ? reports.filter(({ index, entry }) => !isVoid(reporter, entry.at, index)) : reports

/** The members that say what happened on a task, rather than how well it went. */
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
  'aliases',
] as const

/** The members that a reporter states. The model is not among them, since a correction cannot change it. */
const STATED = ['error', 'reported_violations', ...CIRCUMSTANCES] as const

/** Whether the reporter states the same in both, whatever late scores they have. */
export const statesSame = (report: ObservationBody, earlier: ObservationBody): boolean =>
  reportedScore(report) === reportedScore(earlier) &&
  STATED.every((name) => JSON.stringify(report[name] ?? null) === JSON.stringify(earlier[name] ?? null))

export const repeats = (report: ObservationBody, earlier: ObservationBody): boolean =>
  statesSame(report, earlier) && isSameJson(report.late_scores, earlier.late_scores)

const hasOutcome = (report: ObservationBody): boolean => (reportedScore(report) ?? report.error) !== undefined

/** What a result's provenance adds. It comes from the delegate, so it overrules nothing that the reporter has said. */
export interface DelegateStatement {
  contract_id?: string
  violations?: ViolationCode[]
}

/**
 * Fills in from `earlier` whatever `report` leaves out, so that a late score keeps the task's cost and violations, and a
 * late cost keeps its score. A list of violations in `report`, even an empty one, replaces the earlier list.
 */
export function mergeReport(
  report: ObservationBody,
  earlier: ObservationBody | undefined,
  statement?: DelegateStatement,
): ObservationBody {
  if (!earlier && !statement && !report.reported_violations) return report
  const merged = { ...report }
  if (earlier) for (const name of CIRCUMSTANCES) (merged as Record<string, unknown>)[name] ??= earlier[name]
  if (earlier && !hasOutcome(report)) Object.assign(merged, { score: reportedScore(earlier), error: earlier.error })
  const keepsLate = earlier?.late_scores && !merged.error && taskBehind(merged) === taskBehind(earlier)
  if (keepsLate) Object.assign(merged, scoredWith(merged.score, earlier.late_scores))
  if (earlier?.aliases && report.aliases) merged.aliases = [...new Set([...earlier.aliases, ...report.aliases])]
  merged.contract_id ??= statement?.contract_id
  const stated = report.reported_violations ?? earlier?.reported_violations
  const codes = VIOLATION_CODES.filter((code) => stated?.includes(code) || statement?.violations?.includes(code))
  merged.reported_violations = codes.length > 0 ? codes : undefined
  return merged
}

/** A member that `correction` should have kept from `earlier`, and lacks. */
export function droppedBy(correction: ObservationBody, earlier: ObservationBody): string | undefined {
  if (!hasOutcome(correction) && hasOutcome(earlier)) return earlier.error ? 'error' : 'score'
  return CIRCUMSTANCES.find((name) => correction[name] === undefined && earlier[name] !== undefined)
}

/**
 * The members that make a report a correction. It keeps the model and time of the task's first report, and replaces the
 * result that counts, if any does. The first argument is the task's last report, void or not.
 */
export function correctionOf(
  { index, entry }: LoggedReport,
  counting: LoggedReport | undefined,
): Partial<ObservationBody> {
  return {
    model_version: entry.model_version,
    weights_fingerprint: entry.weights_fingerprint,
    corrects: entry.corrects ?? { first_index: index, at: entry.at },
    replaces: counting && resultOf(counting.entry, counting.index),
  }
}

/** Makes a test of whether a report counts: it is its task's latest that is not void. Test reports newest first. */
export function countingTest(state: State): (index: number, entry: EntryOf<'observation'>) => boolean {
  const corrected = new Set<number>()
  return (index, { by, at, corrects }) => {
    const isCorrected = corrects ? corrected.has(corrects.first_index) : corrected.delete(index)
    if (isCorrected || isVoid(requireParty(state, by), at, index)) return false
    if (corrects) corrected.add(corrects.first_index)
    return true
  }
}

/** The reports that count, newest first. `reports` are oldest first. */
export function countingAmong(state: State, reports: LoggedReport[]): LoggedReport[] {
  const counts = countingTest(state)
  return reports.toReversed().filter(({ index, entry }) => counts(index, entry))
}

/** A report may name only its reporter's own decision, and comes under that decision's contract. */
export function requireDecided(report: ObservationBody, by: string, decision: EntryOf<'decision'> | undefined): void {
  const { decision_id, contract_id } = report
  if (decision?.by !== by)
    fail('NOT_FOUND', `decision_id: no decision by ${quote(by)} has the id ${quote(decision_id)}`)
  const decidedUnder = decision.query.contract_id
  if (decidedUnder !== undefined && decidedUnder !== contract_id) {
    fail('INVALID_REQUEST', `contract_id: ${decision_id} was made under ${quote(decidedUnder)}`)
  }
}
