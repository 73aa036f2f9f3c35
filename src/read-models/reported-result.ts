// What the ranking does with a report.

import type { ReportExclusion, ReportedResult } from '../protocol/routes/lineage.ts'
import { WINDOW } from '../ranking/rule2/constants.ts'
import { countOf, placeOf } from '../ranking/rule2/evidence/packed-results.ts'
import { isOutside, recordsOf } from '../ranking/rule2/evidence/projection.ts'
import type { LoggedReport } from '../state/observations/logged.ts'
import { resultOf } from '../state/observations/results.ts'
import { currentModel, modelKey } from '../state/parties/models.ts'
import { isVoid, requireDelegate, requireParty, sharesOwner } from '../state/parties/parties.ts'
import type { State } from '../state/state.ts'

/** Why a report that has not been corrected is left out of its delegate's trust score, if it is. */
function exclusionOf(state: State, { index, entry }: LoggedReport): ReportExclusion | null {
  const [reporter, delegate] = [requireParty(state, entry.by), requireDelegate(state, entry.delegate_id)]
  const model = modelKey(entry)
  if (isVoid(reporter, entry.at, index)) return 'void'
  if (reporter.status !== 'active') return 'reporter_inactive'
  if (reporter.id === delegate.id) return 'self_reported'
  if (isOutside(state, entry.skill, index)) return 'outside_domain'
  if (resultOf(entry, index).excused) return 'excused'
  if (entry.fallback) return 'fallback'
  if (!currentModel(delegate).keys.includes(model)) return 'other_model'
  const records = recordsOf(state, entry.skill).get(delegate.id)
  const { results = '' } = records?.find((record) => record.reporter === reporter.id && record.model === model) ?? {}
  if (countOf(results) >= WINDOW && placeOf(results, index) < 0) return 'displaced'
  return sharesOwner(state, reporter, delegate) ? 'same_owner' : null
}

export function reportedResult(state: State, report: LoggedReport): ReportedResult {
  const { index, entry } = report
  return {
    score: resultOf(entry, index).score ?? null,
    late_scores: entry.late_scores ?? [],
    outcome: entry.outcome ?? null,
    fallback: entry.fallback ?? false,
    error: entry.error?.code ?? null,
    not_counted: exclusionOf(state, report),
  }
}
