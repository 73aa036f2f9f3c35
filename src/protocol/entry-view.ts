import type { EntryView } from './routes/log.ts'
import type { Entry } from './stored/entries.ts'
import { toTime } from './values.ts'

const INSTANTS = ['at', 'since', 'until', 'observed_at', 'valid_from', 'valid_until', 'leaked_since']

/** An entry for reading. A client makes the same view from `leaf`, and so knows that what it shows is what was proved. */
export function viewEntry(index: number, entry: Entry, leaf: string): EntryView {
  const { v: _version, salt: _salt, annex: _hash, claim, ...members } = entry as Entry & { claim?: object }
  const view: Record<string, unknown> = { log_index: index, ...members, ...claim, leaf }
  for (const name of INSTANTS) if (typeof view[name] === 'number') view[name] = toTime(view[name])
  return view as EntryView
}
