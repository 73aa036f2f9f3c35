// How following and the relay's jobs are going, in the words that the command and the console both show.
import type { SourceStatus } from '../routes/following.ts'
import type { RelayJob } from '../routes/relay.ts'
import { describeConflict } from './conflict.ts'

export const NO_SOURCES =
  "No registry is followed. `vouchlog follow URL` shows one's issuers, and the relay mirrors those you choose."
export const NO_JOBS = 'No relay has run here in the last 30 days. `vouchlog relay --config FILE` starts one.'

export function sourceState({ conflict, checkpoint, job }: SourceStatus): string {
  if (conflict && checkpoint) return `STOPPED: ${describeConflict(conflict.kind, checkpoint, conflict.checkpoint)}`
  if (!job?.running) return 'no relay is running, so revocations do not arrive'
  return job.error === null ? 'following' : `failing: ${job.error}`
}

export const aliasesInWords = ({ aliases }: SourceStatus): string =>
  aliases.map(({ name, id }) => `${name} is ${id}`).join(', ')

export const jobState = ({ running, error }: RelayJob): string =>
  running ? (error === null ? 'running' : 'failing') : 'stopped'

export const troublesOf = ({ error, warnings }: RelayJob): string[] => [error ?? [], warnings].flat()
