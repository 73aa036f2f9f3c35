// The result that a report adds to a delegate's record.

import { blameFor } from '../../contracts/rules/blame.ts'
import type { ViolationCode } from '../../protocol/contracts.ts'
import type { EntryOf, Outcome, Result } from '../../protocol/stored/entries.ts'
import { isOutage } from '../../protocol/stored/outages.ts'
import type { State } from '../state.ts'
import type { ObservationBody } from './logged.ts'

/** Whether a report that is logged now carries its `outcome` and its `fallback` mark. */
export const marksReports = (state: State): boolean => state.settings.policy.rule >= 2

/** The violations that the registry found, and then those that the reporter stated. */
export const violationCodes = ({ violations = [], reported_violations = [] }: ObservationBody): ViolationCode[] => [
  ...new Set([...violations, ...reported_violations]),
]

const blameIn = (report: ObservationBody): ReturnType<typeof blameFor> | undefined =>
  report.violations || report.reported_violations ? blameFor(violationCodes(report)) : undefined

/** A task that was simply graded, or is excused, has no outcome. */
export function outcomeOf(report: ObservationBody): Outcome | undefined {
  const blame = blameIn(report)
  if (blame?.excused) return undefined
  if (blame?.against.length) return 'failed'
  if (report.error) return isOutage(report.error) ? 'unavailable' : 'failed'
  return report.score === undefined ? 'ungraded' : undefined
}

function scoreOf({ outcome, error, score }: ObservationBody): number | undefined {
  if (outcome) return outcome === 'failed' ? 0 : undefined
  // Rule 1 logged no outcome, and took any retryable error for an outage.
  return error ? (error.retryable ? undefined : 0) : score
}

/** A failure, and any violation by the delegate, counts as a score of 0. */
export function resultOf(entry: EntryOf<'observation'>, index: number): Result {
  const { corrects, latency_ms, cost_usd } = entry
  const reportedAt = corrects?.at ?? entry.at
  const result: Result = {
    first_index: corrects?.first_index ?? index,
    log_index: index,
    at: Math.min(reportedAt, entry.observed_at ?? reportedAt),
    score: scoreOf(entry),
    latency_ms,
    cost_usd,
  }
  const blame = blameIn(entry)
  if (blame?.excused) return { first_index: result.first_index, log_index: index, at: result.at, excused: true }
  if (blame?.against.length) result.score = 0
  if (entry.outcome) result.outcome = entry.outcome
  if (entry.fallback) result.fallback = true
  if (entry.step) result.step = entry.step
  return result
}
