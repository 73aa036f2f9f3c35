// What a report counts as.
import { blameFor } from '../contracts/blame.ts'
import type { EntryOf, Result } from '../protocol/entries.ts'

/** What an observation counts as. Any error but a retryable one, and any violation by the delegate, is a score of 0. */
export function resultOf(entry: EntryOf<'observation'>, index: number): Result {
  const { error, corrects, latency_ms, cost_usd } = entry
  const reportedAt = corrects?.at ?? entry.at
  const result: Result = {
    first_index: corrects?.first_index ?? index,
    log_index: index,
    at: Math.min(reportedAt, entry.observed_at ?? reportedAt),
    score: error ? (error.retryable ? undefined : 0) : entry.score,
    latency_ms,
    cost_usd,
  }
  if (!entry.violations && !entry.reported_violations) return result
  const { against, excused } = blameFor([...(entry.violations ?? []), ...(entry.reported_violations ?? [])])
  if (excused) return { first_index: result.first_index, log_index: index, at: result.at, excused }
  if (against.length > 0) result.score = 0
  return result
}
