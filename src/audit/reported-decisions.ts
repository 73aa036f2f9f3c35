// A report must fit the decision that it names.
import { decisionIndex, type EntryOf } from '../protocol/entries.ts'
import { requireDecided } from '../state/reports.ts'
import type { State } from '../state/state.ts'
import type { Scratch } from './ports.ts'

/** `state` is the state just before the entry. */
export function keepDecision(scratch: Scratch, state: State, entry: EntryOf<'decision'>): void {
  scratch.addDecision(state.size, { by: entry.by, contract_id: entry.query.contract_id })
}

export function checkAndKeepReport(scratch: Scratch, state: State, entry: EntryOf<'observation'>, leaf: string): void {
  const decided = entry.decision_id === undefined ? undefined : decisionIndex(entry.decision_id)
  if (decided !== undefined) requireDecided(entry, entry.by, scratch.decisionAt(decided))
  scratch.add(state.size, entry, leaf)
}
