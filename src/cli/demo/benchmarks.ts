// The made-up benchmarks of `demo --serve`, and which of their tasks a model solves.
import type { TaskResult } from '../../protocol/stored/task-results.ts'
import { Random } from '../../simulation/random.ts'

export const BENCHMARKS: Record<string, [name: string, tasks: number]> = {
  'code-repair': ['bugs-500', 500],
  'code-review': ['review-300', 300],
  summarise: ['digests-400', 400],
  translate: ['phrases-1000', 1000],
}

/** How much luck there is in a run, beside the differences between tasks. */
const LUCK = 0.3

/** The share `score` of the tasks are solved: mostly the easiest, so that models tend to fail on the same ones. */
export function runBenchmark(skill: string, model: string, score: number): TaskResult[] {
  const [benchmark, length] = BENCHMARKS[skill] as [string, number]
  const [tasks, run] = [new Random(benchmark), new Random(`${benchmark} ${model}`)]
  const difficulties = Array.from({ length }, () => tasks.between() + LUCK * run.between())
  const easiestFailed = difficulties.toSorted((a, b) => a - b)[Math.round(score * length)] ?? Number.POSITIVE_INFINITY
  return difficulties.map((difficulty, n) => ({
    task_id: `${benchmark.split('-')[0]}-${String(n + 1).padStart(4, '0')}`,
    score: Number(difficulty < easiestFailed),
  }))
}
