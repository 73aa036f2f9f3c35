// Real results, replayed: each pick scores what that agent really scored on that task.
import { sumOf } from '../trust/statistics.ts'
import { type Agent, LONE_ROUTER, type Scenario } from './world.ts'

/** A row of scores for each agent, with the same tasks in the same order in every row. */
type Matrix = readonly (readonly number[])[]

const meanOn = (row: readonly number[], tasks: number[]): number =>
  sumOf(tasks, (task) => row[task] as number) / tasks.length

export function realReplay(matrix: Matrix, name = 'Real replay'): Scenario {
  return {
    name,
    what: 'the weakest third inflate, all are attested on a random fifth of the tasks, one router sends the rest',
    target: 0.98,
    async play(world) {
      const tasks = [...(matrix[0] ?? []).keys()]
      const rows = matrix.toSorted((a, b) => meanOn(a, tasks) - meanOn(b, tasks))
      const live = world.random.shuffled(tasks)
      const sample = live.splice(0, Math.ceil(tasks.length / 5))
      const inflation = (place: number): number => (place < rows.length / 3 ? world.random.between(0.35, 0.45) : 0)
      const agents = await world.join(
        rows.map((row) => meanOn(row, tasks)),
        inflation,
      )
      const rowOf = (agent: Agent): readonly number[] => rows[agents.indexOf(agent)] as number[]
      await world.benchmark(agents, { samples: sample.length, score: (agent) => meanOn(rowOf(agent), sample) })
      const outcome = (agent: Agent): number => rowOf(agent)[live.pop() as number] as number
      await world.route({ tasks: live.length, routers: LONE_ROUTER, outcome })
    },
  }
}
