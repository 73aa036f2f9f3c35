import type { Handlers } from '../call.ts'
import { attestationHandlers } from './attestations/attestations.ts'
import { issuingHandlers } from './attestations/issuing.ts'
import { outsideListHandlers } from './attestations/outside-lists.ts'
import { replyHandlers } from './attestations/replies.ts'
import { statusListHandlers } from './attestations/status-lists.ts'
import { verificationHandlers } from './attestations/verifications.ts'
import { explanationHandlers } from './audit/explanations.ts'
import { impactHandlers } from './audit/impact.ts'
import { lineage } from './audit/task-trace.ts'
import { compare } from './comparisons/compare.ts'
import { listVersions } from './comparisons/list-versions.ts'
import { contractHandlers } from './contracts/contracts.ts'
import { eventHandlers } from './events/events.ts'
import { issuerFeedHandlers } from './following/feed.ts'
import { mirror } from './following/mirroring.ts'
import { sourceHandlers } from './following/sources.ts'
import { importHandlers } from './imports/imports.ts'
import { identityHandlers } from './integrations/identities.ts'
import { integrationHandlers } from './integrations/integrations.ts'
import { feedHandlers } from './log/feed.ts'
import { historyHandlers } from './log/history.ts'
import { logHandlers } from './log/log.ts'
import { observationHandlers } from './observations/observations.ts'
import { scoreHandlers } from './observations/scores.ts'
import { voidingHandlers } from './observations/voiding.ts'
import { replaceApiKey } from './parties/api-keys.ts'
import { cardHandlers } from './parties/cards.ts'
import { directoryHandlers } from './parties/directory.ts'
import { domainHandlers } from './parties/domains.ts'
import { keyHandlers } from './parties/keys.ts'
import { partyHandlers } from './parties/parties.ts'
import { previewHandler } from './previews/previews.ts'
import { relayJobHandlers } from './relay/jobs.ts'
import { costs } from './routing/costs.ts'
import { decideBatch } from './routing/decision-batches.ts'
import { decisionHandlers } from './routing/decisions.ts'
import { exclusions } from './routing/exclusions.ts'
import { filterValues } from './routing/filter-values.ts'
import { planHandlers } from './routing/plans.ts'
import { policyHandlers } from './routing/policy.ts'
import { rankingHandlers } from './routing/rankings.ts'
import { trustHistory } from './routing/trust-history.ts'
import { correctClock } from './service/clock.ts'
import { healthHandlers } from './service/health.ts'
import { rotationHandlers } from './service/rotation.ts'

/** The handler behind each route. The metrics count requests, so the HTTP layer answers for those itself. */
export const HANDLERS: Omit<Handlers, 'metrics'> = {
  ...partyHandlers,
  ...directoryHandlers,
  ...domainHandlers,
  ...keyHandlers,
  replaceApiKey,
  ...rotationHandlers,
  ...cardHandlers,
  ...observationHandlers,
  ...scoreHandlers,
  ...voidingHandlers,
  ...issuingHandlers,
  ...attestationHandlers,
  ...importHandlers,
  preview: previewHandler({
    ...partyHandlers,
    ...keyHandlers,
    replaceApiKey,
    ...voidingHandlers,
    ...issuingHandlers,
    ...replyHandlers,
    ...attestationHandlers,
    ...policyHandlers,
  }),
  ...verificationHandlers,
  compare,
  ...rankingHandlers,
  ...planHandlers,
  ...policyHandlers,
  trustHistory,
  costs,
  filterValues,
  exclusions,
  listVersions,
  ...decisionHandlers,
  decideBatch,
  ...historyHandlers,
  ...feedHandlers,
  ...logHandlers,
  ...statusListHandlers,
  ...outsideListHandlers,
  ...healthHandlers,
  correctClock,
  ...integrationHandlers,
  ...contractHandlers,
  lineage,
  ...identityHandlers,
  ...explanationHandlers,
  ...impactHandlers,
  ...relayJobHandlers,
  ...issuerFeedHandlers,
  ...sourceHandlers,
  mirror,
  ...eventHandlers,
  ...replyHandlers,
}
