// Packs per-task results for an attestation's annex, and checks them against the credential that holds their hash.
import { Unzlib, zlibSync } from 'fflate'
import { fromBase64url, toBase64url, utf8 } from '#platform'
import { fail, quote, within } from '../protocol/errors.ts'
import { parse, parseJson } from '../protocol/parse.ts'
import type { Subject } from '../protocol/stored/claims.ts'
import { digestOf, TASK_RESULT_LIMITS, TaskColumns, type TaskResult } from '../protocol/stored/task-results.ts'
import { isBase64url } from './base64url.ts'

/** A stated score may be rounded to six places. */
const TOLERANCE = 1e-6
/** Compressed bytes expand a thousandfold at most, so the limit is checked at least every 4 MB. */
const CHUNK = 4096

export const meanScore = (results: readonly TaskResult[]): number =>
  results.reduce((sum, { score }) => sum + score, 0) / results.length

/** Undefined if they are over a limit. Each call adds a new salt, and so gives another text. */
export function packResults(results: readonly TaskResult[]): string | undefined {
  if (results.length > TASK_RESULT_LIMITS.tasks) return undefined
  const sorted = results.toSorted((a, b) => (a.task_id < b.task_id ? -1 : 1))
  const amounts = (name: 'cost_usd' | 'latency_ms'): (number | null)[] | undefined =>
    sorted.some((result) => result[name] !== undefined) ? sorted.map((result) => result[name] ?? null) : undefined
  const columns: TaskColumns = {
    salt: toBase64url(crypto.getRandomValues(new Uint8Array(18))),
    task_id: sorted.map(({ task_id }) => task_id),
    score: sorted.map(({ score }) => score),
    cost_usd: amounts('cost_usd'),
    latency_ms: amounts('latency_ms'),
  }
  const bytes = utf8(JSON.stringify(columns))
  if (bytes.length > TASK_RESULT_LIMITS.unpackedBytes) return undefined
  const packed = toBase64url(zlibSync(bytes))
  return packed.length > TASK_RESULT_LIMITS.packedLength ? undefined : packed
}

function inflate(packed: string): string {
  if (!isBase64url(packed)) fail('INVALID_REQUEST', 'they must be base64url, without padding')
  const bytes = fromBase64url(packed)
  const decoder = new TextDecoder('utf-8', { fatal: true })
  let [text, length] = ['', 0]
  const stream = new Unzlib((chunk, isLast) => {
    length += chunk.length
    text += decoder.decode(chunk, { stream: !isLast })
  })
  for (let at = 0; at < bytes.length; at += CHUNK) {
    try {
      stream.push(bytes.subarray(at, at + CHUNK), at + CHUNK >= bytes.length)
    } catch (cause) {
      fail('INVALID_REQUEST', 'they must be UTF-8 text, compressed by zlib', { cause })
    }
    if (length > TASK_RESULT_LIMITS.unpackedBytes)
      fail('TOO_LARGE', `unpacked, they are over the limit of ${TASK_RESULT_LIMITS.unpackedBytes} bytes`)
  }
  return text
}

function rowsOf({ salt: _, ...columns }: TaskColumns): TaskResult[] {
  const { task_id, score, cost_usd, latency_ms } = columns
  if (Object.values(columns).some(({ length }) => length !== task_id.length))
    fail('INVALID_REQUEST', 'their lists differ in length')
  return task_id.map((id, at) => ({
    task_id: id,
    score: score[at] as number,
    cost_usd: cost_usd?.[at] ?? undefined,
    latency_ms: latency_ms?.[at] ?? undefined,
  }))
}

function unpack(packed: string): TaskResult[] {
  const json = parseJson(inflate(packed), 'their text', true) as Partial<TaskColumns> | null
  // Before the schema, which would take long to go through millions of values.
  if (Object.values(json ?? {}).some((list) => Array.isArray(list) && list.length > TASK_RESULT_LIMITS.tasks))
    fail('TOO_LARGE', `they are over the limit of ${TASK_RESULT_LIMITS.tasks} tasks`)
  return rowsOf(parse(TaskColumns, json, 'their text', 'INVALID_REQUEST', true))
}

export const unpackResults = (packed: string): TaskResult[] => within('task_results', () => unpack(packed))

type Figures = Pick<Subject, 'quality_score' | 'sample_size'>

/** Each task is there once, and together they give the claim's figures. */
export function requireAddingUp(results: readonly TaskResult[], { quality_score, sample_size }: Figures): void {
  const seen = new Set<string>()
  for (const { task_id } of results) {
    if (seen.has(task_id)) fail('INVALID_REQUEST', `task_results: ${quote(task_id)} is there twice: give its mean once`)
    seen.add(task_id)
  }
  if (results.length !== sample_size)
    fail('INVALID_REQUEST', `task_results: there are ${results.length}, but sample_size is ${sample_size}`)
  const mean = meanScore(results)
  if (Math.abs(mean - quality_score) > TOLERANCE)
    fail('INVALID_REQUEST', `task_results: their mean is ${mean}, but quality_score is ${quality_score}`)
}

/** The results, if they are those that the claim was signed with and they add up to it. */
export function openResults(packed: unknown, claim: Figures & Pick<Subject, 'results_digest'>): TaskResult[] {
  if (typeof packed !== 'string' || digestOf(packed) !== claim.results_digest)
    fail('INVALID_CREDENTIAL', "task_results: their hash is not the credential's results_digest")
  const results = unpackResults(packed)
  requireAddingUp(results, claim)
  return results
}
