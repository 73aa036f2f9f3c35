import type { EntryKind, EntryOf } from '../protocol/entries.ts'

/** An entry of one kind, and its place in the log. */
export interface LoggedAs<K extends EntryKind> {
  index: number
  entry: EntryOf<K>
}

export type Report = LoggedAs<'observation'>
