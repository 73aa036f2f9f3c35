import type { Entry } from '../protocol/stored/entries.ts'
import { kindOf } from './kinds/table.ts'
import type { State } from './state.ts'

/** Applies the entry whose index is `state.size`. It trusts the entry, which must have passed `admit`. */
export function applyEntry(state: State, entry: Entry): void {
  kindOf(entry).fold?.(state, entry, state.size)
  state.size++
  state.at = entry.at
}
