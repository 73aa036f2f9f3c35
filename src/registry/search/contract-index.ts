// A router may register a contract for each task, so a server keeps none in memory, and reads each through the index.
import { registered } from '../../state/contracts/contracts.ts'
import type { Contracts } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { readEntries, search } from '../archive/entries.ts'
import type { Posting, Store } from '../ports.ts'
import { currentIndexKeys, topicKey, WHOLE_LOG } from './index-keys.ts'

/** The contracts with these ids that were registered within the first `state.size` entries. */
export async function readContracts(store: Store, state: State, ids: string[]): Promise<Contracts> {
  const contracts: Contracts = new Map()
  if (ids.length === 0) return contracts
  const postings = await store.lookUp([...new Set(ids)].map((id) => currentIndexKeys(state).contract('other', id)))
  const indexes = postings.flatMap(([, index]) => (index < state.size ? index : []))
  for (const { index, entry } of await readEntries(store, indexes)) {
    if (entry.kind === 'contract') contracts.set(entry.id, registered(entry, index))
  }
  return contracts
}

/** The postings that release 0.1.0 did not write for its contracts. A log that was restored since has them already. */
export async function missingPostings(store: Store, state: State): Promise<Posting[]> {
  const postings: Posting[] = []
  for await (const found of search(store, [topicKey('other', WHOLE_LOG)], { from: 0, to: state.size })) {
    const ids = found.flatMap(({ entry }) => (entry.kind === 'contract' ? entry.id : []))
    const indexed = await readContracts(store, state, ids)
    for (const { index, entry } of found) {
      if (entry.kind !== 'contract' || indexed.get(entry.id)) continue
      for (const key of currentIndexKeys(state).registration(entry)) postings.push([key, index])
    }
  }
  return postings
}
