// Lists plans with their success and cost, and picks among them.
import { sortBy } from '../../../state/sort.ts'
import type { PlanLimits } from '../../rule.ts'
import { rounded } from '../arithmetic.ts'
import { PLAN_STEPS } from '../constants.ts'
import { ALL_TASKS, type Curve, passedOn, solvedOf, totalOf } from './difficulty.ts'

/** A delegate as a step in a plan. */
export interface Step {
  delegate_id: string
  /** Its chances as the first step, and as a later one. */
  first: Curve
  later: Curve
  cost_usd: number
  latency_ms: number
}

export interface Plan {
  steps: Step[]
  success: number
  cost_usd: number
}

export interface Search extends PlanLimits {
  firstSteps: readonly Step[]
  laterSteps: readonly Step[]
  missRate: number
}

/** The plan that is wanted: the cheapest that reaches `success`, or else the most successful, within `cost_usd`. */
export type Goal = Pick<Plan, 'success' | 'cost_usd'>

/** It says whether longer plans that begin with `steps` are wanted. It must copy `steps` to keep them. */
type Visit = (steps: Step[], success: number, cost_usd: number) => boolean

/** `wanted` gives the least success that is still of interest. Last steps that cannot reach it are not visited. */
function forEachPlan(search: Search, visit: Visit, wanted = (): number => 0): void {
  const { firstSteps, laterSteps, missRate, max_cost_usd, max_latency_ms } = search
  const bestChances = ALL_TASKS.map((_, level) =>
    laterSteps.reduce((best, { later }) => Math.max(best, later[level] as number), 0),
  )
  const steps: Step[] = []
  // The limits hold for a task that goes through every step, which `usd` and `ms` add up.
  const extend = (tasks: Curve, success: number, cost: number, usd: number, ms: number): void => {
    if (steps.length === PLAN_STEPS - 1 && rounded(success + solvedOf(tasks, bestChances)) < wanted()) return
    const isFirst = steps.length === 0
    const reached = totalOf(tasks)
    for (const step of isFirst ? firstSteps : laterSteps) {
      if (steps[0]?.delegate_id === step.delegate_id || steps.includes(step)) continue
      if (!isFirst && (usd + step.cost_usd > max_cost_usd || ms + step.latency_ms > max_latency_ms)) continue
      const chances = isFirst ? step.first : step.later
      const solved = success + solvedOf(tasks, chances)
      const spent = cost + reached * step.cost_usd
      steps.push(step)
      // Rounded, or the same steps in a dearer order could seem to solve more.
      if (visit(steps, rounded(solved), spent) && steps.length < PLAN_STEPS)
        extend(passedOn(tasks, chances, 1 - missRate), solved, spent, usd + step.cost_usd, ms + step.latency_ms)
      steps.pop()
    }
  }
  extend(ALL_TASKS, 0, 0, 0, 0)
}

/** Whether a plan with these figures meets the goal better than `other` does. */
export function isBetter(success: number, cost_usd: number, other: Goal | undefined, goal: Goal): boolean {
  if (cost_usd > goal.cost_usd) return false
  if (!other) return true
  const gain = Math.min(success, goal.success) - Math.min(other.success, goal.success)
  return (
    gain > 0 || (gain === 0 && (cost_usd < other.cost_usd || (cost_usd === other.cost_usd && success > other.success)))
  )
}

/** Undefined if none is within the goal's cost. */
export function bestPlan(search: Search, goal: Goal): Plan | undefined {
  let best: Plan | undefined
  const visit: Visit = (steps, success, cost_usd) => {
    if (isBetter(success, cost_usd, best, goal)) best = { steps: steps.slice(), success, cost_usd }
    return cost_usd <= (best && best.success >= goal.success ? best.cost_usd : goal.cost_usd)
  }
  forEachPlan(search, visit, () => Math.min(best?.success ?? 0, goal.success))
  return best
}

/** The plans that no other beats on both success and cost, cheapest first. */
export function frontierOf(search: Search): Plan[] {
  const plans: Plan[] = []
  forEachPlan(search, (steps, success, cost_usd) => plans.push({ steps: steps.slice(), success, cost_usd }) > 0)
  const frontier: Plan[] = []
  for (const plan of sortBy(plans, ({ cost_usd }) => cost_usd)) {
    const last = frontier.at(-1)
    if (last && plan.success <= last.success) continue
    if (last?.cost_usd === plan.cost_usd) frontier.pop()
    frontier.push(plan)
  }
  return frontier
}
