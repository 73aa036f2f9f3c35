// Builds the bodies of POST /v1/attestations. Each has a benchmark of its own, so that none supersedes another.

import { quote, within } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { partialName } from '../../protocol/partial-runs.ts'
import { Subject } from '../../protocol/stored/claims.ts'
import type { TaskResult } from '../../protocol/stored/task-results.ts'
import { plural } from '../../protocol/text/words.ts'
import { toTime } from '../../protocol/values.ts'
import { listed, refuse } from '../errors.ts'
import type { Measurement } from '../formats/reader.ts'
import { groupsBy } from '../groups.ts'
import { IMPORT_LIMITS } from '../limits.ts'
import { flag } from '../options/flags.ts'
import type { Settings } from '../options/settings.ts'
import { placeOf, type Reconciled, type Result } from './reconcile.ts'
import { taskMembers } from './task-results.ts'

export type ResultsFile = {
  type: 'ResultsFile'
  /** Absent where it could give away secret results. */
  sha256?: string
  /** The base name: a path would say too much about the issuer's machine. */
  name: string
  format: Measurement['format']
  metric: string
  task?: string
  /** In place of `task`, where several of this file's tasks were pooled. */
  task_count?: number
  /** Where it stands for a folder of JUnit reports. `sha256` is then that of their sorted hashes, one on each line. */
  file_count?: number
}

const ImportedSubject = Subject.partial({ model_version: true })

export type ImportedClaim = Omit<Subject, 'model_version' | 'weights_fingerprint'> & {
  benchmark: string
  model_version?: string
  valid_from?: string
  evidence: ResultsFile[]
  /** Present where the files have per-task results. Their mean is `quality_score`, and their number `sample_size`. */
  task_results?: TaskResult[]
  /** The `taskSetDigest` of the tasks that were set, of which the delegate may lack a few. */
  task_set?: string
}

type Pool = [Result, ...Result[]]

const defined = <T extends object>(value: T): T =>
  Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)) as T

function evidenceOf(sameFile: Pool): ResultsFile {
  const [{ file, format, metric, task }] = sameFile
  const tasks = sameFile.length > 1 ? { task_count: sameFile.length } : { task }
  return defined({
    type: 'ResultsFile',
    sha256: file.sha256,
    name: file.name,
    format,
    metric,
    ...tasks,
    file_count: file.count,
  })
}

function claimOf(pool: Pool, name: string, settings: Settings, leftOut: (reason: string) => void): ImportedClaim {
  const [first] = pool
  const count = pool.reduce((sum, result) => sum + result.count, 0)
  const benchmark = first.partial ? partialName(name, count) : name
  const weighted = (field: 'score' | 'costUsd'): number | undefined => {
    if (pool.length === 1) return first[field]
    const total = pool.reduce((sum, result) => sum + (result[field] ?? Number.NaN) * result.count, 0)
    return Number.isNaN(total) ? undefined : total / count
  }
  const subject = defined({
    delegate_id: first.model,
    model_version: first.version,
    skill: settings.skill,
    claim_type: settings.benchmark ? 'externally_benchmarked' : 'issuer_attested',
    benchmark,
    quality_score: weighted('score'),
    sample_size: count,
    // Medians cannot be pooled.
    latency_p50_ms: pool.length === 1 ? first.latencyMs : undefined,
    cost_per_call_usd: weighted('costUsd'),
  })
  const date = pool.reduce((last, result) => Math.max(last, result.date ?? 0), 0)
  const checked = within(placeOf(first), () => parse(ImportedSubject, subject, 'the claim', 'INVALID_FILE'))
  return defined({
    ...checked,
    benchmark,
    valid_from: date ? toTime(date) : undefined,
    evidence: groupsBy(pool, ({ file }) => file.path).map(evidenceOf),
    ...taskMembers(pool, checked, leftOut),
  })
}

/** Why the tasks under one --benchmark cannot be pooled into scores that compare fairly, if they cannot. */
function obstacleToPooling(pools: Pool[]): string | undefined {
  const metrics = new Set(pools.flat().map(({ metric }) => metric))
  if (metrics.size > 1) return `they have different metrics (${listed(metrics)})`
  if (groupsBy(pools, (pool) => pool.map(({ task }) => task).sort()).length > 1)
    return 'the delegates took different ones'
  // A promptfoo description may name a rerun of the same tests.
  if (pools.flat().some(({ format }) => format === 'promptfoo')) return 'promptfoo runs may share tests'
  const scattered = pools.some((pool) => new Set(pool.map(({ file }) => file.path)).size > IMPORT_LIMITS.filesPerClaim)
  return scattered ? `they come from over ${IMPORT_LIMITS.filesPerClaim} files` : undefined
}

/** Whether pooling would leave out a task of which a delegate has only a partial run. */
function lacksATask({ results, heldBack }: Reconciled, { delegateId }: Settings): boolean {
  const models = new Set(results.map(({ model }) => model))
  const taken = new Set(results.map(({ model, task }) => JSON.stringify([model, task])))
  return heldBack.some(({ model: named, task }) => {
    const model = delegateId ?? named ?? ''
    return models.has(model) && !taken.has(JSON.stringify([model, task]))
  })
}

/** Each claim's results, and the name of its benchmark. */
function poolsOf(reconciled: Reconciled, settings: Settings, notes: string[]): [Pool, string][] {
  const { results } = reconciled
  const { benchmark, skill } = settings
  if (!benchmark) return results.map((result) => [[result], result.task ?? skill])
  const pools = groupsBy(results, ({ model, version, partial }) => [model, version, Boolean(partial)])
  const several = pools.find((pool) => pool.length > 1)
  const whole = {
    results: results.filter(({ partial }) => !partial),
    heldBack: [...reconciled.heldBack, ...results.filter(({ partial }) => partial)],
  }
  const repeated = pools.some((pool) => pool[0].partial && new Set(pool.map(({ task }) => task)).size < pool.length)
  const obstacle =
    lacksATask(whole, settings) || repeated ? 'some have only partial runs' : several && obstacleToPooling(pools)
  if (obstacle) {
    notes.push(
      `each task is its own benchmark, ${quote(`${benchmark}/TASK`)}, because ${obstacle}; see ${flag('tasks')}`,
    )
    return results.map((result) => [[result], result.task ? `${benchmark}/${result.task}` : benchmark])
  }
  if (several?.some(({ task }) => task === undefined)) {
    refuse(`${listed(several.map(placeOf))} may hold the same tasks, so they cannot be pooled: import one of them`)
  }
  if (several) notes.push(`${quote(benchmark)} pools ${several.length} tasks, weighted by their sample sizes`)
  return pools.map((pool) => [pool, benchmark])
}

export function toClaims(reconciled: Reconciled, settings: Settings, notes: string[]): ImportedClaim[] {
  const reasons: string[] = []
  const claims = poolsOf(reconciled, settings, notes).map(([pool, benchmark]) =>
    claimOf(pool, benchmark, settings, (reason) => reasons.push(reason)),
  )
  for (const same of groupsBy(reasons, (reason) => reason))
    notes.push(`kept no per-task results for ${plural(same.length, 'claim')}, because ${same[0]}`)
  return claims
}
