// Takes out of a ranking what `access.ts` keeps from its reader. The figures stay, so every score can still be explained.
import { quote } from '../protocol/errors.ts'
import type { Placing } from '../protocol/rankings.ts'
import { UNDISCLOSED, withoutUserinfo } from '../protocol/values.ts'
import { ownerOf, type Party, requireDelegate, requireParty } from '../state/parties.ts'
import type { State } from '../state/state.ts'
import { mayKnowReporter, maySeeDelegate, oversees, VISITOR } from './access.ts'

type Row = Pick<Placing, 'delegate_id' | 'endpoint'>

/** Release 0.1.0 took endpoints with a password in them, and entries never change. */
export function disclosedEndpoint<T extends { endpoint?: string | null }>(caller: Party, holder: T): T {
  return caller === VISITOR && holder.endpoint ? { ...holder, endpoint: withoutUserinfo(holder.endpoint) } : holder
}

/** A party may ask again what it could have asked at the time. The public sees only what is public now. */
export function disclosedRows<T extends Row>(state: State, caller: Party, rows: T[]): T[] {
  if (caller !== VISITOR) return rows
  return rows
    .filter(({ delegate_id }) => maySeeDelegate(state, caller, requireDelegate(state, delegate_id)))
    .map((row) => disclosedEndpoint(caller, row))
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
