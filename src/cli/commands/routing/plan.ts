// The frontier of cascades, beside the best single delegate.
import type { Command } from 'commander'
import type { PlanFigures } from '../../../protocol/rankings.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { Plans } from '../../../protocol/routes/routing.ts'
import { addCommand, fieldsOf, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { asCost, asScore, type Cell, show, table } from '../../output.ts'
import { withFilters, withPlanOptions } from './query-options.ts'

/** A plan is shown if it solves this much more than the last one shown. --json has them all. */
const GAIN_SHOWN = 0.01

const isSame = (plan: PlanFigures, other: PlanFigures | null): boolean =>
  JSON.stringify(plan.steps) === JSON.stringify(other?.steps)

export function plansTable({ leader, chosen, plans }: Plans): string[] {
  const shown: PlanFigures[] = []
  for (const plan of plans) {
    const isGain = plan.success >= (shown.at(-1)?.success ?? -1) + GAIN_SHOWN
    if (isGain || isSame(plan, chosen) || isSame(plan, leader) || plan === plans.at(-1)) shown.push(plan)
  }
  for (const plan of [chosen, leader]) if (plan && !shown.some((other) => isSame(other, plan))) shown.push(plan)
  const rowOf = (plan: PlanFigures): Cell[] => [
    asScore(plan.success),
    asCost(plan.cost_usd),
    plan.cost_usd !== null && leader?.cost_usd ? `${(plan.cost_usd / leader.cost_usd).toFixed(2)}x` : null,
    plan.steps.join(' > '),
    [isSame(plan, chosen) && 'chosen', isSame(plan, leader) && 'the leader alone'].filter(Boolean).join(', '),
  ]
  return table(['SOLVES', 'COST', "OF LEADER'S", 'STEPS', ''], shown.map(rowOf))
}

async function plan(skill: string, options: JsonOption): Promise<void> {
  const answer = await (await connect()).plans({ ...fieldsOf<Input<'plans'>>(options), skill })
  const { miss_rate, leader, notes } = answer
  const check = miss_rate === 0 ? 'catches every wrong output' : `passes ${miss_rate} of wrong outputs (--miss-rate)`
  show(options, answer, () => [
    `${skill}: the share of tasks solved, and the mean cost of a task, with a check that ${check}`,
    leader !== null && ['', plansTable(answer)],
    notes.length > 0 && ['', notes],
  ])
}

export function addPlanCommand(program: Command): void {
  const command = addCommand(program, 'plan <skill>', 'show what cascades of cheaper delegates would solve and cost', [
    'vouchlog plan code-repair',
    'vouchlog plan code-repair --miss-rate 0 --budget-usd 0.5',
  ])
  withFilters(withPlanOptions(command)).action(plan)
}
