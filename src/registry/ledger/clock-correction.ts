// Folding a clock correction. Any table may hold a time, so the entries that it covers are folded again.
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { fold } from '../../ranking/fold.ts'
import { adoptRereading, clockCorrections, correctionOver, entryAsRead } from '../../state/log-time.ts'
import { isAboutOtherSkill, isReadForSkill, type State } from '../../state/state.ts'
import { leavesOf, parseLeaf } from '../archive/entries.ts'
import type { Store } from '../ports.ts'
import { loadSnapshot } from '../snapshots/load.ts'

/**
 * `before` is the state just before `entry`, and must stand still meanwhile; with `skill`, it is read for that skill
 * alone. Returns the step that follows the entry's fold, on `before` or on a draft of it. That step does not wait, so no
 * answer sees half a correction.
 */
export async function reread(
  store: Store,
  before: State,
  entry: EntryOf<'clock_correction'>,
  skill?: string,
): Promise<(target: State) => void> {
  const correction = { first_index: entry.first_index, log_index: before.size, at: entry.at }
  const corrections = [...clockCorrections(before), correction]
  // The replay may build tables that `before` lacks, such as rule 1's. Those are not wanted.
  const isWanted = (table: string): boolean =>
    before.tables.has(table) && (skill === undefined || isReadForSkill(table, skill))

  let state = await loadSnapshot(store, correction.first_index, { later: before, isWanted })
  // A snapshot from before an earlier correction may hold the wrong dates that it corrected.
  for (let over = correctionOver(corrections, state.size); over; over = correctionOver(corrections, state.size)) {
    state = await loadSnapshot(store, over.first_index, { later: before, isWanted })
  }
  state.keepsAlerts = before.keepsAlerts
  for await (const leaves of leavesOf(store, state.size, before.size)) {
    for (const leaf of leaves) {
      const earlier = parseLeaf(leaf)
      if (isAboutOtherSkill(earlier, skill)) state.size++
      else fold(state, entryAsRead(corrections, earlier, state.size))
    }
  }
  fold(state, entry)
  for (const table of state.tables.keys()) if (!isWanted(table)) state.tables.delete(table)
  return (target) => adoptRereading(target, before, state, correction)
}
