import { onTestFinished } from 'vitest'
import { Logger } from '../../src/http/logger.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { startRelay } from '../../src/relay/relay.ts'

/** A relay in this process, closed when the test ends. `lines` is its output. */
export async function runJobs(registry, jobs, leaseMs = 2000) {
  const lines = []
  const logger = new Logger('debug', (line) => lines.push(JSON.parse(line)) > 0)
  const { close } = await startRelay({ jobs, leaseMs }, registry.admin, logger)
  onTestFinished(close)
  return { close, lines }
}

/** The same from a file's contents, with hardly a pause between rounds. */
export function runRelay(registry, file, env = {}) {
  const { jobs } = readRelayConfig(JSON.stringify(file), env)
  return runJobs(
    registry,
    jobs.map((job) => ({ name: job.name, everyMs: 20, begin: job.begin, run: (round) => job.run(round) })),
  )
}
