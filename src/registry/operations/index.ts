import type { Handlers } from '../call.ts'
import { attestationHandlers } from './attestations/attestations.ts'
import { issuingHandlers } from './attestations/issuing.ts'
import { statusListHandlers } from './attestations/status-lists.ts'
import { verificationHandlers } from './attestations/verifications.ts'
import { explanationHandlers } from './audit/explanations.ts'
import { impactHandlers } from './audit/impact.ts'
import { lineage } from './audit/task-lineage.ts'
import { searchLog } from './console/feed.ts'
import { leaderboard } from './console/leaderboard.ts'
import { trustHistory } from './console/trust-history.ts'
import { contractHandlers } from './contracts/contracts.ts'
import { identityHandlers } from './integrations/identities.ts'
import { integrationHandlers } from './integrations/integrations.ts'
import { historyHandlers } from './log/history.ts'
import { logHandlers } from './log/log.ts'
import { observationHandlers } from './observations/observations.ts'
import { voidingHandlers } from './observations/voiding.ts'
import { cardHandlers } from './parties/cards.ts'
import { directoryHandlers } from './parties/directory.ts'
import { domainHandlers } from './parties/domains.ts'
import { keyHandlers } from './parties/keys.ts'
import { partyHandlers } from './parties/parties.ts'
import { decisionHandlers } from './routing/decisions.ts'
import { rankingHandlers } from './routing/rankings.ts'
import { operationHandlers } from './service/health.ts'

/** The use case behind each route. */
export const HANDLERS: Handlers = {
  ...partyHandlers,
  ...directoryHandlers,
  ...domainHandlers,
  ...keyHandlers,
  ...cardHandlers,
  ...observationHandlers,
  ...voidingHandlers,
  ...issuingHandlers,
  ...attestationHandlers,
  ...verificationHandlers,
  ...rankingHandlers,
  ...decisionHandlers,
  ...historyHandlers,
  ...logHandlers,
  ...statusListHandlers,
  ...operationHandlers,
  leaderboard,
  trustHistory,
  searchLog,
  ...integrationHandlers,
  ...contractHandlers,
  lineage,
  ...identityHandlers,
  ...explanationHandlers,
  ...impactHandlers,
}
