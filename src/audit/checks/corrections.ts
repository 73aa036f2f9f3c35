// The fold believes what a correction says of the report that it replaces. An audit compares the two.

import { LIMITS } from '../../protocol/limits.ts'
import { correctionOf, droppedBy, isSameTask, repeats, withoutVoid } from '../../state/observations/corrections.ts'
import type { LoggedReport } from '../../state/observations/logged.ts'
import { ofVersion } from '../../state/observations/versions.ts'
import { partyAt, requireParty } from '../../state/parties/parties.ts'
import type { State } from '../../state/state.ts'
import { BadEntry, earliest, inconsistent, requireMembers } from '../fault.ts'
import type { Scratch } from '../ports.ts'
import { parseRow } from '../reading/scratch-rows.ts'

function checkReport(state: State, { index, entry }: LoggedReport, ofTask: LoggedReport[]): void {
  const own = ofVersion(ofTask, entry.model_version)
  const earlier = entry.corrects && own.length === 0 ? ofTask : own
  const latest = earlier.at(-1)
  if (!latest) {
    if (entry.corrects || entry.replaces) inconsistent('it corrects a task that its reporter had not reported')
    return
  }
  const unvoided = withoutVoid(partyAt(requireParty(state, entry.by), index), earlier)
  const counting = unvoided.at(-1)
  // Under rule 1, a reporter could not go back to what it had corrected.
  const { policy, rule_index } = state.settings
  const unrepeatable = policy.rule === 1 || index < rule_index ? unvoided : unvoided.slice(-1)
  if (!entry.corrects || unrepeatable.some((other) => repeats(entry, other.entry))) {
    inconsistent(`it counts a task again that entry ${latest.index} had reported`)
  }
  if (ofTask.length >= LIMITS.reportsPerTask) inconsistent(`its task has over ${LIMITS.reportsPerTask} reports`)
  requireMembers(entry, correctionOf(latest, counting), `entry ${latest.index}, which it corrects, requires`)
  const dropped = counting && droppedBy(entry, counting.entry)
  if (dropped) inconsistent(`it drops the ${dropped} of entry ${counting.index}, which it corrects`)
}

/**
 * The first report that counts a task twice, or misstates what it corrects. This is done at the end of the audit, since
 * one sort is several times quicker than looking up each task as it comes.
 */
export function firstBadCorrection(scratch: Scratch, state: State): BadEntry | undefined {
  let first: BadEntry | undefined
  let earlier: LoggedReport[] = []
  for (const row of scratch.repeatedTasks()) {
    if (first && first.log_index < row.index) continue
    const report = parseRow(row)
    if (earlier[0] && !isSameTask(earlier[0], report.entry.by, report.entry)) earlier = []
    try {
      checkReport(state, report, earlier)
    } catch (error) {
      first = earliest(first, new BadEntry(row.index, error, 'observation'))
    }
    earlier.push(report)
  }
  return first
}
