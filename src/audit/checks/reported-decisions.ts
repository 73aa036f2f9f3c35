// A report must fit the decisions behind it: the one that it names, and those that make it a fallback.

import { canonicalJson } from '../../protocol/parse.ts'
import { decisionIndex, type Entry, type EntryOf } from '../../protocol/stored/entries.ts'
import { isSameTask, requireDecided } from '../../state/observations/corrections.ts'
import { hintsAtFallback, historyOf, isFallback } from '../../state/observations/fallbacks.ts'
import type { Logged, LoggedDecision, ObservationBody } from '../../state/observations/logged.ts'
import { marksReports } from '../../state/observations/results.ts'
import { stepOf } from '../../state/observations/steps.ts'
import { ofVersion } from '../../state/observations/versions.ts'
import type { State } from '../../state/state.ts'
import { BadEntry } from '../fault.ts'
import type { Scratch } from '../ports.ts'
import { parseRow } from '../reading/scratch-rows.ts'

function decisionNamed(scratch: Scratch, { decision_id }: ObservationBody): LoggedDecision | undefined {
  const index = decision_id === undefined ? undefined : decisionIndex(decision_id)
  return index === undefined ? undefined : scratch.decisionAt(index)
}

export function checkAndKeepReport(scratch: Scratch, state: State, entry: EntryOf<'observation'>, leaf: string): void {
  const named = decisionNamed(scratch, entry)?.entry
  if (entry.decision_id !== undefined) requireDecided(entry, entry.by, named)
  scratch.add(state.size, entry, leaf)
  const mayBeStep = entry.step || entry.replaces?.step || named?.query.strategy === 'cascade'
  if (entry.fallback || mayBeStep || hintsAtFallback(entry, named)) scratch.suspect(entry)
}

/** The first report whose fallback mark or step is false or missing. Checking at the end spares other reports the cost. */
export function firstMismarked(scratch: Scratch, state: State): BadEntry | undefined {
  if (state.size === 0 || !marksReports(state)) return undefined
  const { rule_index } = state.settings
  for (const row of scratch.suspects(rule_index)) {
    const { index, entry } = parseRow(row)
    const named = decisionNamed(scratch, entry)
    const entriesOf = (task: string): Logged[] => scratch.trail(entry.by, task, index).map(parseRow<Entry>)
    const history = historyOf(entry, entry.by, named, entriesOf)
    const ofTask = history.filter((other) => isSameTask(other, entry.by, entry))
    const earlier = ofVersion(ofTask, entry.model_version)
    const precedents = { rule_index, earlier, named, history }
    if (isFallback(entry, precedents) === !!entry.fallback) {
      if (canonicalJson(stepOf(entry, precedents) ?? null) === canonicalJson(entry.step ?? null)) continue
      return new BadEntry(index, 'its step in a cascade is not the one that the log before it shows', 'observation')
    }
    const fault = entry.fallback
      ? 'it is marked as a fallback, which keeps it out of the score, but the log before it shows none'
      : 'the log before it shows that it is of a fallback, but it is not marked as one'
    return new BadEntry(index, fault, 'observation')
  }
  return undefined
}
