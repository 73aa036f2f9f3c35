// The per-task results that an attestation may be kept with.
import { z } from 'zod'
import { sha256, toBase64url } from '#platform'
import { Amount, Id, Score } from '../values.ts'

export const TASK_RESULT_LIMITS = {
  tasks: 100_000,
  /** Packed. It leaves room for the rest of an annex. */
  packedLength: 500_000,
  unpackedBytes: 16 * 1024 * 1024,
} as const

/** One task's mean over its runs. */
export const TaskResult = z.strictObject({
  task_id: Id,
  score: Score,
  cost_usd: Amount.optional(),
  latency_ms: Amount.optional(),
})
export type TaskResult = z.infer<typeof TaskResult>

/** What is packed: a list for each member, which compresses far better than a list of objects. */
export const TaskColumns = z.strictObject({
  /** Results are easy to guess, so without it their hash would give them away. */
  salt: z.string().min(22, 'must be at least 22 random characters'),
  task_id: z.array(Id),
  score: z.array(Score),
  cost_usd: z.array(Amount.nullable()).optional(),
  latency_ms: z.array(Amount.nullable()).optional(),
})
export type TaskColumns = z.infer<typeof TaskColumns>

export const Digest = z.string().regex(/^[\w-]{43}$/, 'must be a SHA-256 hash in base64url, without padding')

export const digestOf = (text: string): string => toBase64url(sha256(text))

/** Names a set of tasks, whatever their order. */
export const taskSetDigest = (taskIds: Iterable<string>): string =>
  digestOf(JSON.stringify([...new Set(taskIds)].sort()))
