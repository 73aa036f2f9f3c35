// Prepares tomorrow's rankings shortly before midnight UTC, when every score changes, so that no router waits for them.
import { DAY_MS, dayOf } from '../protocol/values.ts'
import type { IncrementalRanker } from '../ranking/incremental/ranker.ts'
import { inSlices } from './scheduling/slices.ts'

/** Enough for the largest skill on a busy server. Meanwhile each report is assessed twice, so it is no longer. */
const LEAD_MS = 120_000
const REFRESH_MS = 250

/** Call the result whenever rankings are used. It has no timer, which would keep an idle Worker awake. */
export function nextDayPreparer(ranker: IncrementalRanker, onError: (error: unknown) => void): (time: number) => void {
  let dueAt = 0
  return (time) => {
    const midnight = (dayOf(time) + 1) * DAY_MS
    if (time < midnight - LEAD_MS || time < dueAt) return
    dueAt = Number.POSITIVE_INFINITY
    inSlices(ranker.prepareAhead(midnight))
      .catch(onError)
      .finally(() => {
        dueAt = time + REFRESH_MS
      })
  }
}
