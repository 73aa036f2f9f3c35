import type { EntryOf } from '../protocol/entries.ts'
import { countingTest } from '../state/reports.ts'
import type { State } from '../state/state.ts'
import { type Logged, search } from './ledger/archive.ts'
import { topicTerm } from './ledger/terms.ts'
import type { Store } from './ports.ts'

/** The observations by or about `party` from index `from` on that still count: neither replaced nor void. Newest first. */
export async function* countedReports(
  store: Store,
  state: State,
  party: string,
  from: number,
  to: number,
): AsyncGenerator<Logged<EntryOf<'observation'>>> {
  const counts = countingTest(state)
  for await (const found of search(store, [topicTerm('observation', party)], { from, to, newestFirst: true })) {
    for (const { index, entry } of found) {
      if (entry.kind !== 'observation' || (entry.by !== party && entry.delegate_id !== party)) continue
      if (counts(index, entry)) yield { index, entry }
    }
  }
}
