// Status lists from elsewhere: taking them in, logging the revocations that they show, and saying what they cover.
import { bitOf, type FoundList, type KnownList, staleness } from '../../../credentials/status-check.ts'
import { freshUntil, openStatusList } from '../../../credentials/status-credential.ts'
import { decodeList } from '../../../credentials/status-list.ts'
import type { OutsideList } from '../../../protocol/routes/status-lists.ts'
import { optionalTime, toTime } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import { annulment } from '../../../state/attestations/attestations.ts'
import { requireAttestation } from '../../../state/evidence-checks.ts'
import { requireIssuer } from '../../../state/parties/parties.ts'
import type { Attestation } from '../../../state/rows.ts'
import { pageOf } from '../../archive/paging.ts'
import { Call, type Handlers } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { heldList, holdList, listSigners, usableList } from '../../outside-lists/held.ts'
import { type Member, type NamedList, namedLists } from '../../outside-lists/named.ts'
import type { Registry } from '../../registry.ts'
import { yieldToEventLoop } from '../../scheduling/slices.ts'

/** Other parties' writes go on between writes of this size. */
const REVOCATIONS_PER_WRITE = 500
const EXAMPLES = 10

/** Reads a member's bit from `held`, or says why it cannot be read. */
function bitReader(
  registry: Registry,
  issuer: string,
  held: KnownList | undefined,
): (entry: Member['entry'], row: Attestation) => boolean | string {
  const bits = held && decodeList(held.encoded)
  const byKey = new Map<string, FoundList>()
  return (entry, { did }) => {
    if (typeof entry === 'string') return entry
    if (!byKey.has(did)) byKey.set(did, usableList(held, listSigners(registry, issuer, did)))
    const list = byKey.get(did) as FoundList
    return typeof list === 'string' ? list : bitOf(entry, list, bits as Uint8Array)
  }
}

/** It goes over the whole list each time, which also catches up after a crash, or a submission that raced the list. */
async function logRevocations({ registry, caller }: Call, named: NamedList, list: KnownList): Promise<number> {
  const read = bitReader(registry, named.issuer, list)
  const ids: string[] = []
  for (const { skill, place, entry } of list.purposes.includes('revocation') ? named.members : []) {
    const row = registry.state.attestations(skill).at(place)
    if (row.revoked === undefined && read(entry, row) === true) ids.push(row.id)
  }
  const annex = {
    reason: `revoked in its issuer's status list, ${named.url}`,
    status_list: { url: named.url, signer: list.signer, issued_at: optionalTime(list.issued_at) },
  }
  const revoke = (transaction: Transaction, attestation_id: string): boolean => {
    const { issuer, delegate_id, skill, revoked } = requireAttestation(transaction.state, attestation_id)
    if (revoked !== undefined) return false
    transaction.append(
      { kind: 'revocation', attestation_id, issuer, delegate_id, skill, from_status_list: true },
      annex,
    )
    return true
  }
  // One idempotency key cannot serve several writes, and these are safe to repeat.
  const writer = new Call(registry, caller)
  let count = 0
  for (let from = 0; from < ids.length; from += REVOCATIONS_PER_WRITE) {
    const slice = ids.slice(from, from + REVOCATIONS_PER_WRITE)
    const apply = (transaction: Transaction): number => slice.filter((id) => revoke(transaction, id)).length
    count += await writer.write(apply, { weight: slice.length })
  }
  return count
}

async function describe(registry: Registry, { issuer, url, members }: NamedList): Promise<OutsideList> {
  const held = url === null ? undefined : await heldList(registry, issuer, url)
  const { state, time } = registry
  const read = bitReader(registry, issuer, held)
  const stale = held && held.fresh_until <= time && staleness(held)
  const dids = new Set<string>()
  const found = { credentials: 0, suspended: 0, not_checked: 0, examples: [] as string[] }
  let reason: string | undefined
  let previous: Attestation | undefined
  for (const { skill, place, entry } of members) {
    const row = state.attestations(skill).at(place)
    if (row === previous || annulment(state, row) || (row.valid_until ?? Infinity) <= time) continue
    previous = row
    dids.add(row.did)
    found.credentials++
    const bit = read(entry, row)
    if (bit === false && !stale) continue
    if (bit === true && !stale && held?.purposes.includes('suspension')) found.suspended++
    else {
      found.not_checked++
      reason ??= typeof bit === 'string' ? bit : stale || 'it shows a revocation that has yet to be logged'
    }
    if (found.examples.length < EXAMPLES) found.examples.push(row.id)
  }
  const latest = requireIssuer(state, issuer).keys.findLast((key) => dids.has(key.did))?.did as string
  const did = listSigners(registry, issuer, latest)[0] ?? latest
  return { issuer, url, did, fresh_until: held ? toTime(held.fresh_until) : null, ...found, reason }
}

export const outsideListHandlers = {
  async holdStatusList(call, { issuer, url, jws, fetched = false }) {
    const { registry, caller } = call
    requireActingFor(caller, issuer)
    const now = registry.time
    const opened = await openStatusList(jws, url, { issuer, dids: listSigners(registry, issuer) }, now)
    const offered = { ...opened, fresh_until: freshUntil(opened, now, fetched) }
    const { list, isOffered } = await holdList(registry, issuer, url, offered)
    const named = (await namedLists(registry)).find(issuer, url)
    const revoked = named ? await logRevocations(call, named, list) : 0
    return { held: isOffered, fresh_until: toTime(list.fresh_until), revoked }
  },

  async listOutsideStatusLists({ registry }, { origin, ...paging }) {
    const isAsked = ({ url }: NamedList): boolean =>
      origin === undefined || (url !== null && new URL(url).origin === origin)
    const { page, next_cursor } = pageOf((await namedLists(registry)).all, isAsked, paging)
    const lists = []
    for (const named of page) {
      lists.push(await describe(registry, named))
      await yieldToEventLoop()
    }
    return { lists: lists.filter(({ credentials }) => credentials > 0), next_cursor }
  },
} satisfies Partial<Handlers>
