// The per-task results that an attestation may be kept with.
import { sha256, toBase64url } from '#platform'

/** One task's mean over its runs. */
export interface TaskResult {
  task_id: string
  score: number
  cost_usd?: number
  latency_ms?: number
}

/** Names a set of tasks, whatever their order. */
export const taskSetDigest = (taskIds: Iterable<string>): string =>
  toBase64url(sha256(JSON.stringify([...new Set(taskIds)].sort())))
