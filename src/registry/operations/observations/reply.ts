// The answer to a batch of observations: what became of them, and what their reporter should know.

import type { ObservationCounts } from '../../../protocol/routes/evidence.ts'
import type { Reply } from '../../../protocol/routes/index.ts'
import { observationNotes } from '../../../protocol/text/notes.ts'
import type { LoggedReport, ObservationBody } from '../../../state/observations/logged.ts'

export class ReplyBuilder {
  readonly #totals = { accepted: 0, duplicates: 0, replaced: 0, self_claimed: 0, log_index: 0 }
  readonly #counts: ObservationCounts = {
    broke_contract: 0,
    violations: [],
    assumed_late: 0,
    ungraded: 0,
    fallbacks: 0,
    undeclared: 0,
  }

  addDuplicate({ index }: LoggedReport): void {
    this.#totals.duplicates++
    this.#totals.log_index = index
  }

  addAccepted(report: ObservationBody, index: number, isSelfClaimed: boolean, isUndeclared: boolean): void {
    const [totals, counts] = [this.#totals, this.#counts]
    totals.accepted++
    totals.log_index = index
    if (report.replaces) totals.replaced++
    if (isSelfClaimed) totals.self_claimed++
    if (report.outcome === 'ungraded') counts.ungraded++
    if (report.fallback) counts.fallbacks++
    if (isUndeclared) counts.undeclared++
    if (!report.violations) return
    counts.broke_contract++
    counts.violations = [...new Set([...counts.violations, ...report.violations])]
    if (report.observed_at === undefined && report.violations.includes('deadline_exceeded')) counts.assumed_late++
  }

  build(): Reply<'observe'> {
    return { ...this.#totals, counts: this.#counts, notes: observationNotes(this.#counts, this.#totals.self_claimed) }
  }
}
