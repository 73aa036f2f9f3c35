// Reading and searching entries, with their proofs.
import { toBase64, utf8 } from '#platform'
import { formatProof } from '../../../log/tlog-proof.ts'
import { viewEntry } from '../../../protocol/entry-view.ts'
import { fail } from '../../../protocol/errors.ts'
import type { EntryView, HistoryPage, HistoryQuery } from '../../../protocol/routes/log.ts'
import type { Entry } from '../../../protocol/stored/entries.ts'
import { toInstant } from '../../../protocol/values.ts'
import { requireDelegate, requireParty } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Party } from '../../../state/rows.ts'
import { forbid, mayReadAnnex, mayReadEntry, oversees, requireHistory } from '../../access/access.ts'
import { annexesAt } from '../../archive/annex-pages.ts'
import { readEntry, type Stored, sizeAtTime } from '../../archive/entries.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Call, Handlers } from '../../call.ts'
import { annexOf } from '../../ledger/transaction.ts'
import type { Registry } from '../../registry.ts'
import { PARTITIONS, partiesOf, partitionOf, topicKey, WHOLE_LOG } from '../../search/index-keys.ts'

/** Returns only the first of the entries if their annexes would make the page too long. */
async function viewEntries({ registry, caller }: Call, stored: Stored[]): Promise<EntryView[]> {
  const readable = new Set(
    stored.filter(({ entry }) => entry.annex && mayReadAnnex(caller, entry)).map(({ index }) => index),
  )
  const { found, next } = await annexesAt(registry.store, [...readable])
  const end = next === undefined ? stored.length : stored.findIndex(({ index }) => index === next)
  return stored.slice(0, end).map(({ index, entry, leaf }) => {
    const view = viewEntry(index, entry, leaf)
    const annex = found.get(index)
    if (annex) view.annex = JSON.parse(annex)
    else if (readable.has(index)) view.erased = true
    return view
  })
}

function concernsSkill(entry: Entry, skill: string): boolean {
  if (entry.kind === 'card') return entry.card.capabilities.some(({ name }) => name === skill)
  if (entry.kind === 'decision') return entry.query.skill === skill
  return 'skill' in entry ? entry.skill === skill : 'skills' in entry && !!entry.skills?.includes(skill)
}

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

function mentions(value: unknown, text: string): boolean {
  if (typeof value === 'string') return value.toLowerCase().includes(text)
  if (typeof value !== 'object' || value === null) return false
  return Object.entries(value).some(([name, member]) => !OPAQUE.has(name) && mentions(member, text))
}

async function historyOf(call: Call, party: Party | undefined, query: HistoryQuery): Promise<HistoryPage> {
  const { store, state, checkpoints, prover } = call.registry
  const { kind, skill, since, until } = query
  if (party) requireHistory(state, call.caller, party)
  if (skill !== undefined) requireSkill(state, skill)

  const { size } = state
  const from = since === undefined ? 0 : await sizeAtTime(store, state, toInstant(since) - 1, size)
  const to = until === undefined ? size : await sizeAtTime(store, state, toInstant(until), size)
  const seesDecisions = oversees(call.caller) || call.caller.role === 'router'
  const partitions = (kind ? [partitionOf(kind)] : PARTITIONS).filter(
    (partition) => seesDecisions || partition !== 'decision',
  )
  const terms =
    party || (kind && kind !== 'observation')
      ? partitions.map((partition) => topicKey(partition, party?.id ?? WHOLE_LOG))
      : undefined
  const keep = (entry: Entry): boolean =>
    (!kind || entry.kind === kind) &&
    (!skill || concernsSkill(entry, skill)) &&
    (!party || partiesOf(entry).includes(party.id)) &&
    mayReadEntry(state, call.caller, entry)
  const range = { from, to, newestFirst: query.order === 'newest' }
  const { page, next_cursor: afterPage } = await pageOfEntries(store, terms, range, query, keep)

  const entries = await viewEntries(call, page)
  const next_cursor = page[entries.length]?.index.toString() ?? afterPage
  if (query.proofs === false) return { entries, next_cursor }
  const checkpoint = await checkpoints.covering(Math.max(0, ...page.map(({ index }) => index + 1)))
  for (const view of entries) view.proof = (await prover.inclusion(view.log_index, checkpoint.size)).map(toBase64)
  return { entries, checkpoint: checkpoint.note, next_cursor }
}

export async function requireEntry({ store, state }: Registry, index: number): Promise<Stored> {
  if (index >= state.size) fail('NOT_FOUND', `the log has no entry ${index}: its last is ${state.size - 1}`)
  return readEntry(store, index)
}

async function readableEntry({ registry, caller }: Call, index: number): Promise<Stored> {
  const stored = await requireEntry(registry, index)
  return mayReadEntry(registry.state, caller, stored.entry) ? stored : forbid(caller, `read entry ${index}`)
}

export const historyHandlers = {
  delegateHistory: (call, query) => historyOf(call, requireDelegate(call.registry.state, query.id), query),

  principalHistory: (call, query) => historyOf(call, requireParty(call.registry.state, query.id), query),

  history: (call, query) => historyOf(call, undefined, query),

  async searchLog({ registry: { store, state } }, { kind, search, ...paging }) {
    const text = search?.toLowerCase()
    const terms = kind && kind !== 'observation' ? [topicKey(partitionOf(kind), WHOLE_LOG)] : undefined
    const keep = (entry: Entry): boolean => (!kind || entry.kind === kind) && (!text || mentions(entry, text))
    const range = { from: 0, to: state.size, newestFirst: true }
    const { page, next_cursor } = await pageOfEntries(store, terms, range, paging, keep)
    return { entries: page.map(({ index, entry, leaf }) => viewEntry(index, entry, leaf)), next_cursor }
  },

  getEntry: async (call, { index }) => (await viewEntries(call, [await readableEntry(call, index)]))[0] as EntryView,

  async getProof(call, { index }) {
    const { leaf } = await readableEntry(call, index)
    const { size, note } = await call.registry.checkpoints.covering(index + 1)
    const hashes = await call.registry.prover.inclusion(index, size)
    return formatProof({ index, hashes, checkpoint: note, extra: utf8(leaf) })
  },

  async erase(call, { index, reason }) {
    const { entry } = await readableEntry(call, index)
    if (!entry.annex) fail('INVALID_REQUEST', `entry ${index} has no annex, and the entry itself can never change`)
    return call.write((transaction) => ({
      erased_index: index,
      log_index: transaction.append({ kind: 'erasure', erased_index: index }, annexOf(reason)),
    }))
  },
} satisfies Partial<Handlers>
