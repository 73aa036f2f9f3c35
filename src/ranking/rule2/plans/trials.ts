// A cascade's trials. The delegate on trial goes first, so the check and the later steps cover its mistakes.
import ln from '@stdlib/math-base-special-ln'
import { NEWCOMER, PLAN_TRIALS } from '../constants.ts'
import { meetsStrangers } from '../decisions/bet.ts'
import { type Candidates, mayExplore, mayTry } from '../decisions/context.ts'
import { draw, drawPlace } from '../decisions/draws.ts'
import { isBelowFloor } from '../decisions/min-trust.ts'
import { shareAt } from '../decisions/router-trends.ts'
import type { Assessment } from '../scores/assess.ts'
import { chancesAt } from './abilities.ts'
import { alone, type Option, type PlanContext, type Planning, planningOf } from './planner.ts'
import { bestPlan, isBetter, type Plan } from './search.ts'

export function isTrialDue(context: PlanContext): boolean {
  const { seed, policy, unscored, patience } = context
  return (
    mayExplore(context) &&
    unscored() <= patience &&
    draw(seed, 'sourceSet') < PLAN_TRIALS.share * policy.exploration_budget
  )
}

/** The candidates that no shortlist would have: the latest to declare a model, and one at random. */
export function outsiders(
  { newest, at, scored, count }: Candidates,
  { seed, unattestedTried }: PlanContext,
): Assessment[] {
  const meets = scored < count && meetsStrangers(seed, 0, unattestedTried)
  return [...newest(NEWCOMER.count), at(drawPlace(seed, 'anyone', meets ? scored : 0, meets ? count : scored))]
}

/** For a budget that no plan fits: a delegate that may fit it, since it is untried, or was down or unscored. */
export function affordableTrial(candidates: Candidates, context: PlanContext): Plan | undefined {
  if (!mayExplore(context)) return undefined
  const { options } = planningOf(candidates, context, [...candidates.leaders, ...outsiders(candidates, context)])
  const affordable = options.filter(
    ({ cost_usd, isPriced, evidence, row }) =>
      (isPriced ? cost_usd <= (context.query.budget_usd as number) : evidence.count === 0) &&
      !isBelowFloor(row, context),
  )
  const tried = affordable.find(({ row }) => !row.isDown) ?? affordable[0]
  return tried && alone(tried)
}

/** A plan that begins with a delegate which, were it as good as it may be, would improve on `safe` or lead. */
export function trialPlan(
  { options, leader, search, goal }: Planning,
  safe: Plan,
  context: PlanContext,
): Plan | undefined {
  // In standard deviations. It varies, so that one unlucky start does not bury a delegate.
  const hope = PLAN_TRIALS.hope * Math.sqrt(-ln(draw(context.seed, 'stake')))
  const hopeful = options
    .filter(
      (option) =>
        option !== safe.steps[0] && (option.isPriced || !option.evidence.isTried) && mayTry(option.row, context),
    )
    .map((option) => ({
      ...option,
      ...chancesAt({ ...option.belief, share: shareAt(option.evidence.trends, context.index) }, hope),
    }))
  const dream = bestPlan({ ...search, firstSteps: hopeful }, goal)
  const mayLead = ({ success, row, evidence }: Option): boolean =>
    (row.isDown || evidence.share < 1 || evidence.weight + evidence.count < PLAN_TRIALS.tasks) &&
    success > (leader?.success ?? 0)
  const tried =
    hopeful.find(mayLead) ?? (dream && isBetter(dream.success, dream.cost_usd, safe, goal) ? dream.steps[0] : undefined)
  // The rest of the plan assumes no such luck.
  return (
    tried &&
    bestPlan({ ...search, firstSteps: options.filter(({ delegate_id }) => delegate_id === tried.delegate_id) }, goal)
  )
}
