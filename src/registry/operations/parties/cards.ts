// LDP identity cards.

import { fail, quote } from '../../../protocol/errors.ts'
import type { IdentityCard } from '../../../protocol/ldp/documents.ts'
import type { CardFacts } from '../../../protocol/stored/entries.ts'
import { DEFAULT_TRUST_DOMAIN, withoutUserinfo } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import { requireFewDroppedPeers } from '../../../state/parties/domains.ts'
import { currentModel, fingerprintOf } from '../../../state/parties/models.ts'
import { isEnrolled, requireDelegate } from '../../../state/parties/parties.ts'
import type { Delegate } from '../../../state/rows.ts'
import { VISITOR, visibleDelegate } from '../../access/access.ts'
import { requireRoomForSkills } from '../../access/quotas.ts'
import type { Handlers } from '../../call.ts'
import type { Store } from '../../ports.ts'
import { enrolmentEntries } from './enrolment.ts'

function factsOf(card: IdentityCard): CardFacts {
  const { model_version, weights_fingerprint, endpoint, trust_domain } = card
  return {
    model_version,
    weights_fingerprint,
    endpoint,
    trusted_peers: trust_domain?.allow_cross_domain ? trust_domain.trusted_peers : undefined,
    capabilities: card.capabilities.map(({ name, quality, quality_hint }) => ({
      name,
      quality_score: quality?.quality_score ?? quality_hint,
    })),
  }
}

/** Visits addresses at any depth, since a card may hold an A2A card with addresses of its own. */
function mapAddresses<C>(card: C, change: (address: string, name: string) => string): C {
  const visit = (name: string, value: unknown): unknown =>
    typeof value === 'string' && /(endpoint|url)$/i.test(name) ? change(value, name) : value
  return JSON.parse(JSON.stringify(card, visit))
}

function requireNoUserinfo(address: string, name: string): string {
  if (withoutUserinfo(address) === address) return address
  return fail(
    'INVALID_REQUEST',
    `${name}: must not hold a user name or password, since others read the card and the log keeps it for good`,
  )
}

/** A card is the delegate's own word, whatever tier it writes beside its figures. */
function asSelfClaimed<C extends IdentityCard>(card: C): C {
  const capabilities = card.capabilities.map((capability) =>
    capability.quality ? { ...capability, quality: { ...capability.quality, claim_type: 'self_claimed' } } : capability,
  )
  return { ...card, capabilities }
}

/** The card as it was published; or, where there is none or it has been erased, what the log knows. */
export async function readCard(store: Store, delegate: Delegate): Promise<IdentityCard & { delegate_id: string }> {
  const { card, id } = delegate
  const annex = card && (await store.annexesAt([card.log_index])).get(card.log_index)
  const { version, fingerprint } = currentModel(delegate)
  const published: IdentityCard = annex
    ? JSON.parse(annex).card
    : {
        model_version: version,
        weights_fingerprint: fingerprint,
        endpoint: card?.endpoint,
        capabilities: (card?.capabilities ?? []).map(({ name, quality_score }) => ({
          name,
          quality: { quality_score },
        })),
      }
  const assigned = delegate.assigned_skills.filter(
    (skill) => !published.capabilities.some(({ name }) => name === skill),
  )
  return asSelfClaimed({
    ...published,
    delegate_id: id,
    trust_domain: {
      name: delegate.trust_domain,
      allow_cross_domain: !!card?.trusted_peers,
      trusted_peers: card?.trusted_peers ?? [],
    },
    capabilities: [...published.capabilities, ...assigned.map((name) => ({ name }))],
  })
}

export const cardHandlers = {
  async putCard(call, card) {
    // LDP's SDKs write an empty string for what they do not know.
    card.weights_fingerprint ||= undefined
    card.endpoint ||= undefined
    const { delegate_id: id } = card
    const domain = card.trust_domain?.name
    requireActingFor(call.caller, id)
    mapAddresses(card, requireNoUserinfo)
    const log_index = await call.write((transaction) => {
      if (!isEnrolled(transaction.state, id)) {
        const party = { id, role: 'delegate', owner: id, trust_domain: domain ?? DEFAULT_TRUST_DOMAIN } as const
        for (const entry of enrolmentEntries(transaction.state, { kind: 'enrolment', ...party }))
          transaction.append(entry)
      }
      const { trust_domain } = requireDelegate(transaction.state, id)
      if (domain !== undefined && domain !== trust_domain) {
        if (call.caller.role !== 'admin') {
          fail(
            'FORBIDDEN',
            `trust_domain.name: ${quote(id)} is in ${quote(trust_domain)}, and only an admin can move it to ${quote(domain)}`,
          )
        }
        transaction.append({ kind: 'amendment', id, trust_domain: domain })
      }
      const skills = card.capabilities.map(({ name }) => name)
      requireRoomForSkills(transaction.state, id, skills)
      const facts = factsOf(card)
      // The fingerprint is always written out, so that this entry alone says which model a later decision picked.
      facts.weights_fingerprint ??= fingerprintOf(requireDelegate(transaction.state, id), card.model_version)
      const index = transaction.append({ kind: 'card', delegate_id: id, card: facts }, { card })
      requireFewDroppedPeers(requireDelegate(transaction.state, id))
      return index
    })
    return { ...asSelfClaimed(card), log_index }
  },

  async getCard({ registry, caller }, { id }) {
    const delegate = visibleDelegate(registry.state, caller, id)
    const published = await readCard(registry.store, delegate)
    // Release 0.1.0 took addresses with a password in them.
    const card = caller === VISITOR ? mapAddresses(published, withoutUserinfo) : published
    return { ...card, log_index: (delegate.card ?? delegate).log_index, status: delegate.status }
  },
} satisfies Partial<Handlers>
