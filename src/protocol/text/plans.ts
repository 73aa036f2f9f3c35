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
