// Two sides' results on the same work, paired task by task where they can be.
import type { Comparison } from '../../protocol/routes/comparisons.ts'
import type { TaskResult } from '../../protocol/stored/task-results.ts'
import type { Mean } from './intervals.ts'

export type Sides<T> = { old: T; new: T }

/** One side's attestation, or its reports from one reporter. */
export interface Run extends Mean, Pick<TaskResult, 'cost_usd' | 'latency_ms'> {
  origin: Omit<Comparison['sources'][number]['old'], 'score'>
}

export interface Pairing {
  /** Their results on the tasks that they share. Empty if only their means compare. */
  pairs: Sides<TaskResult>[]
  /** The old side's results on the tasks that the new side lacks. */
  missing: TaskResult[]
}

/** Both sides' runs on one benchmark, or for one reporter. */
export interface Match extends Sides<Run>, Pairing {
  benchmark?: string
  /** The two did different work, whose difficulty is unknown, so that their means rule nothing out. */
  isUnrelated?: boolean
  /** Whether the reader may see the tasks. */
  isListable: boolean
  notes: string[]
}

export const UNPAIRED: Pairing = { pairs: [], missing: [] }

export const isPaired = ({ pairs }: Pairing): boolean => pairs.length > 0

export function pairUp(results: Sides<readonly TaskResult[]>): Pairing {
  const unmatched = new Map(results.old.map((result) => [result.task_id, result]))
  const pairs = results.new.flatMap((result) => {
    const old = unmatched.get(result.task_id)
    return old ? { old, new: result } : []
  })
  for (const { old } of pairs) unmatched.delete(old.task_id)
  return { pairs, missing: [...unmatched.values()] }
}

export const tasksIn = (match: Match): number => match.pairs.length || Math.min(match.old.tasks, match.new.tasks)

/** Averaging the same runs in another order can change a task's last bits, which is no change. */
export const rounded = (value: number): number => Math.round(value * 1e9) / 1e9 + 0

export const changeIn = (pair: Sides<{ score: number }>): number => rounded(pair.new.score - pair.old.score)
