// Turns a page of a source's feed into what may be logged here. Only entries that are proved to be in its log pass.
import { readStrictly } from '../../audit/reading/strict-entry.ts'
import { requireIncluded } from '../../client/history.ts'
import type { Checkpoint } from '../../log/checkpoint.ts'
import { fail, quote, within } from '../../protocol/errors.ts'
import type { MirroredPage } from '../../protocol/routes/following.ts'
import type { Input } from '../../protocol/routes/index.ts'
import type { FeedPage, ProvenLeaf } from '../../protocol/routes/issuer-feeds.ts'
import type { EntryKind, EntryOf } from '../../protocol/stored/entries.ts'
import { entryAsRead } from '../../state/log-time.ts'
import type { ClockCorrections } from '../../state/rows.ts'

export type OpenedPage = Omit<MirroredPage, 'log_key'>

type Place = { log_index: number; at: number }

class ProvenEntries {
  readonly #checkpoint: Checkpoint
  readonly #issuer: string
  readonly #corrections: ClockCorrections = []

  constructor(page: FeedPage, checkpoint: Checkpoint, issuer: string) {
    this.#checkpoint = checkpoint
    this.#issuer = issuer
    this.#corrections = page.clock_corrections.map((proven) => {
      const { entry, place } = this.open(proven, ['clock_correction'])
      return { first_index: entry.first_index, ...place }
    })
  }

  /** The entry as the source reads it. One that the source itself mirrored keeps its first time. */
  open<K extends EntryKind>(proven: ProvenLeaf, kinds: K[]): { entry: EntryOf<K>; place: Place } {
    const { log_index } = proven
    requireIncluded(proven, this.#checkpoint)
    const logged = within(`the source's entry ${log_index}`, () => readStrictly(proven.leaf))
    const entry = entryAsRead(this.#corrections, logged, log_index)
    const about = 'issuer' in entry ? entry.issuer : 'id' in entry ? entry.id : this.#issuer
    if (!kinds.includes(entry.kind as K) || about !== this.#issuer)
      fail('INVALID_PROOF', `entry ${log_index} does not belong where the feed of ${quote(this.#issuer)} shows it`)
    const at = ('mirrored_from' in entry ? entry.mirrored_from?.at : undefined) ?? entry.at
    return { entry: entry as EntryOf<K>, place: { log_index, at } }
  }
}

function keysOf(page: FeedPage, entries: ProvenEntries): OpenedPage['keys'] {
  const opened = page.keys
    .toSorted((a, b) => a.log_index - b.log_index)
    .map((proven) => entries.open(proven, ['enrolment', 'rotation', 'earlier_key', 'compromise']))
  const keys = new Map<string, OpenedPage['keys'][number]>()
  const earlier = new Set<string>()
  for (const { entry, place } of opened) {
    if (entry.kind === 'compromise') {
      const key = keys.get(entry.did)
      if (key) key.compromise = { ...place, since: entry.since }
    } else if (entry.signing_key) {
      keys.set(entry.signing_key.did, { ...place, did: entry.signing_key.did })
      if (entry.kind === 'earlier_key') earlier.add(entry.signing_key.did)
    }
  }
  return [...keys.values()].sort((a, b) => Number(earlier.has(b.did)) - Number(earlier.has(a.did)))
}

function credentialOf(
  item: FeedPage['credentials'][number],
  entries: ProvenEntries,
): OpenedPage['credentials'][number] {
  const { entry, place } = entries.open(item, ['attestation'])
  const revocation = item.revocation && entries.open(item.revocation, ['revocation'])
  if (revocation && revocation.entry.attestation_id !== entry.claim.id)
    fail('INVALID_PROOF', `entry ${revocation.place.log_index} does not revoke entry ${place.log_index}`)
  const { self_claimed, task_results } = item
  const revoked = entry.revoked ? place : revocation?.place
  return { ...place, jws: entry.jws, did: entry.did, revoked, self_claimed, task_results }
}

export function openPage(page: FeedPage, checkpoint: Checkpoint, request: Input<'issuerFeed'>): OpenedPage {
  const { id: issuer, from = 0, revocations_from = 0 } = request
  const { status, withheld_revocations, first_withheld, view, next, more } = page
  const steps = [next.from - from, next.revocations_from - revocations_from]
  const isStuck = Math.min(...steps) < 0 || (more && Math.max(...steps) === 0)
  if (isStuck || Math.max(next.from, next.revocations_from) > checkpoint.size)
    fail('INVALID_PROOF', `the feed of ${quote(issuer)} does not move forward within its log`)
  const entries = new ProvenEntries(page, checkpoint, issuer)
  return {
    issuer,
    asked: { from, revocations_from },
    status,
    keys: keysOf(page, entries),
    credentials: page.credentials.map((item) => credentialOf(item, entries)),
    revocations: page.revocations.map((proven) => {
      const { entry, place } = entries.open(proven, ['revocation'])
      return { ...place, attestation_id: entry.attestation_id }
    }),
    withheld_revocations,
    first_withheld,
    view,
    next,
    more,
  }
}
