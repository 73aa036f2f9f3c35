// A claim's per-task results, and the digest of its set of tasks.
import { meanScore } from '../../credentials/task-results.ts'
import type { Subject } from '../../protocol/stored/claims.ts'
import { TASK_RESULT_LIMITS, type TaskResult, taskSetDigest } from '../../protocol/stored/task-results.ts'
import { poolTasks } from '../values/task-set.ts'
import type { Result } from './reconcile.ts'

/** Results that do not add up to the claim are left out, and `leftOut` is told why. */
export function taskMembers(
  pool: [Result, ...Result[]],
  { quality_score, sample_size }: Pick<Subject, 'quality_score' | 'sample_size'>,
  leftOut: (reason: string) => void,
): { task_results?: TaskResult[]; task_set?: string } {
  const tasks = pool.length === 1 ? pool[0].perTask : poolTasks(pool.map(({ task, perTask }) => [task, perTask]))
  if (!tasks) return {}
  const { set, results } = tasks
  const isPartial = pool.some(({ partial }) => partial)
  const task_set = !isPartial && set.size >= sample_size ? set.digest() : undefined
  if (!set.hasIds) {
    leftOut(`the limit is ${TASK_RESULT_LIMITS.tasks} tasks`)
    return { task_set }
  }
  const addsUp = results?.length === sample_size && Math.abs(meanScore(results) - quality_score) < 1e-9
  const fit = addsUp && results.every(({ score }) => score >= 0 && score <= 1) ? results : undefined
  const lacksSome = (results?.length ?? 0) < sample_size
  if (!fit) leftOut(lacksSome ? 'the files lack some of them' : "the score is not the mean of the tasks' scores")
  if (isPartial) return { task_results: fit, task_set: fit && taskSetDigest(fit.map(({ task_id }) => task_id)) }
  return { task_results: fit, task_set }
}
