// Per-task results as a matrix, for the simulator to replay.

import { plural } from '../../protocol/text/words.ts'
import { remembered } from '../../ranking/collections.ts'
import { refuse } from '../errors.ts'
import { agentKey } from '../formats/table/rows.ts'
import { openObservations } from './read.ts'

/** The simulator attests on a fifth of the tasks, which must be more than one. */
const FEWEST_TASKS = 10

interface MatrixFilter {
  /** Of a workbook. */
  sheet?: string
  /** Only this skill's tasks. Every skill of a file gives the same agents in the same order. */
  skill?: string
  /** Agents to leave out. */
  without?: readonly string[]
}

/** A row for each agent. There are `costs` only if every agent has some. */
export interface ResultsMatrix {
  scores: number[][]
  costs?: number[][]
}

interface Sums {
  score: number
  runs: number
  usd: number
  priced: number
}

/** A task with no cost is given the agent's mean. */
function costsOf(row: Sums[]): number[] {
  const known = row.flatMap(({ usd, priced }) => (priced > 0 ? usd / priced : []))
  const mean = known.reduce((sum, usd) => sum + usd, 0) / known.length
  return known.length === 0 ? [] : row.map(({ usd, priced }) => (priced > 0 ? usd / priced : mean))
}

/** A row for each agent, over the tasks that all of them took. A repeated task counts at its mean. */
export async function readMatrix(
  path: string,
  note: (text: string) => void,
  filter: MatrixFilter = {},
): Promise<ResultsMatrix> {
  const agents = new Map<string, Map<string, Sums>>()
  const tasks = new Set<string>()
  const each = await openObservations(path, { skill: 'replay', sheet: filter.sheet }, note)
  await each(({ delegate_id, task_id, skill, score, success, cost_usd }) => {
    if (filter.without?.includes(delegate_id)) return
    const results = remembered(agents, agentKey(delegate_id), () => new Map<string, Sums>())
    if (filter.skill !== undefined && skill !== filter.skill) return
    const sums: Sums = results.get(task_id) ?? { score: 0, runs: 0, usd: 0, priced: 0 }
    sums.score += score ?? Number(success ?? 0)
    sums.runs++
    sums.usd += cost_usd ?? 0
    sums.priced += Number(cost_usd !== undefined)
    results.set(task_id, sums)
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
  const cells = rows.map((results) => shared.map((task) => results.get(task) as Sums))
  const costs = cells.map(costsOf)
  return {
    scores: cells.map((row) => row.map(({ score, runs }) => score / runs)),
    costs: costs.every((row) => row.length > 0) ? costs : undefined,
  }
}
