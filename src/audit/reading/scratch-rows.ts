// Reading entries back from the audit's scratch index.

import type { Entry, EntryOf } from '../../protocol/stored/entries.ts'
import { timeAsRead } from '../../state/log-time.ts'
import type { Logged, LoggedReport } from '../../state/observations/logged.ts'
import type { ClockCorrections } from '../../state/rows.ts'
import type { Scratch, ScratchRow } from '../ports.ts'

export const parseRow = <E extends Entry = EntryOf<'observation'>>({ index, leaf }: ScratchRow): Logged<E> => ({
  index,
  entry: JSON.parse(leaf),
})

/** The reports before entry `before` that were logged from the time `since` on, newest first. */
export function* reportsSince(
  scratch: Scratch,
  [member, id]: ['by' | 'delegate_id', string],
  { before, since, corrections }: { before: number; since: number; corrections: ClockCorrections },
): Generator<LoggedReport> {
  for (const row of scratch.newestFirst(member, id, before)) {
    const report = parseRow(row)
    if (timeAsRead(corrections, report.entry.at, row.index) < since) return
    yield report
  }
}
