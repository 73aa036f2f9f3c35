// Sets out a cascade's choices: the steps that it may use, the leader that it must match, and the plan that does so.
import { extended } from '../../../protocol/extended.ts'
import { DEFAULT_MISS_RATE } from '../../../protocol/rankings.ts'
import { currentModel } from '../../../state/parties/models.ts'
import { sortBy } from '../../../state/sort.ts'
import type { PlanLimits } from '../../rule.ts'
import { rounded } from '../arithmetic.ts'
import { BUDGET, CAUTION, PLAN_SHORTLIST, PLAN_STEPS } from '../constants.ts'
import { type Candidates, type DecisionContext, isFallback } from '../decisions/context.ts'
import { isBelowFloor } from '../decisions/min-trust.ts'
import { reportsBy } from '../evidence/projection.ts'
import type { SkillContext } from '../evidence/sources.ts'
import { fadedTo, type StepHistory, stepHistoryOf } from '../evidence/step-history.ts'
import type { Assessment } from '../scores/assess.ts'
import { type Chances, chancesAt, fitAbilities, type Measured, type StepBelief } from './abilities.ts'
import { estimateCosts } from './costs.ts'
import { bestPlan, type Goal, type Plan, type Search, type Step } from './search.ts'
import { mostUseful, usefulness } from './shortlist.ts'
import type { StepEvidence } from './step-evidence.ts'

export interface PlanContext extends DecisionContext {
  limits: PlanLimits
  history: StepHistory
  /** The asker's reports in the skill so far. */
  clock: number
  evidenceOf(row: Assessment): StepEvidence
}

export function planContextOf(
  { state, skill }: SkillContext,
  decision: DecisionContext,
  limits: PlanLimits,
  evidenceOf: PlanContext['evidenceOf'],
): PlanContext {
  const [history, clock] = [
    stepHistoryOf(state, skill, decision.askerId),
    reportsBy(state, skill).get(decision.askerId),
  ]
  return extended(decision, { limits, history, clock: clock ?? 0, evidenceOf })
}

/** A candidate, and what is believed of it on the asker's work. */
export interface Option extends Step, Chances {
  row: Assessment
  evidence: StepEvidence
  belief: StepBelief
  /** If not, its cost is given as 0. */
  isPriced: boolean
  /** Whether a plan may rely on it: it is available, and has trusted evidence. */
  isSound: boolean
}

export interface Planning {
  options: Option[]
  /** The one that solves the most alone. It is absent if no candidate is sound. */
  leader: Option | undefined
  search: Search
  goal: Goal
}

const trustOf = ({ quality }: Assessment): number => quality?.low ?? 0

/** The most trusted, and the most useful at each price. Evidence that peers alone could have given earns no place. */
function shortlistOf(candidates: Candidates, { policy }: PlanContext): Assessment[] {
  const isUseful = usefulness(trustOf)
  const useful = candidates.cheapest((row) => row.weight > policy.peer_cap && !row.isDown && isUseful(row))
  return [...candidates.leaders.slice(0, PLAN_STEPS), ...mostUseful(useful, trustOf, PLAN_SHORTLIST.read)]
}

