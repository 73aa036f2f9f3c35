// Entries with their places in the log, and what is read off a report wherever one is shown.
import type { ViolationCode } from '../protocol/contracts.ts'
import type { EntryKind, EntryOf } from '../protocol/stored/entries.ts'
import { countingTest } from '../state/observations/corrections.ts'
import type { State } from '../state/state.ts'

/** An entry of one kind, and its place in the log. */
export interface LoggedAs<K extends EntryKind> {
  index: number
  entry: EntryOf<K>
}

export type Report = LoggedAs<'observation'>

/** The index of its task's first report, which all its corrections share. */
export const firstIndexOf = ({ index, entry }: Report): number => entry.corrects?.first_index ?? index

/** Those that the registry found, and then those that the reporter stated. */
export const violationCodes = ({ violations = [], reported_violations = [] }: Report['entry']): ViolationCode[] => [
  ...new Set([...violations, ...reported_violations]),
]

/** Of `reports`, which are oldest first, those that are neither corrected nor void. Newest first. */
export function countingAmong(state: State, reports: Report[]): Report[] {
  const counts = countingTest(state)
  return reports.toReversed().filter(({ index, entry }) => counts(index, entry))
}
