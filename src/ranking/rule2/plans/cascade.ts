// A decision that is a plan, and the frontier of plans that it is taken from.
import { fail, quote } from '../../../protocol/errors.ts'
import type { Frontier, PlanFigures } from '../../../protocol/rankings.ts'
import type { Choice } from '../../rule.ts'
import { rounded } from '../arithmetic.ts'
import { choose } from '../decisions/choose.ts'
import type { Candidates } from '../decisions/context.ts'
import { alone, isOverBudget, type Option, type PlanContext, planningOf, safePlan } from './planner.ts'
import { frontierOf, type Plan } from './search.ts'
import { affordableTrial, isTrialDue, outsiders, trialPlan } from './trials.ts'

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

function failOverBudget({ steps, cost_usd }: Plan, { query }: PlanContext): never {
  const cheapest = `${quote(steps[0]?.delegate_id)}, costs ${Number(cost_usd.toPrecision(3))}`
  return fail(
    'EMPTY_POOL',
    `budget_usd ${query.budget_usd} rules out every plan for ${quote(query.skill)}: the cheapest delegate, ${cheapest}`,
  )
}

export function chooseCascade(candidates: Candidates, context: PlanContext): Choice {
  const mayBeTrial = isTrialDue(context)
  const planning = planningOf(candidates, context, mayBeTrial ? outsiders(candidates, context) : [])
  const safe = safePlan(planning, context)
  if (safe && isOverBudget(safe, planning, context))
    return choiceOf(affordableTrial(candidates, context) ?? failOverBudget(safe, context), 'explore')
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
  const safe = safePlan(planning, context)
  const chosen = safe && isOverBudget(safe, planning, context) ? undefined : (safe ?? leader)
  return {
    leader: leader ? figuresOf(leader) : null,
    chosen: chosen ? figuresOf(chosen) : null,
    plans: frontierOf(planning.search).map(figuresOf),
    singles: (planning.search.firstSteps as Option[]).map((option) => figuresOf(alone(option))),
  }
}
