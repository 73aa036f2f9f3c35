// Two versions of a delegate may do the same task. Each has its own reports, and neither corrects the other's.

import { currentModel, latestOf, modelKey } from '../parties/models.ts'
import type { Delegate } from '../rows.ts'
import type { LoggedReport } from './logged.ts'

export const ofVersion = (reports: LoggedReport[], version: string | undefined): LoggedReport[] =>
  reports.filter(({ entry }) => entry.model_version === version)

/** Whether a report that names `version` corrects an earlier one that is logged under another name. */
function isCorrectedUnder(delegate: Delegate, version: string, { index, entry }: LoggedReport): boolean {
  // What was reported before a delegate named a version belongs to the first that it named.
  if (latestOf(delegate.models, version)?.keys.includes(modelKey(entry))) return true
  // A reporter that always names the card's version may send a late score after the card has changed.
  const isBeforeCard = index < (delegate.card?.log_index ?? 0) && !!latestOf(delegate.models, entry.model_version)
  return isBeforeCard && version === currentModel(delegate).version
}

/** Of a task's reports, those that a new one on `version` follows. `isNamed` says whether its reporter gave that version. */
export function reportsBefore(
  reports: LoggedReport[],
  delegate: Delegate,
  version: string,
  isNamed: boolean,
): LoggedReport[] {
  if (reports.length === 0) return reports
  const own = ofVersion(reports, version)
  if (own.length > 0) return own
  const latest = reports.findLast((report) => !isNamed || isCorrectedUnder(delegate, version, report))
  return ofVersion(reports, latest?.entry.model_version)
}
