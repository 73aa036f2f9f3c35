// Identity cards for routers that believe what a card says.
import type { Placing } from '../../protocol/rankings.ts'
import { LdpIdentity } from '../../protocol/routes/identities.ts'
import { toTime } from '../../protocol/values.ts'
import { type Delegate, requireDelegate, skillsOf } from '../../state/parties.ts'
import { requireSkill } from '../../state/skills.ts'
import type { Handlers } from '../call.ts'
import { findMoment, withRanker } from '../moment.ts'
import { DEFAULT_PAGE, readCursor } from '../paging.ts'
import type { Store } from '../ports.ts'
import { readCard } from './cards.ts'

/** No figure of the delegate's own is kept. The SDKs sort a missing score, cost or latency last. */
async function attested(store: Store, delegate: Delegate, placings: Map<string, Placing>): Promise<LdpIdentity> {
  const card = await readCard(store, delegate)
  const capabilities = card.capabilities.flatMap((capability) => {
    const placing = placings.get(capability.name)
    if (!placing) return []
    const { trust_score, latency_ms, cost_per_call_usd, claim_type } = placing
    const quality = {
      ...capability.quality,
      quality_score: trust_score,
      latency_p50_ms: latency_ms === null ? null : Math.ceil(latency_ms),
      latency_p99_ms: null,
      cost_per_call_usd,
      claim_type,
    }
    return { ...capability, quality }
  })
  return LdpIdentity.parse({
    ...card,
    name: card.name ?? delegate.id,
    cost_profile: null,
    latency_profile: null,
    capabilities,
  })
}

export const identityHandlers = {
  // A delegate that is not active is in no ranking, so its card offers no capability.
  ldpIdentity({ registry, caller }, { id }) {
    const delegate = requireDelegate(registry.state, id)
    const context = { time: registry.ledger.now(), asker: caller, offset: 0, limit: 1 }
    const placings = skillsOf(delegate).flatMap((skill) => {
      const filters = { skill, delegates: [id], trust_domain: delegate.trust_domain }
      return registry.ranker.rank(filters, context).delegates.map((placing) => [skill, placing] as const)
    })
    return attested(registry.store, delegate, new Map(placings))
  },

  async ldpIdentities({ registry, caller }, { cursor, limit = DEFAULT_PAGE, ...filters }) {
    const { state, store, ledger } = registry
    requireSkill(state, filters.skill)
    const [offset = 0, size = state.size, time = ledger.now()] = cursor === undefined ? [] : readCursor(cursor, 3)
    const moment =
      cursor === undefined ? { size, time } : await findMoment(registry, { as_of: toTime(time), log_size: size })
    const { ranked, total } = await withRanker(registry, moment, filters.skill, ({ state, ranker }) => {
      if (!state.skills.get(filters.skill)) return { ranked: [], total: 0 }
      const { delegates, total } = ranker.rank(filters, { time, asker: caller, offset, limit })
      return {
        ranked: delegates.map((placing) => ({ placing, delegate: requireDelegate(state, placing.delegate_id) })),
        total,
      }
    })
    const cards = []
    for (const { placing, delegate } of ranked)
      cards.push(await attested(store, delegate, new Map([[filters.skill, placing]])))
    // The cursor pins the moment, so that later pages are of the same ranking.
    return { cards, next_cursor: offset + limit < total ? `${offset + limit}.${size}.${time}` : null }
  },
} satisfies Partial<Handlers>
