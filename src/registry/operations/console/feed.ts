// Searching the whole log by any part of an id.
import { viewEntry } from '../../../protocol/entry-view.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Call } from '../../call.ts'
import { partitionOf, topicKey, WHOLE_LOG } from '../../search/index-keys.ts'

/** Random text, in which any short search would be found. */
const OPAQUE = new Set(['salt', 'annex', 'jws', 'seed', 'jwk', 'key_id', 'digest', 'log_key'])

function mentions(value: unknown, text: string): boolean {
  if (typeof value === 'string') return value.toLowerCase().includes(text)
  if (typeof value !== 'object' || value === null) return false
  return Object.entries(value).some(([name, member]) => !OPAQUE.has(name) && mentions(member, text))
}

export async function searchLog({ registry }: Call, query: Input<'searchLog'>): Promise<Reply<'searchLog'>> {
  const { kind } = query
  const text = query.search?.toLowerCase()
  const { page, next_cursor } = await pageOfEntries(
    registry.store,
    kind && kind !== 'observation' ? [topicKey(partitionOf(kind), WHOLE_LOG)] : undefined,
    { from: 0, to: registry.state.size, newestFirst: true },
    query,
    (entry) => (!kind || entry.kind === kind) && (!text || mentions(entry, text)),
  )
  return { entries: page.map(({ index, entry, leaf }) => viewEntry(index, entry, leaf)), next_cursor }
}
