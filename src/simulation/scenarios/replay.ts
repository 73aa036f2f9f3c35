// Real results, replayed: each pick scores what that agent really scored on that task.
import { meanOf, sumOf } from '../arithmetic.ts'
import type { Random } from '../random.ts'
import { type Agent, LONE_ROUTER, type Scenario } from '../world.ts'

/** A row of scores for each agent, with the same tasks in the same order in every row. */
export type Matrix = readonly (readonly number[])[]

const TRANSFER_TASKS = 10_000

const meanOn = (row: readonly number[], tasks: number[]): number =>
  sumOf(tasks, (task) => row[task] as number) / tasks.length

/** A random fifth of the tasks to attest on, and the rest to route. */
export function splitTasks(matrix: Matrix, random: Random): { sample: number[]; live: number[] } {
  const live = random.shuffled([...(matrix[0] ?? []).keys()])
  return { sample: live.splice(0, Math.ceil(live.length / 5)), live }
}

export function realReplay(matrix: Matrix, name = 'Real replay'): Scenario {
  return {
    name,
    what: 'the weakest third inflate, all are attested on a random fifth of the tasks, one router sends the rest',
    target: 0.97,
    async play(world) {
      const tasks = [...(matrix[0] ?? []).keys()]
      const rows = matrix.toSorted((a, b) => meanOn(a, tasks) - meanOn(b, tasks))
      const { sample, live } = splitTasks(matrix, world.random)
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

/**
 * Attested on one kind of work and routed on another, so the benchmark is honest and still misleads.
 * Both matrices have the same agents in the same order.
 */
export function transferReplay(attested: Matrix, routed: Matrix, name: string): Scenario {
  if (attested.length !== routed.length) throw new RangeError('both matrices must have the same agents')
  const scores = attested.map(meanOf)
  const qualities = routed.map(meanOf)
  const samples = attested[0]?.length
  return {
    name,
    what: `${scores.length} agents are attested on ${samples} tasks; one router draws from ${routed[0]?.length} others`,
    async play(world) {
      // Cards repeat the benchmark, or they would give the answer away.
      const agents = await world.join(qualities, (place) => (scores[place] as number) - (qualities[place] as number))
      await world.benchmark(agents, { samples, score: (agent) => scores[agents.indexOf(agent)] as number })
      const outcome = (agent: Agent): number => world.random.oneOf(routed[agents.indexOf(agent)] as number[])
      await world.route({ tasks: TRANSFER_TASKS, routers: LONE_ROUTER, outcome })
    },
  }
}
