// Leases on the relay's jobs. They go by the registry's clock, so relays need not agree on the time.
import { fail } from '../../../protocol/errors.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import { JOB_LIMITS, type RelayJob } from '../../../protocol/routes/relay.ts'
import { DAY_MS, toTime } from '../../../protocol/values.ts'
import type { Handlers } from '../../call.ts'
import type { Registry } from '../../registry.ts'
import { RelayRecords } from '../../relay-records.ts'

interface JobRecord extends Pick<RelayJob, 'name' | 'error' | 'warnings'> {
  holder: string
  seen_at: number
  held_until: number
  succeeded_at: number | null
  progress?: Record<string, unknown>
}

const LISTED_MS = 30 * DAY_MS

const recordsOf = ({ store }: Registry): RelayRecords<JobRecord> => new RelayRecords(store, 'jobs')

/** Undefined if the lease is refused. What a relay did before it lost the job must not overwrite its successor's work. */
function leased(job: JobRecord | undefined, asked: Input<'leaseRelayJob'>, now: number): JobRecord | undefined {
  const { name, holder, lease_ms, progress, round } = asked
  if (job && job.holder !== holder && (job.held_until > now || progress || round || lease_ms === 0)) return undefined
  const { error, warnings, succeeded_at } = job ?? { error: null, warnings: [], succeeded_at: null }
  const hasSucceeded = round !== undefined && round.error === undefined
  return {
    name,
    holder,
    seen_at: now,
    held_until: now + lease_ms,
    succeeded_at: hasSucceeded ? now : succeeded_at,
    error: round ? (round.error ?? null) : error,
    warnings: hasSucceeded ? (round.warnings ?? []) : warnings,
    progress: progress ?? job?.progress,
  }
}

export async function relayJobs(registry: Registry): Promise<RelayJob[]> {
  const { time } = registry
  const recent = (await recordsOf(registry).all()).filter(({ seen_at }) => seen_at > time - LISTED_MS)
  return recent
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, held_until, seen_at, succeeded_at, error, warnings }) => ({
      name,
      running: held_until > time,
      seen_at: toTime(seen_at),
      succeeded_at: succeeded_at === null ? null : toTime(succeeded_at),
      error,
      warnings,
    }))
}

export const relayJobHandlers = {
  listRelayJobs: async ({ registry }) => ({ jobs: await relayJobs(registry) }),

  async leaseRelayJob({ registry }, asked) {
    const records = recordsOf(registry)
    if (JSON.stringify(asked.progress ?? {}).length > JOB_LIMITS.progressBytes)
      fail('TOO_LARGE', `progress: may be at most ${JOB_LIMITS.progressBytes} characters of JSON`)
    if (!(await records.get(asked.name)) && (await relayJobs(registry)).length >= JOB_LIMITS.jobs)
      fail('TOO_LARGE', `a registry may have ${JOB_LIMITS.jobs} relay jobs within 30 days`)
    const job = await records.update(asked.name, (present) => leased(present, asked, registry.time))
    return job?.holder === asked.holder ? { held: true, progress: job.progress } : { held: false }
  },
} satisfies Partial<Handlers>
