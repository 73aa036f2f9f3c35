// A report must fit the decisions behind it: the one that it names, and those that make it a fallback.
import { decisionIndex, type EntryOf } from '../../protocol/stored/entries.ts'
import type { Decided } from '../../read-models/decisions.ts'
import type { Report } from '../../read-models/logged.ts'
import { isSameTask, requireDecided } from '../../state/observations/corrections.ts'
import { hintsAtFallback, isFallback, tasksOf } from '../../state/observations/fallbacks.ts'
import { marksReports } from '../../state/observations/results.ts'
import type { State } from '../../state/state.ts'
import { BadEntry } from '../fault.ts'
import type { Scratch } from '../ports.ts'

function decisionNamed(scratch: Scratch, { decision_id }: Report['entry']): Decided | undefined {
  const index = decision_id === undefined ? undefined : decisionIndex(decision_id)
  return index === undefined ? undefined : scratch.decisionAt(index)
}

/** `state` is the state just before the entry. */
export function keepDecision(scratch: Scratch, state: State, entry: EntryOf<'decision'>): void {
  scratch.addDecision(state.size, entry)
}

export function checkAndKeepReport(scratch: Scratch, state: State, entry: EntryOf<'observation'>, leaf: string): void {
  const named = decisionNamed(scratch, entry)?.entry
  if (entry.decision_id !== undefined) requireDecided(entry, entry.by, named)
  scratch.add(state.size, entry, leaf)
  if (entry.fallback || hintsAtFallback(entry, named)) scratch.suspect(entry)
}

/** The first report whose fallback mark is false or missing. Done at the end, so that other reports pay nothing for it. */
export function firstMismarked(scratch: Scratch, state: State): BadEntry | undefined {
  if (state.size === 0 || !marksReports(state)) return undefined
  const { rule_index } = state.settings
  for (const { index, leaf } of scratch.suspects(rule_index)) {
    const entry: Report['entry'] = JSON.parse(leaf)
    const named = decisionNamed(scratch, entry)
    const trail = tasksOf(entry, named?.entry)
      .flatMap((task) => scratch.trail(entry.by, task, index))
      .map((row): Report | Decided => ({ index: row.index, entry: JSON.parse(row.leaf) }))
      .filter((other) => other.entry.by === entry.by)
      .sort((a, b) => a.index - b.index)
    const earlier = trail.filter(
      (other): other is Report => other.entry.kind === 'observation' && isSameTask(other.entry, entry),
    )
    if (isFallback(entry, { rule_index, earlier, named, trail }) === !!entry.fallback) continue
    const fault = entry.fallback
      ? 'it is marked as a fallback, which keeps it out of the score, but the log before it shows none'
      : 'the log before it shows that it is of a fallback, but it is not marked as one'
    return new BadEntry(index, fault, 'observation')
  }
  return undefined
}
