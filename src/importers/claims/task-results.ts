// A claim's per-task results, and the digest of its set of tasks.
import { taskSetDigest } from '../../protocol/stored/task-results.ts'
import { IMPORT_LIMITS } from '../limits.ts'
import { poolTasks } from '../values/task-set.ts'
import type { ImportedClaim } from './build.ts'
import type { Result } from './reconcile.ts'

type Members = Pick<ImportedClaim, 'task_results' | 'task_set'>

/** Results that do not add up to the claim are left out, and `leftOut` is told why. */
export function taskMembers(
  pool: [Result, ...Result[]],
  { quality_score, sample_size }: Pick<ImportedClaim, 'quality_score' | 'sample_size'>,
  leftOut: (reason: string) => void,
): Members {
  const tasks = pool.length === 1 ? pool[0].perTask : poolTasks(pool.map(({ task, perTask }) => [task, perTask]))
  if (!tasks) return {}
  const { set, results } = tasks
  if (!set.hasIds) {
    leftOut(`the limit is ${IMPORT_LIMITS.taskResults} tasks`)
    return {}
  }
  const sum = results?.reduce((total, { score }) => total + score, 0) ?? Number.NaN
  const addsUp = results?.length === sample_size && Math.abs(sum / sample_size - quality_score) < 1e-9
  const fit = addsUp && results.every(({ score }) => score >= 0 && score <= 1) ? results : undefined
  if (!fit) leftOut("the score is not the mean of the tasks' scores")
  if (pool.some(({ partial }) => partial))
    return { task_results: fit, task_set: fit && taskSetDigest(fit.map(({ task_id }) => task_id)) }
  return { task_results: fit, task_set: set.size >= sample_size ? set.digest() : undefined }
}
