import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { Count, Id, Time } from '../values.ts'
import { NoInput, type Routes, Written } from './route.ts'

export const OverlapSeconds = z
  .int()
  .min(0)
  .max(LIMITS.overlapSeconds, `must be at most ${LIMITS.overlapSeconds} seconds, which is 90 days`)

const RotationTerms = z.strictObject({
  overlap_seconds: OverlapSeconds.optional().describe('For a planned rotation: how long the old API keys still work'),
  leaked_since: Time.optional().describe('After a leak: the earliest time at which someone else may have had a secret'),
})
export type RotationTerms = z.infer<typeof RotationTerms>

export const Successions = z.object({
  successions: z.array(z.string()).describe('Signed notes, oldest first. Each hands the log from one key to the next'),
})

export const rotationRoutes = {
  successions: {
    method: 'GET',
    path: '/log/successions',
    summary: "The signed statements that lead from the log's first key to its current one",
    roles: 'public',
    input: NoInput,
    reply: Successions,
  },
  rotateSecret: {
    method: 'POST',
    path: '/v1/secret/rotations',
    summary: 'Move to a new secret that the server holds. It takes proof of that secret instead of an API key',
    roles: 'public',
    input: RotationTerms.extend({ proof: z.string().max(64) }),
    reply: Written.extend({
      log_key: z.string(),
      previous_log_key: z.string(),
      overlap_until: Time,
      hosted_issuers: Count,
      admin_key_id: Id.optional().describe("Of the first admin's API key, unless the operator chose that key"),
      repeated: z.boolean().describe('The registry had already moved to this secret, and nothing was logged'),
    }),
  },
} as const satisfies Routes
