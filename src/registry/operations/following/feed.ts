// An issuer's entries with their proofs, for registries that follow this one.
import { toBase64 } from '#platform'
import { fail, quote } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { FeedPage, ListedIssuer, ProvenLeaf } from '../../../protocol/routes/issuer-feeds.ts'
import type { Entry, EntryOf } from '../../../protocol/stored/entries.ts'
import { digestOf } from '../../../protocol/stored/task-results.ts'
import { isSelfClaimed } from '../../../state/attestations/attestations.ts'
import { requireAttestation } from '../../../state/evidence-checks.ts'
import { clockCorrections } from '../../../state/log-time.ts'
import { currentKey, isListed } from '../../../state/parties/parties.ts'
import type { Attestation, Delegate, Issuer, Party } from '../../../state/rows.ts'
import { mayFollowAttestation, mayFollowIssuer, maySeeDelegate, oversees, VISITOR } from '../../access/access.ts'
import { annexesAt } from '../../archive/annex-pages.ts'
import { readEntries, type Stored } from '../../archive/entries.ts'
import { pageOf, pageOfEntries } from '../../archive/paging.ts'
import type { Call, Handlers } from '../../call.ts'
import { topicKey } from '../../search/index-keys.ts'

/** Of a page's credentials and results. The follower sends them on in one request, which has a limit in bytes. */
const CREDENTIALS_LENGTH = 2 * 1024 * 1024

const isFollowable = ({ registry, caller }: Call, party: Party | undefined): party is Issuer =>
  party?.role === 'issuer' && mayFollowIssuer(registry.state, caller, party)

function describeIssuer(issuer: Issuer): ListedIssuer {
  const { id, owner, status, accreditation } = issuer
  const { did, jwk } = currentKey(issuer)
  return { id, owner, status, did, public_jwk: jwk, accreditation }
}

/** Stands for the parties that are closed to the caller. It is salted, so that it cannot be tested against guesses. */
function viewOf({ registry, caller }: Call): string {
  const { state } = registry
  const audience = caller === VISITOR ? '' : `${oversees(caller)} ${caller.trust_domain}`
  return registry.memo(`feed view ${audience}`, `${state.parties.revision} ${state.peerings.revision}`, () => {
    const closed = state.parties.values.filter((party) =>
      party.role === 'delegate'
        ? !maySeeDelegate(state, caller, party as Delegate)
        : party.trust_domain !== caller.trust_domain,
    )
    return digestOf([state.settings.index_key, audience, ...closed.map(({ id }) => id)].join('\n'))
  })
}

interface Stretch {
  /** Each with the attestation that it logs or revokes. */
  found: { stored: Stored; attestation: Attestation }[]
  next: number
}

async function stretchOf(
  { registry: { store, state } }: Call,
  kind: 'attestation' | 'revocation',
  { id, from, to, limit }: { id: string; from: number; to: number; limit: number },
): Promise<Stretch> {
  const keys = [topicKey(kind === 'attestation' ? kind : 'other', id)]
  const keep = (entry: Entry): boolean => entry.kind === kind && entry.issuer === id
  const { page, next_cursor } = await pageOfEntries(store, keys, { from, to }, { limit }, keep)
  const found = page.map((stored) => {
    const entry = stored.entry as EntryOf<typeof kind>
    return { stored, attestation: requireAttestation(state, 'claim' in entry ? entry.claim.id : entry.attestation_id) }
  })
  return { found, next: next_cursor === null ? to : Number(next_cursor) }
}

/** Adds published results, and ends the stretch where it would grow too long. */
async function withResults(call: Call, { found, next }: Stretch): Promise<Stretch & { results: Map<number, string> }> {
  const published = found.filter(({ attestation }) => attestation.results_published && !attestation.revoked)
  const annexes = await annexesAt(
    call.registry.store,
    published.map(({ stored }) => stored.index),
  )
  const results = new Map<number, string>()
  let length = 0
  for (const [place, { stored }] of found.entries()) {
    if (length >= CREDENTIALS_LENGTH || stored.index === annexes.next)
      return { found: found.slice(0, place), next: stored.index, results }
    const annex = annexes.found.get(stored.index)
    if (annex) results.set(stored.index, JSON.parse(annex).task_results)
    length += stored.leaf.length + (annex?.length ?? 0)
  }
  return { found, next, results }
}

export const issuerFeedHandlers = {
  listIssuers(call, query) {
    const keep = (party: Party): boolean => isFollowable(call, party) && isListed(party)
    const { page, next_cursor } = pageOf(call.registry.state.parties.values, keep, query)
    return { issuers: (page as Issuer[]).map(describeIssuer), next_cursor }
  },

  async issuerFeed(call, { id, from = 0, revocations_from = 0, limit = LIMITS.pageItems }) {
    const { state, store, checkpoints, prover } = call.registry
    if (!isFollowable(call, state.parties.get(id))) fail('UNKNOWN_PARTY', `no issuer has the id ${quote(id)}`)
    const [to, view] = [state.size, viewOf(call)]
    const isShown = ({ attestation }: Stretch['found'][number]): boolean =>
      mayFollowAttestation(state, call.caller, attestation)
    const logged = await stretchOf(call, 'attestation', { id, from, to, limit })
    const withheld = logged.found.find((one) => !isShown(one))
    const credentials = await withResults(call, { found: logged.found.filter(isShown), next: logged.next })
    const revocations = await stretchOf(call, 'revocation', { id, from: revocations_from, to, limit })
    const [open, closed] = [revocations.found.filter(isShown), revocations.found.filter((one) => !isShown(one))]

    // The keys are read last, so that they hold every compromise up to the page's end.
    const { keys, status } = state.parties.get(id) as Issuer
    const corrections = clockCorrections(state)
    const { size, note } = await checkpoints.covering()
    const prove = async ({ index, leaf }: Stored): Promise<ProvenLeaf> => ({
      log_index: index,
      leaf,
      proof: (await prover.inclusion(index, size)).map(toBase64),
    })
    const proveAt = async (indexes: number[]): Promise<ProvenLeaf[]> =>
      Promise.all((await readEntries(store, indexes)).map(prove))
    const revokedLater = credentials.found.flatMap(({ attestation: { revoked, log_index } }) =>
      revoked === undefined || revoked === log_index ? [] : revoked,
    )
    const ahead = new Map((await proveAt(revokedLater)).map((proven) => [proven.log_index, proven]))
    const items: FeedPage['credentials'] = []
    for (const { stored, attestation } of credentials.found) {
      items.push({
        ...(await prove(stored)),
        revocation: ahead.get(attestation.revoked ?? -1),
        self_claimed: isSelfClaimed(state, attestation) || undefined,
        task_results: credentials.results.get(stored.index),
      })
    }
    return {
      checkpoint: note,
      status,
      keys: await proveAt(
        keys.flatMap(({ log_index, compromise_index }) => [log_index, compromise_index ?? []].flat()),
      ),
      clock_corrections: await proveAt(corrections.map(({ log_index }) => log_index)),
      credentials: items,
      withheld_revocations: closed.map(({ stored, attestation }) => ({
        log_index: stored.index,
        attestation_index: attestation.log_index,
      })),
      revocations: await Promise.all(open.map(({ stored }) => prove(stored))),
      first_withheld: withheld?.stored.index,
      view,
      next: { from: credentials.next, revocations_from: revocations.next },
      more: Math.min(credentials.next, revocations.next) < to,
    }
  },
} satisfies Partial<Handlers>
