// A task with the router's defaults and its contract filled in, and the timeouts that follow from them.
import type { Report } from '../../contracts/checks/findings.ts'
import type { Decision } from '../../protocol/routes/routing.ts'
import { DEFAULT_TIMEOUT_MS, withTimeout } from '../waiting.ts'
import type { Agreement } from './agreements.ts'
import type { Handling, Placement } from './task.ts'

export interface PreparedTask extends Handling, Placement {
  call: NonNullable<Handling['call']>
  /** Work that must not count in the delegate's latency or against its time limit. */
  beforeCall?(picked: Decision['targets'][number] & { decision?: Decision }): Promise<void>
  skill: string
  input: unknown
  signal?: AbortSignal
  agreement?: Agreement
  /** The result of the contract's checks before the first call. */
  before?: Report
}

type Limits = Pick<PreparedTask, 'timeoutMs' | 'signal' | 'agreement'>

/** A timeout that suits a quick delegate may be too short for the registry to commit a write. */
const MIN_REGISTRY_MS = 500

export const timeoutOf = ({ timeoutMs, agreement }: Limits): number =>
  timeoutMs ?? Math.max(DEFAULT_TIMEOUT_MS, agreement?.terms.max_duration_ms ?? 0)

/** Waits for the caller's own code: a grader or a hook. */
export const awaitCaller = <T>(task: Limits, what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
  withTimeout(timeoutOf(task), task.signal, work, what)

export const registryTimeout = (task: Limits, maxMs = Infinity): number =>
  Math.max(MIN_REGISTRY_MS, Math.min(timeoutOf(task), maxMs))

export const awaitRegistry = <T>(
  task: Limits,
  work: (signal: AbortSignal) => Promise<T>,
  maxMs = Infinity,
): Promise<T> => withTimeout(registryTimeout(task, maxMs), task.signal, work, 'the registry')
