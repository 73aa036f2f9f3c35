// How many rows of the state each party has brought about. Rows are never removed, so these only grow.
import type { State } from '../state.ts'

export type Holding = 'skills' | 'records' | 'attestations'

// Written out, so that the hot paths build no name.
const TABLES: Record<Holding, string> = {
  skills: 'held skills',
  records: 'held records',
  attestations: 'held attestations',
}

export const heldBy = (state: State, partyId: string, what: Holding): number =>
  state.table<number>(TABLES[what]).get(partyId) ?? 0

export function addHolding(state: State, partyId: string, what: Holding, count = 1): void {
  state.table<number>(TABLES[what]).set(partyId, heldBy(state, partyId, what) + count)
}
