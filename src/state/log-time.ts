// Log time, read through the clock corrections. An entry keeps the date that it was given; only the reading changes.

import type { Entry, Result } from '../protocol/stored/entries.ts'
import type { ClockCorrection, ClockCorrections } from './rows.ts'
import type { State } from './state.ts'

const NONE: ClockCorrections = []

/** The corrections among the first `size` entries, oldest first. */
export function clockCorrections(state: State, size = state.size): ClockCorrections {
  const all = (state.size > 0 && state.settings.clock_corrections) || NONE
  return size < state.size ? all.filter(({ log_index }) => log_index < size) : all
}

/** How the date `at` of entry `index` is read. Read this way, log time never decreases. */
export function timeAsRead(corrections: ClockCorrections, at: number, index: number): number {
  for (const correction of corrections) if (index < correction.log_index) at = Math.min(at, correction.at)
  return at
}

/** The correction, if any, that later changed how some of the first `size` entries' dates are read. */
export const correctionOver = (corrections: ClockCorrections, size: number): ClockCorrection | undefined =>
  corrections.findLast(({ first_index, log_index }) => first_index < size && size <= log_index)

/** The entry with its own date, and those that it repeats from others, as they are read. */
export function entryAsRead(corrections: ClockCorrections, entry: Entry, index: number): Entry {
  if (corrections.length === 0 || entry.kind === 'clock_correction') return entry
  const dated = <T extends Pick<Result, 'first_index' | 'at'>>(report: T): T => ({
    ...report,
    at: timeAsRead(corrections, report.at, report.first_index),
  })
  const at = timeAsRead(corrections, entry.at, index)
  switch (entry.kind) {
    case 'observation': {
      const { corrects, replaces } = entry
      if (at === entry.at && !corrects) return entry
      return { ...entry, at, corrects: corrects && dated(corrects), replaces: replaces && dated(replaces) }
    }
    case 'retraction': {
      const results = entry.results.map((one) => ({ ...dated(one), restores: one.restores && dated(one.restores) }))
      return { ...entry, at, results }
    }
    case 'compromise':
      // `since` moves back too, or what it voided would count again. A voiding's period stays as it is: see `isVoid`.
      return { ...entry, at, since: entry.mirrored_from ? entry.since : Math.min(entry.since, at) }
    case 'succession':
      return { ...entry, at, leaked_since: entry.leaked_since && Math.min(entry.leaked_since, at) }
    default:
      return at === entry.at ? entry : { ...entry, at }
  }
}

/**
 * Gives `target`, which is `before` or a draft of it, the rows that differ in `reread`: the same entries, folded again
 * as the correction reads them. They count as changed by the correction, so earlier snapshots stay true to their size.
 */
export function adoptRereading(target: State, before: State, reread: State, correction: ClockCorrection): void {
  const { first_index, log_index } = correction
  for (const [name, table] of reread.tables) {
    const old = before.tables.get(name)
    for (const [place, key] of table.keys.entries()) {
      const changedAt = Math.max(table.changedAt[place] as number, old?.changedAt[place] ?? log_index)
      if (changedAt >= first_index) target.table(name).set(key, table.at(place), log_index)
    }
  }
}
