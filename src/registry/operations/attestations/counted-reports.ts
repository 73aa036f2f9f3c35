import type { EntryOf } from '../../../protocol/stored/entries.ts'
import { countingTest } from '../../../state/observations/corrections.ts'
import type { State } from '../../../state/state.ts'
import { type Logged, search } from '../../archive/entries.ts'
import type { Store } from '../../ports.ts'
import { topicKey } from '../../search/index-keys.ts'

/** The observations by or about `party` from index `from` on that still count: neither replaced nor void. Newest first. */
export async function* countedReports(
  store: Store,
  state: State,
  party: string,
  from: number,
  to: number,
): AsyncGenerator<Logged<EntryOf<'observation'>>> {
  const counts = countingTest(state)
  for await (const found of search(store, [topicKey('observation', party)], { from, to, newestFirst: true })) {
    for (const { index, entry } of found) {
      if (entry.kind !== 'observation' || (entry.by !== party && entry.delegate_id !== party)) continue
      if (counts(index, entry)) yield { index, entry }
    }
  }
}
