// LDP identity cards that carry the registry's figures, for routers that believe whatever a card says.

import type { Placing } from '../../../protocol/rankings.ts'
import { LdpIdentity } from '../../../protocol/routes/identities.ts'
import { requireDelegate, skillsOf } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Delegate } from '../../../state/rows.ts'
import { visibleDelegate } from '../../access/access.ts'
import { disclosedEndpoint } from '../../access/disclosure.ts'
import { DEFAULT_PAGE } from '../../archive/paging.ts'
import type { Handlers } from '../../call.ts'
import { cursorAfter, pageOfRanking, withRankings } from '../../past/as-of.ts'
import type { Store } from '../../ports.ts'
import { readCard } from '../parties/cards.ts'

/** The registry's figures replace all of the delegate's own. The SDKs sort a missing score, cost or latency last. */
async function attestedIdentity(
  store: Store,
  delegate: Delegate,
  placings: Map<string, Placing>,
): Promise<LdpIdentity> {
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
  async ldpIdentity({ registry, caller }, { id }) {
    const delegate = visibleDelegate(registry.state, caller, id)
    const placings = new Map<string, Placing>()
    for (const skill of skillsOf(delegate)) {
      const placing = await withRankings(registry, skill, caller, {}, (view, { time }) =>
        view.placing(skill, id, { time, asker: caller }),
      )
      if (placing) placings.set(skill, placing)
    }
    return disclosedEndpoint(caller, await attestedIdentity(registry.store, delegate, placings))
  },

  async ldpIdentities({ registry, caller }, { cursor, limit = DEFAULT_PAGE, ...filters }) {
    const { store } = registry
    requireSkill(registry.state, filters.skill)
    const { offset, when } = pageOfRanking(cursor)
    const { ranked, next_cursor } = await withRankings(registry, filters.skill, caller, when, (view, asOf) => {
      const { delegates, total } = view.rank(filters, { time: asOf.time, asker: caller, offset, limit })
      return {
        ranked: delegates.map((placing) => ({ placing, delegate: requireDelegate(view.state, placing.delegate_id) })),
        next_cursor: cursorAfter(offset + limit, total, asOf),
      }
    })
    const cards = []
    for (const { placing, delegate } of ranked)
      cards.push(await attestedIdentity(store, delegate, new Map([[filters.skill, placing]])))
    return { cards: cards.map((card) => disclosedEndpoint(caller, card)), next_cursor }
  },
} satisfies Partial<Handlers>
