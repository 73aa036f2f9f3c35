import { fail, quote } from '../protocol/errors.ts'
import { groupBy } from '../trust/collections.ts'

/** A row of scores for each agent, with the same tasks in the same order in every row. */
export type Matrix = readonly (readonly number[])[]

/** From one record for each agent and task, as a long CSV file has them. */
export function matrixOf(records: readonly { agent: string; task: string; score: string | number }[]): Matrix {
  const tasks = [...new Set(records.map(({ task }) => task))]
  if (tasks.length < 2) fail('INVALID_FILE', 'a replay needs two tasks or more, in records of agent, task and score')
  return [...groupBy(records, ({ agent }) => agent)].map(([agent, own]) => {
    const scores = new Map(own.map(({ task, score }) => [task, score === '' ? Number.NaN : Number(score)]))
    return tasks.map((task) => {
      const score = scores.get(task) ?? Number.NaN
      return score >= 0 && score <= 1
        ? score
        : fail('INVALID_FILE', `${quote(agent)} has no score from 0 to 1 for the task ${quote(task)}`)
    })
  })
}
