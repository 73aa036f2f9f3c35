// Which other trust domains a domain will send work to. A delegate's card gives the other half of the agreement.
import { oversees } from '../../access/access.ts'
import { pageOf } from '../../archive/paging.ts'
import type { Handlers } from '../../call.ts'

export const domainHandlers = {
  setTrustedPeers(call, { name, trusted_peers: named }) {
    const trusted_peers = [...new Set(named)].filter((peer) => peer !== name)
    return call.write((transaction) => ({
      name,
      trusted_peers,
      log_index: transaction.append({ kind: 'peering', trust_domain: name, trusted_peers }),
    }))
  },

  listTrustDomains({ registry: { state }, caller }, query) {
    const keep = ([name, peers]: [string, readonly string[]]): boolean =>
      peers.length > 0 && (oversees(caller) || name === caller.trust_domain)
    const { page, next_cursor } = pageOf(state.peerings, keep, query)
    return { trust_domains: page.map(([name, peers]) => ({ name, trusted_peers: [...peers] })), next_cursor }
  },
} satisfies Partial<Handlers>
