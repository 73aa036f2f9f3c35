// The part of a frontier that is worth a reader's time.
import type { Frontier, PlanFigures } from '../rankings.ts'

/** A plan is shown if it solves this much more than the last one shown. */
const GAIN_SHOWN = 0.01

export const isSamePlan = (plan: PlanFigures, other: PlanFigures | null): boolean =>
  JSON.stringify(plan.steps) === JSON.stringify(other?.steps)

/** Cheapest first. The chosen plan and the leader are always there, last if other plans beat them. */
export function notablePlans({ leader, chosen, plans }: Frontier): PlanFigures[] {
  const shown: PlanFigures[] = []
  for (const plan of plans) {
    const isGain = plan.success >= (shown.at(-1)?.success ?? -1) + GAIN_SHOWN
    if (isGain || isSamePlan(plan, chosen) || isSamePlan(plan, leader) || plan === plans.at(-1)) shown.push(plan)
  }
  for (const plan of [chosen, leader]) if (plan && !shown.some((other) => isSamePlan(other, plan))) shown.push(plan)
  return shown
}

/** What the chosen plan gains or gives up against the leader alone. There is nothing to say if it is the leader. */
export function savingInWords({ leader, chosen }: Frontier): string | undefined {
  if (!leader?.cost_usd || !chosen || chosen.cost_usd === null || isSamePlan(chosen, leader)) return undefined
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`
  const change = chosen.cost_usd / leader.cost_usd - 1
  const cost = `costs ${percent(Math.abs(change))} ${change > 0 ? 'more' : 'less'} than ${leader.steps[0]} alone`
  return `The chosen plan ${cost}, and is expected to solve ${percent(chosen.success)} of tasks against ${percent(leader.success)}.`
}
