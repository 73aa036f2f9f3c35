// The one process that talks to the outside for a registry.
import { setMaxListeners } from 'node:events'
import { type Client, isRegistryDown } from '../client/client.ts'
import type { Logger } from '../http/logger.ts'
import { fail } from '../protocol/errors.ts'
import type { RelayConfig } from './config.ts'
import { JobRunner } from './runner.ts'

export interface Relay {
  /** Ends the rounds in progress, and gives up the leases so that another relay takes over at once. */
  close(): Promise<void>
}

/** It starts while the registry is down, but not with a key that can never work. */
export async function startRelay({ jobs, leaseMs }: RelayConfig, registry: Client, logger: Logger): Promise<Relay> {
  const party = await registry.whoami().catch((error) => {
    if (!isRegistryDown(error)) throw error
  })
  if (party && party.role !== 'admin') fail('FORBIDDEN', "the relay needs an admin's key in VOUCHLOG_API_KEY")
  const stop = new AbortController()
  setMaxListeners(0, stop.signal)
  const runners = jobs.map((job) => new JobRunner(job, { registry, logger, leaseMs }))
  if (party) await Promise.all(runners.map((runner) => runner.begin(stop.signal)))
  const running = Promise.all(runners.map((runner) => runner.runUntil(stop.signal)))
  return {
    async close() {
      stop.abort()
      await running
    },
  }
}
