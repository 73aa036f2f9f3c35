import type { z } from 'zod'
import { auditRoutes } from './audit.ts'
import { comparisonRoutes } from './comparisons.ts'
import { consoleRoutes } from './console.ts'
import { contractRoutes } from './contracts.ts'
import { decisionBatchRoutes } from './decision-batches.ts'
import { domainRoutes } from './domains.ts'
import { eventRoutes } from './events.ts'
import { evidenceRoutes } from './evidence.ts'
import { followingRoutes } from './following.ts'
import { identityRoutes } from './identities.ts'
import { importRoutes } from './imports.ts'
import { integrationRoutes } from './integrations.ts'
import { issuerFeedRoutes } from './issuer-feeds.ts'
import { lineageRoutes } from './lineage.ts'
import { logRoutes } from './log.ts'
import { partyRoutes } from './parties.ts'
import { previewRoutes } from './previews.ts'
import { rankingViewRoutes } from './ranking-views.ts'
import { relayRoutes } from './relay.ts'
import { replyRoutes } from './replies.ts'
import { rotationRoutes } from './rotation.ts'
import { routingRoutes } from './routing.ts'
import { serviceRoutes } from './service.ts'
import { statusListRoutes } from './status-lists.ts'

export const ROUTES = {
  ...partyRoutes,
  ...domainRoutes,
  ...evidenceRoutes,
  ...statusListRoutes,
  ...comparisonRoutes,
  ...importRoutes,
  ...previewRoutes,
  ...routingRoutes,
  ...decisionBatchRoutes,
  ...logRoutes,
  ...rotationRoutes,
  ...serviceRoutes,
  ...consoleRoutes,
  ...rankingViewRoutes,
  ...integrationRoutes,
  ...contractRoutes,
  ...lineageRoutes,
  ...identityRoutes,
  ...auditRoutes,
  ...relayRoutes,
  ...issuerFeedRoutes,
  ...followingRoutes,
  ...eventRoutes,
  ...replyRoutes,
}

export type Operation = keyof typeof ROUTES
export type Input<O extends Operation> = z.infer<(typeof ROUTES)[O]['input']>
export type Reply<O extends Operation> = z.infer<(typeof ROUTES)[O]['reply']>

export const OPERATIONS = Object.keys(ROUTES) as Operation[]
