// Per-task results as a matrix, for the simulator to replay.

import { plural } from '../../protocol/text/words.ts'
import { refuse } from '../errors.ts'
import { openObservations } from './read.ts'

/** The simulator attests on a fifth of the tasks, which must be more than one. */
const FEWEST_TASKS = 10

interface MatrixFilter {
  /** Only this skill's tasks. Every skill of a file gives the same agents in the same order. */
  skill?: string
  /** Agents to leave out. */
  without?: readonly string[]
}

/** A row for each agent, over the tasks that all of them took. A repeated task counts at its mean. */
export async function readMatrix(
  path: string,
  note: (text: string) => void,
  filter: MatrixFilter = {},
): Promise<number[][]> {
  const agents = new Map<string, Map<string, { sum: number; count: number }>>()
  const tasks = new Set<string>()
  const each = await openObservations(path, { skill: 'replay' }, note)
  await each(({ delegate_id, task_id, skill, score, success }) => {
    if (filter.without?.includes(delegate_id)) return
    const results = agents.get(delegate_id) ?? new Map()
    agents.set(delegate_id, results)
    if (filter.skill !== undefined && skill !== filter.skill) return
    const { sum, count } = results.get(task_id) ?? { sum: 0, count: 0 }
    results.set(task_id, { sum: sum + (score ?? Number(success ?? 0)), count: count + 1 })
    tasks.add(task_id)
  })
  const rows = [...agents.values()]
  const shared = [...tasks].filter((task) => rows.every((results) => results.has(task)))
  if (rows.length < 2 || shared.length < FEWEST_TASKS) {
    const found = `${plural(rows.length, 'agent')} and ${plural(shared.length, 'task')} that all took`
    refuse(`a replay needs at least 2 agents on the same ${FEWEST_TASKS} tasks, and it has ${found}`)
  }
  if (shared.length < tasks.size)
    note(`left out ${plural(tasks.size - shared.length, 'task')} that some agent did not take`)
  return rows.map((results) => shared.flatMap((task) => results.get(task) ?? []).map(({ sum, count }) => sum / count))
}
