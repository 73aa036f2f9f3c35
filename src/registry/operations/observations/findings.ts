// What the registry itself adds to a report, and the limit on how many a task may have.

import { fail, quote } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { violationsOf } from '../../../state/contracts/contracts.ts'
import type { LoggedReport, ObservationBody } from '../../../state/observations/logged.ts'
import { marksReports, outcomeOf } from '../../../state/observations/results.ts'
import type { Transaction } from '../../ledger/transaction.ts'

export function requireRoomInTask({ task_id }: ObservationBody, earlier: LoggedReport[]): void {
  if (earlier.length < LIMITS.reportsPerTask) return
  fail('TOO_LARGE', `the task ${quote(task_id)} has been reported ${earlier.length} times: give each task its own id`)
}

/** Adds the terms that the call broke, and how it ended. */
export function addFindings({ state, by, at }: Transaction, report: ObservationBody): void {
  const violations = violationsOf(state, report, by, at)
  if (violations) report.violations = violations
  const outcome = marksReports(state) ? outcomeOf(report) : undefined
  if (outcome) report.outcome = outcome
}
