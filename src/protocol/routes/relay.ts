// How relays share their jobs, and how those jobs are doing.
import { z } from 'zod'
import { Time } from '../values.ts'
import { ADMIN, NoInput, OVERSEERS, type Routes } from './route.ts'

export const JOB_LIMITS = { jobs: 1000, message: 1000, warnings: 50, progressBytes: 256 * 1024 }

const JobName = z.string().min(1).max(300)
const Message = z.string().max(JOB_LIMITS.message)

export const RelayJob = z.object({
  name: JobName.describe('Its kind, such as `follow`, then a space and what it calls'),
  running: z.boolean().describe('Whether a relay holds its lease'),
  seen_at: Time.describe('When a relay last renewed the lease'),
  succeeded_at: Time.nullable(),
  error: Message.nullable().describe('Why its latest round failed'),
  warnings: z.array(Message).describe('What its latest successful round could not do'),
})
export type RelayJob = z.infer<typeof RelayJob>

export const relayRoutes = {
  listRelayJobs: {
    method: 'GET',
    path: '/v1/relay/jobs',
    summary: "The relay's jobs of the last 30 days, each with its latest success and error",
    roles: OVERSEERS,
    input: NoInput,
    reply: z.object({ jobs: z.array(RelayJob) }),
  },
  leaseRelayJob: {
    method: 'POST',
    path: '/v1/relay/leases',
    summary: 'Take, renew or give up the lease on a job, and save how far it has got. Nothing is logged',
    roles: ADMIN,
    input: z.strictObject({
      name: JobName,
      holder: z.uuid().describe("The relay's own random id"),
      lease_ms: z.int().min(0).max(600_000),
      progress: z.record(z.string(), z.unknown()).optional(),
      round: z
        .strictObject({ error: Message.optional(), warnings: z.array(Message).max(JOB_LIMITS.warnings).optional() })
        .optional()
        .describe('How the round that has just ended went'),
    }),
    reply: z.object({
      held: z.boolean().describe('False if another relay has the job, or has had it since this one last did'),
      progress: z.record(z.string(), z.unknown()).optional(),
    }),
  },
} as const satisfies Routes
