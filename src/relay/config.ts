// The relay's file, and the jobs that it asks for.
import { z } from 'zod'
import { type Environment, parseConfig } from '../config/file.ts'
import { fail, quote } from '../protocol/errors.ts'
import { FollowSection, followJobs } from './follow/config.ts'
import type { Job } from './job.ts'
import { StatusListsSection, statusListJobs } from './status-lists/jobs.ts'
import { Webhooks, webhookJobs } from './webhooks/config.ts'
import { WitnessesSection, witnessJobs } from './witnesses/config.ts'

const File = z.strictObject({
  webhooks: Webhooks,
  lease_seconds: z.number().min(0.1).max(600).default(10),
  follow: FollowSection,
  status_lists: StatusListsSection.optional(),
  witnesses: WitnessesSection,
})

export interface RelayConfig {
  jobs: Job[]
  leaseMs: number
}

/** `text` is YAML or JSON. Secrets are read from `env`. */
export function readRelayConfig(text: string, env: Environment): RelayConfig {
  const file = parseConfig(File, text)
  const followed = file.follow?.map(({ url }) => url) ?? []
  const jobs: Job[] = [
    ...webhookJobs(file.webhooks, env),
    ...followJobs(file.follow, env),
    ...statusListJobs(file.status_lists, followed),
    ...witnessJobs(file.witnesses),
  ]
  if (jobs.length === 0)
    fail('INVALID_FILE', 'the file gives the relay no work: add follow, status_lists, witnesses or webhooks')
  const repeated = jobs.find(({ name }, place) => jobs.findIndex((other) => other.name === name) < place)
  if (repeated) fail('INVALID_FILE', `the file asks for the job ${quote(repeated.name)} twice`)
  return { jobs, leaseMs: Math.round(file.lease_seconds * 1000) }
}
