import type { Handlers } from '../call.ts'
import { attestationHandlers } from './attestations.ts'
import { auditHandlers } from './audit.ts'
import { cardHandlers } from './cards.ts'
import { consoleHandlers } from './console.ts'
import { contractHandlers } from './contracts.ts'
import { decisionHandlers } from './decisions.ts'
import { directoryHandlers } from './directory.ts'
import { domainHandlers } from './domains.ts'
import { historyHandlers } from './history.ts'
import { identityHandlers } from './identities.ts'
import { integrationHandlers } from './integrations.ts'
import { issuingHandlers } from './issuing.ts'
import { keyHandlers } from './keys.ts'
import { lineage } from './lineage.ts'
import { logHandlers } from './log.ts'
import { observationHandlers } from './observations.ts'
import { operationHandlers } from './operations.ts'
import { partyHandlers } from './parties.ts'
import { rankingHandlers } from './rankings.ts'
import { statusListHandlers } from './status-lists.ts'
import { verificationHandlers } from './verifications.ts'
import { voidingHandlers } from './voiding.ts'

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
  ...consoleHandlers,
  ...integrationHandlers,
  ...contractHandlers,
  lineage,
  ...identityHandlers,
  ...auditHandlers,
}
