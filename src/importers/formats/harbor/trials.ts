// Trials as the results of tasks, for Harbor and for Terminal-Bench alike.
import { plural } from '../../../protocol/text/words.ts'
import { TaskScores } from '../../values/task-scores.ts'
import { describeErrors, type ReadContext } from '../reader.ts'

export interface Trial {
  task: string
  /** Absent where the trial ended before it was verified. */
  reward?: number
  latencyMs?: number
  costUsd?: number
}

export function elapsed(start = '', end = ''): number | undefined {
  const ms = Date.parse(end) - Date.parse(start)
  return ms >= 0 ? ms : undefined
}

export function tallyOf(trials: Trial[], name: string, { settings, note }: ReadContext): TaskScores {
  const tally = new TaskScores()
  for (const { task, reward, latencyMs, costUsd } of trials.toSorted((a, b) => (a.task < b.task ? -1 : 1))) {
    if (reward === undefined && settings.skipErrors) tally.set.add(task)
    else tally.add(task, reward ?? 0, latencyMs, costUsd)
  }
  const errors = trials.filter(({ reward }) => reward === undefined).length
  if (errors > 0) note(`${name}: ${describeErrors(errors, 'trial', settings)}`)
  if (tally.rows > tally.tasks)
    note(`${name}: ${tally.rows} trials repeat ${plural(tally.tasks, 'task')}, each counted once at its mean reward`)
  return tally
}
