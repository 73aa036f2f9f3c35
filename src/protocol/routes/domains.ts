import { z } from 'zod'
import { Id, Peers } from '../values.ts'
import { ADMIN, EVERYONE, nextCursor, paging, type Routes, Written } from './route.ts'

const TrustDomain = z.strictObject({
  name: Id,
  trusted_peers: Peers.describe("The other domains whose delegates it may use, where a delegate's card agrees"),
})

export const domainRoutes = {
  setTrustedPeers: {
    method: 'PUT',
    path: '/v1/trust-domains/{name}',
    summary: "Replace the list of other trust domains whose delegates this domain's parties may use",
    roles: ADMIN,
    input: TrustDomain,
    reply: Written.extend(TrustDomain.shape),
  },
  listTrustDomains: {
    method: 'GET',
    path: '/v1/trust-domains',
    summary: 'The trust domains that trust others. A party sees its own',
    roles: EVERYONE,
    input: z.strictObject(paging),
    reply: z.object({ trust_domains: z.array(TrustDomain), ...nextCursor }),
  },
} as const satisfies Routes
