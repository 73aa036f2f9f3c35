// The fold: each entry changes the shared state, and the current rule's projection of the log.
import type { Entry } from '../protocol/stored/entries.ts'
import { applyEntry } from '../state/fold.ts'
import { clockCorrections, entryAsRead } from '../state/log-time.ts'
import type { State } from '../state/state.ts'
import { trackHealth } from './alerts/health.ts'
import { project } from './rule2/evidence/projection.ts'

/** Applies the entry whose index is `state.size`. A clock correction also needs `adoptRereading`. */
export function fold(state: State, logged: Entry): void {
  const entry = entryAsRead(clockCorrections(state), logged, state.size)
  project(state, entry)
  if (state.keepsAlerts) trackHealth(state, entry)
  applyEntry(state, entry)
}
