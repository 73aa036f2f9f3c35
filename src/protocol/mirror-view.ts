import { z } from 'zod'
import { Id, LogIndex, Time } from './values.ts'

export const MirrorView = z
  .object({
    origin: Id,
    log_index: LogIndex,
    logged_at: Time,
    signed_delegate_id: Id.optional().describe('The delegate that the credential names, where that is an alias'),
  })
  .describe('The entry of a followed registry that this attestation was copied from')
export type MirrorView = z.infer<typeof MirrorView>
