// The sums behind an attestation that is computed from observations. The registry and an audit both use them.

import type { Result } from '../protocol/stored/entries.ts'
import type { SummaryRequest } from '../ranking/rule.ts'
import { isOutside } from '../ranking/rule2/evidence/projection.ts'
import { timeAsRead } from '../state/log-time.ts'
import { countingTest } from '../state/observations/corrections.ts'
import type { LoggedReport } from '../state/observations/logged.ts'
import { marksReports, resultOf } from '../state/observations/results.ts'
import { latestOf, modelKey } from '../state/parties/models.ts'
import type { ClockCorrections, Delegate } from '../state/rows.ts'
import type { State } from '../state/state.ts'

export interface SummaryScope {
  delegate: Delegate
  skill: string
  model_version: string
  /** Results that arrived before this are left out. */
  since?: number
  corrections: ClockCorrections
}

/** `count` and `sum` cover the calls that were graded or that failed. */
type ReporterSums = SummaryRequest['sources'][number] & { failed: number; ungraded: number }

/**
 * The score is the share of calls completed times their mean grade. Every failure is scored but only some completed calls
 * are, so failures are scaled down by the share that was graded.
 */
function withFailuresInProportion({
  reporter,
  count,
  sum,
  failed,
  ungraded,
}: ReporterSums): SummaryRequest['sources'][number] {
  if (ungraded === 0) return { reporter, count, sum }
  const graded = count - failed
  const tasks = (graded * (count + ungraded)) / (graded + ungraded)
  return { reporter, count: Math.round(tasks), sum: tasks && (sum * Math.round(tasks)) / tasks }
}

export class ObservationSums {
  readonly #state: State
  readonly #scope: SummaryScope
  readonly #modelKeys: readonly string[]
  readonly #counts: ReturnType<typeof countingTest>
  readonly #byReporter = new Map<string, ReporterSums>()

  constructor(state: State, scope: SummaryScope) {
    const { delegate, model_version } = scope
    this.#state = state
    this.#scope = scope
    this.#counts = countingTest(state)
    this.#modelKeys = latestOf(delegate.models, model_version)?.keys ?? [model_version]
  }

  get sources(): SummaryRequest['sources'] {
    return [...this.#byReporter.values()].map(withFailuresInProportion)
  }

  /**
   * Takes every report about the delegate, newest first. In another order a sum could round differently.
   * Returns the report's result, if it counts.
   */
  add({ index, entry }: LoggedReport): Result | undefined {
    const { delegate, skill, since = -Infinity, corrections } = this.#scope
    if (entry.delegate_id !== delegate.id || !this.#counts(index, entry)) return
    if (entry.skill !== skill || !this.#modelKeys.includes(modelKey(entry))) return
    if (marksReports(this.#state) && isOutside(this.#state, skill, index)) return
    const result = resultOf(entry, index)
    const { score, at, first_index, outcome, fallback } = result
    if ((score === undefined && outcome !== 'ungraded') || fallback) return
    if (timeAsRead(corrections, at, first_index) < since) return
    const source = this.#byReporter.get(entry.by) ?? { reporter: entry.by, count: 0, sum: 0, failed: 0, ungraded: 0 }
    if (score === undefined) source.ungraded++
    else {
      source.count++
      source.sum += score
      if (outcome === 'failed') source.failed++
    }
    this.#byReporter.set(entry.by, source)
    return result
  }
}
