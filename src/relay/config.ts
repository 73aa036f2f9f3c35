// The relay's file, and the jobs that it asks for.
import { z } from 'zod'
import { type Environment, parseConfig } from '../config/file.ts'
import { fail, quote } from '../protocol/errors.ts'
import type { Job } from './job.ts'
import { Webhooks, webhookJobs } from './webhooks/config.ts'

const File = z.strictObject({
  webhooks: Webhooks,
  lease_seconds: z.number().min(0.1).max(600).default(10),
})

export interface RelayConfig {
  jobs: Job[]
  leaseMs: number
}

/** `text` is YAML or JSON. Secrets are read from `env`. */
export function readRelayConfig(text: string, env: Environment): RelayConfig {
  const file = parseConfig(File, text)
  const jobs: Job[] = [...webhookJobs(file.webhooks, env)]
  if (jobs.length === 0) fail('INVALID_FILE', 'the file gives the relay no work: add webhooks, follow or witnesses')
  const repeated = jobs.find(({ name }, place) => jobs.findIndex((other) => other.name === name) < place)
  if (repeated) fail('INVALID_FILE', `the file asks for the job ${quote(repeated.name)} twice`)
  return { jobs, leaseMs: Math.round(file.lease_seconds * 1000) }
}
