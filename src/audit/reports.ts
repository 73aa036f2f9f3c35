// The observations behind corrections, retractions and summaries. The fold takes those at their word; an audit does not.
import { LIMITS } from '../protocol/limits.ts'
import { resultOf } from '../state/fold.ts'
import { isVoid, type Party, requireParty } from '../state/parties.ts'
import { isSameTask, repeats } from '../state/reports.ts'
import type { State } from '../state/state.ts'
import { BadEntry, earliest, inconsistent, requireMembers } from './fault.ts'
import type { Report } from './logged.ts'
import type { Scratch } from './ports.ts'

/** The reports before entry `before`, logged from `since` on, that were neither corrected nor void. Newest first. */
export function* reportsThatCount(
  scratch: Scratch,
  state: State,
  [member, id]: ['by' | 'delegate_id', string],
  { before, since }: { before: number; since: number },
): Generator<Report> {
  const corrected = new Set<number | undefined>()
  for (const { index, leaf } of scratch.newestFirst(member, id, before)) {
    const entry: Report['entry'] = JSON.parse(leaf)
    if (entry.at < since) return
    corrected.add(entry.replaces?.log_index)
    if (corrected.delete(index) || isVoid(requireParty(state, entry.by), entry.at, index)) continue
    yield { index, entry }
  }
}

function checkReport(state: State, { index, entry }: Report, earlier: Report[]): void {
  const latest = earlier.at(-1)
  if (!latest) {
    if (entry.corrects || entry.replaces) inconsistent('it corrects a task that its reporter had not reported')
    return
  }
  if (!entry.corrects || earlier.some((other) => repeats(entry, other.entry))) {
    inconsistent(`it counts a task again that entry ${latest.index} had reported`)
  }
  if (earlier.length >= LIMITS.reportsPerTask) inconsistent(`its task has over ${LIMITS.reportsPerTask} reports`)
  const reporter = requireParty(state, entry.by)
  const asItWas: Party = { ...reporter, voidings: reporter.voidings?.filter(({ log_index }) => log_index < index) }
  const { model_version, weights_fingerprint, corrects, at } = latest.entry
  const expected = {
    model_version,
    weights_fingerprint,
    corrects: corrects ?? { first_index: latest.index, at },
    replaces: isVoid(asItWas, at, latest.index) ? undefined : resultOf(latest.entry, latest.index),
  }
  requireMembers(entry, expected, `entry ${latest.index}, which it corrects, requires`)
}

/**
 * The first report that counts a task twice, or misstates what it corrects.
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
  return first
}
