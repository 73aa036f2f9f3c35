// What cascades would have solved and cost on real results, on tasks that the delegates were not attested on.
import type { DecisionQuery } from '../protocol/rankings.ts'
import { DEFAULT_POLICY, type Policy } from '../protocol/stored/policy.ts'
import { ACCEPT } from '../ranking/rule2/constants.ts'
import { stepAt } from '../state/observations/steps.ts'
import { meanOf, sumOf } from './arithmetic.ts'
import { FoldDriver } from './drivers/fold-driver.ts'
import { Random } from './random.ts'
import { type Matrix, splitTasks } from './scenarios/replay.ts'

export interface PricedMatrix {
  scores: Matrix
  /** In dollars, in the same places as the scores. */
  costs: Matrix
}

export interface CascadeSetting {
  /** The share of wrong answers that the check passes. The router is told the truth. */
  miss_rate: number
  /** Whether the leader's attested cost is given as the budget. */
  hasBudget: boolean
}

/** Means over tasks and seeds. */
export interface Outcome {
  solved: number
  cost_usd: number
}

export interface CascadeReplay {
  /** Always calling the delegate with the best attested score. */
  leader: Outcome
  cascades: (CascadeSetting & Outcome)[]
}

const SETTINGS: CascadeSetting[] = [
  { miss_rate: 0, hasBudget: false },
  { miss_rate: 0, hasBudget: true },
  { miss_rate: 0.2, hasBudget: false },
]
const [ISSUER, ROUTER] = ['issuer', 'router']

const cell = (matrix: Matrix, agent: number, task: number): number => matrix[agent]?.[task] as number

export const meanOutcome = (outcomes: Outcome[]): Outcome => ({
  solved: meanOf(outcomes.map(({ solved }) => solved)),
  cost_usd: meanOf(outcomes.map(({ cost_usd }) => cost_usd)),
})

export const alone = ({ scores, costs }: PricedMatrix, agent: number, tasks: number[]): Outcome => ({
  solved: sumOf(tasks, (task) => cell(scores, agent, task)) / tasks.length,
  cost_usd: sumOf(tasks, (task) => cell(costs, agent, task)) / tasks.length,
})

function attestedRegistry(attested: Outcome[], sample_size: number, policy: Policy, random: Random): FoldDriver {
  const driver = new FoldDriver(policy, random)
  driver.enrol(ISSUER, 'issuer')
  driver.enrol(ROUTER, 'router')
  for (const [agent, { solved, cost_usd }] of attested.entries()) {
    const delegate_id = String(agent)
    driver.enrol(delegate_id, 'delegate')
    driver.card(delegate_id, 'v1', solved)
    driver.attest(ISSUER, {
      delegate_id,
      benchmark: 'sample',
      quality_score: solved,
      sample_size,
      cost_per_call_usd: cost_usd,
    })
  }
  return driver
}

/** Runs one task's plan as the client's loop does. The router sees only what its check says. */
function runTask(
  driver: FoldDriver,
  matrix: PricedMatrix,
  task: number,
  query: Partial<DecisionQuery>,
  random: Random,
): Outcome {
  const { delegate_id, fallbacks } = driver.logDecision(ROUTER, query)
  const steps = [delegate_id, ...fallbacks]
  const outcome = { solved: 0, cost_usd: 0 }
  let best = 0
  for (const [place, id] of steps.entries()) {
    const { solved, cost_usd } = alone(matrix, Number(id), [task])
    const score = solved < ACCEPT && random.chance(query.miss_rate ?? 0) ? 1 : solved
    const step = stepAt(steps.slice(0, place), steps.slice(place + 1), query.budget_usd)
    driver.observe(ROUTER, [
      { task_id: String(task), delegate_id: id, score, cost_usd, step, fallback: place > 0 || undefined },
    ])
    outcome.cost_usd += cost_usd
    if (score >= best) [best, outcome.solved] = [score, solved]
    if (score >= ACCEPT) break
  }
  return outcome
}

export function replayCascades(matrix: PricedMatrix, seeds: number, policy = DEFAULT_POLICY): CascadeReplay {
  const runs = Array.from({ length: seeds }, (_, seed) => {
    const { sample, live } = splitTasks(matrix.scores, new Random(`cascades ${seed}`))
    const attested = matrix.scores.map((_, agent) => alone(matrix, agent, sample))
    const leader = attested.reduce((best, one) => (one.solved > best.solved ? one : best))
    const cascades = SETTINGS.map(({ miss_rate, hasBudget }) => {
      const random = new Random(`decisions ${seed}`)
      const driver = attestedRegistry(attested, sample.length, policy, random)
      const query = { strategy: 'cascade', miss_rate, budget_usd: hasBudget ? leader.cost_usd : undefined } as const
      return meanOutcome(live.map((task) => runTask(driver, matrix, task, query, random)))
    })
    return { leader: alone(matrix, attested.indexOf(leader), live), cascades }
  })
  return {
    leader: meanOutcome(runs.map(({ leader }) => leader)),
    cascades: SETTINGS.map((setting, place) => ({
      ...setting,
      ...meanOutcome(runs.map(({ cascades }) => cascades[place] as Outcome)),
    })),
  }
}
