// How many rows each party has added to the state, for its quotas. Rows are never removed, so these only grow.
import type { State } from '../state.ts'

export type Holding = 'skills' | 'records' | 'attestations' | 'scores'

export const heldBy = (state: State, partyId: string, what: Holding): number =>
  state.table<number>(`held ${what}`).get(partyId) ?? 0

export function addHolding(state: State, partyId: string, what: Holding, count = 1): void {
  state.table<number>(`held ${what}`).set(partyId, heldBy(state, partyId, what) + count)
}
