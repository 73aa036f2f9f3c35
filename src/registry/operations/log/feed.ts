// Searching the log for an id, or part of one.
import { viewEntry } from '../../../protocol/entry-view.ts'
import { decisionId, type Entry } from '../../../protocol/stored/entries.ts'
import { indexNamed } from '../../../protocol/text/numbered.ts'
import { readEntry } from '../../archive/entries.ts'
import { DEFAULT_PAGE, pageOfEntries } from '../../archive/paging.ts'
import type { Handlers } from '../../call.ts'
import { partitionOf, topicKey, WHOLE_LOG } from '../../search/index-keys.ts'

/** These members hold random text, in which any short search would find a match. */
const OPAQUE = new Set([
  'salt',
  'annex',
  'jws',
  'seed',
  'jwk',
  'key_id',
  'digest',
  'log_key',
  'statement',
  'spent_key_id',
])

function mentions(value: unknown, matches: (text: string) => boolean): boolean {
  if (typeof value === 'string') return matches(value)
  if (typeof value !== 'object' || value === null) return false
  return Object.entries(value).some(([name, member]) => !OPAQUE.has(name) && mentions(member, matches))
}

/** A decision is not about the delegates that it only considered, or kept in reserve. */
function searchable(entry: Entry): object {
  if (entry.kind !== 'decision') return entry
  const { delegates: _delegates, exclude: _exclude, ...query } = entry.query
  return { ...entry, query, fallbacks: entry.expected && entry.fallbacks }
}

export const feedHandlers = {
  async searchLog({ registry: { store, state } }, { kind, search = '', exact, limit = DEFAULT_PAGE, cursor }) {
    const isOfKind = (entry: Entry): boolean => !kind || entry.kind === kind
    const index = indexNamed(search)
    const numbered = index !== undefined && index < state.size ? await readEntry(store, index) : undefined
    const decision = numbered?.entry.kind === 'decision' ? decisionId(numbered.index) : undefined
    const isNamed = numbered && isOfKind(numbered.entry) && (decision || !/^decision/i.test(search))
    const first = isNamed && cursor === undefined ? [numbered] : []

    const part = search.toLowerCase()
    const matches = (text: string): boolean =>
      text === decision || (exact ? text === search : text.toLowerCase().includes(part))
    const keep = (entry: Entry, at: number): boolean =>
      isOfKind(entry) && !(isNamed && at === index) && (!search || mentions(searchable(entry), matches))
    const terms = kind && kind !== 'observation' ? [topicKey(partitionOf(kind), WHOLE_LOG)] : undefined
    const range = { from: 0, to: state.size, newestFirst: true }
    const { page, next_cursor } = await pageOfEntries(
      store,
      terms,
      range,
      { limit: limit - first.length, cursor },
      keep,
    )
    return { entries: [...first, ...page].map(({ index, entry, leaf }) => viewEntry(index, entry, leaf)), next_cursor }
  },
} satisfies Partial<Handlers>
