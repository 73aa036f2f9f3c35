// Reports and decisions as they are found in the log. A report is an entry of the kind `observation`.
import type { Entry, EntryBody, EntryOf } from '../../protocol/stored/entries.ts'

/** An entry and its log index. */
export interface Logged<E extends Entry = Entry> {
  index: number
  entry: E
}

export type LoggedReport = Logged<EntryOf<'observation'>>
export type LoggedDecision = Logged<EntryOf<'decision'>>
export type LoggedScore = Logged<EntryOf<'score'>>
/** A report before the log adds its author, time and salt. */
export type ObservationBody = EntryBody<'observation'>

export const isReport = <L extends Logged>(logged: L): logged is L & LoggedReport => logged.entry.kind === 'observation'
export const isDecision = <L extends Logged>(logged: L): logged is L & LoggedDecision =>
  logged.entry.kind === 'decision'

export const isScore = <L extends Logged>(logged: L): logged is L & LoggedScore => logged.entry.kind === 'score'

/** The id of the task that an entry decides or reports on, if any. */
export const taskIdOf = ({ entry }: Logged): string | undefined =>
  entry.kind === 'decision' ? entry.query.task_id : entry.kind === 'observation' ? entry.task_id : undefined

/** The index of the task's first report, which all its corrections share. */
export const firstIndexOf = ({ index, entry }: LoggedReport): number => entry.corrects?.first_index ?? index