/** The delegates that the asker's plans have used inform the fit even when they are not candidates. */
function optionsAmong(rows: Assessment[], candidates: Candidates, context: PlanContext): Option[] {
  const { query, history, clock, evidenceOf } = context
  const used = history.records.flatMap((record) => {
    const found = candidates.find(record.delegate_id)
    const isCurrent = found && currentModel(found.row.subject.delegate).keys.includes(record.model)
    return isCurrent ? extended(found, { record: fadedTo(record, clock) }) : []
  })
  const all = [...used, ...rows.map((row) => ({ row, isCandidate: true, record: undefined }))].filter(
    ({ row }, place, listed) => listed.findIndex((other) => other.row === row) === place,
  )
  const measured = all.map(
    ({ row, record }): Measured => ({ delegate_id: row.delegate_id, evidence: evidenceOf(row), record }),
  )
  const missRate = query.miss_rate ?? DEFAULT_MISS_RATE
  const { means, sds, later } = fitAbilities(measured, missRate)
  // A bonus for coming later could be had by putting a useless step first.
  const laterOffset = Math.min(0, later)
  const costs = estimateCosts(measured)
  const options: Option[] = []
  for (const [place, { row, isCandidate }] of all.entries()) {
    if (!isCandidate) continue
    const { evidence } = measured[place] as Measured
    const belief = {
      ability: means[place] as number,
      sd: sds[place] as number,
      laterOffset,
      share: evidence.share,
    }
    const { first, later: asLater, success } = chancesAt(belief, -(CAUTION.step + CAUTION.perMiss * missRate))
    options.push({
      delegate_id: row.delegate_id,
      first,
      later: asLater,
      success,
      cost_usd: costs[place] ?? 0,
      latency_ms: row.latency_ms ?? 0,
      row,
      evidence,
      belief,
      isPriced: costs[place] !== null,
      isSound: evidence.weight + evidence.count > 0 && !row.isDown && !isBelowFloor(row, context),
    })
  }
  return options
}

/** `extra` are further candidates to appraise. */
export function planningOf(candidates: Candidates, context: PlanContext, extra: Assessment[] = []): Planning {
  const { query, limits, history } = context
  const options = optionsAmong([...shortlistOf(candidates, context), ...extra], candidates, context)
  const sound = sortBy(
    options.filter(({ isSound }) => isSound),
    ({ cost_usd, isPriced }) => (isPriced ? cost_usd : Number.MAX_VALUE),
  )
  const leader = sound.reduce<Option | undefined>(
    (best, one) => (best && best.success >= one.success ? best : one),
    undefined,
  )
  if (leader) Object.assign(leader, chancesAt(leader.belief, -CAUTION.leader))
  const priced = sound.filter(({ isPriced }) => isPriced)
  const steps = mostUseful(priced, ({ success }) => success, PLAN_SHORTLIST.searched)
  if (leader?.isPriced && !steps.includes(leader)) steps.push(leader)
  const search = {
    firstSteps: steps,
    laterSteps: steps,
    missRate: query.miss_rate ?? DEFAULT_MISS_RATE,
    max_cost_usd: limits.max_cost_usd,
    max_latency_ms: Math.min(limits.max_latency_ms, query.max_latency_ms ?? Number.POSITIVE_INFINITY),
  }
  const goal =
    query.budget_usd === undefined
      ? { success: rounded(leader?.success ?? 0), cost_usd: Number.POSITIVE_INFINITY }
      : { success: 1, cost_usd: query.budget_usd - Math.max(0, history.overspend) / BUDGET.repaidTasks }
  return { options, leader, search, goal }
}

export const alone = (option: Option): Plan => ({ steps: [option], success: option.success, cost_usd: option.cost_usd })

/** The plan for the goal, or the cheapest if none is within the budget. It is undefined where costs are not known. */
export function safePlan({ search, goal }: Planning, { query }: PlanContext): Plan | undefined {
  const plan = bestPlan(search, goal)
  if (query.budget_usd === undefined) return plan && plan.success >= goal.success ? plan : undefined
  const cheapest = search.firstSteps[0] as Option | undefined
  return plan ?? (cheapest && alone(cheapest))
}

export function isOverBudget({ steps, cost_usd }: Plan, { goal }: Planning, { query }: PlanContext): boolean {
  // A step that is decided alone, to reserve its exposure, was within the budget of its plan.
  if (query.budget_usd === undefined || (isFallback(query) && query.delegates?.length === 1)) return false
  const { row, evidence } = steps[0] as Option
  // A refused router makes no calls that could lower an estimate, so a few dear tasks must not stop it. Published
  // prices count until the overspend is too large to repay.
  const prices = goal.cost_usd > 0 ? [cost_usd, row.cost_per_call_usd, evidence.cost] : [cost_usd]
  return prices.every((price) => price === null || price > (query.budget_usd as number))
}
