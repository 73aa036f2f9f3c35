// What stays the same through a task's attempts.
import type { Report } from '../../contracts/checks/findings.ts'
import { DEFAULT_TIMEOUT_MS, timed } from '../waiting.ts'
import type { Agreement } from './agreements.ts'
import type { Handling } from './task.ts'

export interface Job extends Handling {
  call: NonNullable<Handling['call']>
  skill: string
  input: unknown
  signal?: AbortSignal
  agreement?: Agreement
  /** The checks before the first call. */
  before?: Report
}

type Limits = Pick<Job, 'timeoutMs' | 'signal' | 'agreement'>

/** A limit that suits a quick delegate may be too short for a durable write. */
const LEAST_REGISTRY_MS = 500

export const limitOf = ({ timeoutMs, agreement }: Limits): number =>
  timeoutMs ?? Math.max(DEFAULT_TIMEOUT_MS, agreement?.terms.max_duration_ms ?? 0)

/** Waits for the caller's own code: a grader or a hook. */
export const forCaller = <T>(job: Limits, what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
  timed(limitOf(job), job.signal, work, what)

export const forRegistry = <T>(job: Limits, work: (signal: AbortSignal) => Promise<T>, mostMs = Infinity): Promise<T> =>
  timed(Math.max(LEAST_REGISTRY_MS, Math.min(limitOf(job), mostMs)), job.signal, work, 'the registry')
