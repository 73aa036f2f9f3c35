// What an operator watches. The HTTP layer adds its own figures to the metrics.
import type { Handlers } from '../../call.ts'
import { correctClock } from './clock.ts'

export const ALIVE = { status: 'alive' } as const

/** One family in Prometheus's text format. A sample is what follows the family's name on its line. */
export function metricFamily(name: string, type: string, help: string, samples: string[]): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.map((sample) => `${name}${sample}\n`).join('')}`
}

const gauge = (name: string, help: string, value: number): string => metricFamily(name, 'gauge', help, [` ${value}`])

export const operationHandlers = {
  live: () => ALIVE,

  correctClock,

  metrics: ({ registry: { state, ledger, checkpoints } }) =>
    [
      gauge('vouchlog_log_entries', 'Entries in the log.', state.size),
      gauge('vouchlog_checkpoint_entries', 'Entries under the last checkpoint signed here.', checkpoints.size),
      gauge('vouchlog_last_entry_timestamp_seconds', 'When the last entry was logged.', state.at / 1000),
      gauge('vouchlog_waiting_items', 'Items accepted and not yet in a commit.', ledger.waiting),
      gauge('vouchlog_parties', 'Enrolled parties and registered delegates.', state.parties.size),
    ].join(''),
} satisfies Partial<Handlers>
