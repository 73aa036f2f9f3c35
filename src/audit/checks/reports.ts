// The observations behind corrections, retractions and summaries. The fold takes those at their word; an audit does not.

import { LIMITS } from '../../protocol/limits.ts'
import type { Result } from '../../protocol/stored/entries.ts'
import type { Report } from '../../read-models/logged.ts'
import { timeAsRead } from '../../state/log-time.ts'
import { countingTest, droppedBy, isSameTask, outlasts, repeats } from '../../state/observations/corrections.ts'
import { resultOf } from '../../state/observations/results.ts'
import { isVoid, requireParty } from '../../state/parties/parties.ts'
import type { ClockCorrections, Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { BadEntry, earliest, inconsistent, requireMembers } from '../fault.ts'
import type { Scratch } from '../ports.ts'
import { firstMismarked } from './reported-decisions.ts'

/** The reports before entry `before`, logged from `since` on, that were neither corrected nor void. Newest first. */
export function* reportsThatCount(
  scratch: Scratch,
  state: State,
  [member, id]: ['by' | 'delegate_id', string],
  { before, since, corrections }: { before: number; since: number; corrections: ClockCorrections },
): Generator<Report> {
  const counts = countingTest(state)
  for (const { index, leaf } of scratch.newestFirst(member, id, before)) {
    const entry: Report['entry'] = JSON.parse(leaf)
    if (timeAsRead(corrections, entry.at, index) < since) return
    if (counts(index, entry)) yield { index, entry }
  }
}

/** The result that counts again when `voided` goes, with all that its reporter logged between `since` and it. */
export function restoredBy(scratch: Scratch, state: State, since: number, voided: Report): Result | undefined {
  const reporter = requireParty(state, voided.entry.by)
  let { index, entry } = voided
  while (entry.replaces) {
    // A false `replaces` is caught in the end. Until then it must not lead in a circle.
    const [row] = scratch.newestFirst('by', reporter.id, Math.min(index, entry.replaces.log_index + 1))
    if (!row) break
    index = row.index
    entry = JSON.parse(row.leaf)
    if (outlasts(state, reporter, since, index, entry)) return resultOf(entry, index)
  }
  return undefined
}

function checkReport(state: State, { index, entry }: Report, earlier: Report[]): void {
  const latest = earlier.at(-1)
  if (!latest) {
    if (entry.corrects || entry.replaces) inconsistent('it corrects a task that its reporter had not reported')
    return
  }
  const reporter = requireParty(state, entry.by)
  const asItWas: Party = { ...reporter, voidings: reporter.voidings?.filter(({ log_index }) => log_index < index) }
  const standing = earlier.filter((other) => !isVoid(asItWas, other.entry.at, other.index))
  const counting = standing.at(-1)
  // Under rule 1, a reporter could not go back to what it had corrected.
  const { policy, rule_index } = state.settings
  const said = policy.rule === 1 || index < rule_index ? standing : standing.slice(-1)
  if (!entry.corrects || said.some((other) => repeats(entry, other.entry))) {
    inconsistent(`it counts a task again that entry ${latest.index} had reported`)
  }
  if (earlier.length >= LIMITS.reportsPerTask) inconsistent(`its task has over ${LIMITS.reportsPerTask} reports`)
  const { model_version, weights_fingerprint, corrects, at } = latest.entry
  const expected = {
    model_version,
    weights_fingerprint,
    corrects: corrects ?? { first_index: latest.index, at },
    replaces: counting && resultOf(counting.entry, counting.index),
  }
  requireMembers(entry, expected, `entry ${latest.index}, which it corrects, requires`)
  const dropped = counting && droppedBy(entry, counting.entry)
  if (dropped) inconsistent(`it drops the ${dropped} of entry ${counting.index}, which it corrects`)
}

/**
 * The first report that counts a task twice, misstates what it corrects, or has the wrong fallback mark.
 * One sort at the end is several times quicker than looking up each task as it comes.
 */
export function firstMiscount(scratch: Scratch, state: State): BadEntry | undefined {
  let first: BadEntry | undefined
  let earlier: Report[] = []
  for (const { index, leaf } of scratch.repeatedTasks()) {
    if (first && first.log_index < index) continue
    const report: Report = { index, entry: JSON.parse(leaf) }
    const [opening] = earlier
    if (opening && !(opening.entry.by === report.entry.by && isSameTask(opening.entry, report.entry))) earlier = []
    try {
      checkReport(state, report, earlier)
    } catch (error) {
      first = earliest(first, new BadEntry(index, error, 'observation'))
    }
    earlier.push(report)
  }
  const mismarked = firstMismarked(scratch, state)
  return mismarked ? earliest(first, mismarked) : first
}
