// Takes out of a ranking what `access.ts` keeps from its reader. The figures stay, so every score can still be explained.
import { quote } from '../../protocol/errors.ts'
import type { Placing } from '../../protocol/rankings.ts'
import type { Decision } from '../../protocol/routes/routing.ts'
import { UNDISCLOSED, withoutUserinfo } from '../../protocol/values.ts'
import { ownerOf, requireDelegate, requireParty } from '../../state/parties/parties.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { isOutsider, mayKnowReporter, maySeeDelegate, oversees } from './access.ts'

/** Hides any password from visitors and readers. Release 0.1.0 logged endpoints that had one, and entries never change. */
export function disclosedEndpoint<T extends { endpoint?: string | null }>(caller: Party, holder: T): T {
  return isOutsider(caller) && holder.endpoint ? { ...holder, endpoint: withoutUserinfo(holder.endpoint) } : holder
}

export const disclosedRows = <T extends Pick<Placing, 'endpoint'>>(caller: Party, rows: T[]): T[] =>
  isOutsider(caller) ? rows.map((row) => disclosedEndpoint(caller, row)) : rows

/** A decision's targets come from their present cards, so one that the caller may no longer see has no details. */
export function disclosedTargets<T extends Pick<Decision, 'endpoint' | 'targets'>>(
  state: State,
  caller: Party,
  decision: T,
): T {
  const isVisible = ({ delegate_id }: { delegate_id: string }): boolean =>
    maySeeDelegate(state, caller, requireDelegate(state, delegate_id))
  if (decision.targets.every(isVisible)) return decision
  const targets = decision.targets.map((target) =>
    isVisible(target) ? target : { delegate_id: target.delegate_id, endpoint: null },
  )
  return Object.assign(decision, { targets, endpoint: targets[0]?.endpoint ?? null })
}

export function disclosedLineage(state: State, caller: Party, lineage: Placing['lineage']): Placing['lineage'] {
  const named = <T extends { source: string }>(item: T): T =>
    mayKnowReporter(caller, requireParty(state, item.source)) ? item : { ...item, source: UNDISCLOSED }
  const { observations, alarms } = lineage
  return { ...lineage, observations: observations.map(named), ...(alarms && { alarms: alarms.map(named) }) }
}

const OWNERS_WORK = /the work of ("(?:[^"\\]|\\.)*(?:"|…))/g

/** Both rules name routers' owners in their notes, and rule 1 is sealed, so the names come out of the text. */
export function disclosedNotes(state: State, caller: Party, notes: string[]): string[] {
  if (notes.length === 0 || oversees(caller)) return notes
  const own = quote(ownerOf(state, caller))
  return notes.map((note) => note.replace(OWNERS_WORK, (text, name) => (name === own ? text : "another owner's work")))
}
