// A decision that is a plan, and the frontier of plans that it is taken from.
import type { Frontier, PlanFigures } from '../../../protocol/rankings.ts'
import type { Choice } from '../../rule.ts'
import { rounded } from '../arithmetic.ts'
import { choose } from '../decisions/choose.ts'
import type { Candidates } from '../decisions/context.ts'
import { type Option, type PlanContext, planningOf, safePlan } from './planner.ts'
import { frontierOf, type Plan } from './search.ts'
import { isTrialDue, outsiders, trialPlan } from './trials.ts'

const alone = (option: Option): Plan => ({ steps: [option], success: option.success, cost_usd: option.cost_usd })

function figuresOf({ steps, success, cost_usd }: Plan): PlanFigures {
  const options = steps as Option[]
  return {
    steps: options.map(({ delegate_id }) => delegate_id),
    success: rounded(success),
    // Calls can cost millionths of a dollar.
    cost_usd: options.every(({ isPriced }) => isPriced) ? Math.round(cost_usd * 1e10) / 1e10 : null,
  }
}

function choiceOf(plan: Plan, basis: string): Choice {
  const { steps, ...expected } = figuresOf(plan)
  const { delegate_id, row } = plan.steps[0] as Option
  return { delegate_id, fallbacks: steps.slice(1), basis, low: row.quality?.low ?? 0, expected }
}

export function chooseCascade(candidates: Candidates, context: PlanContext): Choice {
  const mayBeTrial = isTrialDue(context)
  const planning = planningOf(candidates, context, mayBeTrial ? outsiders(candidates, context) : [])
  const safe = safePlan(planning, context)
  if (safe) {
    const trial = mayBeTrial ? trialPlan(planning, safe, context) : undefined
    return trial ? choiceOf(trial, 'explore') : choiceOf(safe, 'plan')
  }
  // With nothing to plan on, an ordinary decision gathers the evidence and the costs.
  const { delegate_id, basis } = choose(candidates, context)
  const { options } = planningOf(candidates, context, [candidates.find(delegate_id)?.row ?? []].flat())
  return choiceOf(alone(options.find((option) => option.delegate_id === delegate_id) as Option), basis)
}

export function frontierAmong(candidates: Candidates, context: PlanContext): Frontier {
  const planning = planningOf(candidates, context)
  const leader = planning.leader && alone(planning.leader)
  const chosen = safePlan(planning, context) ?? leader
  return {
    leader: leader ? figuresOf(leader) : null,
    chosen: chosen ? figuresOf(chosen) : null,
    plans: frontierOf(planning.search).map(figuresOf),
  }
}
