// The frontier of cascades, beside the best single delegate.
import type { Command } from 'commander'
import type { PlanFigures } from '../../../protocol/rankings.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { Plans } from '../../../protocol/routes/routing.ts'
import { isSamePlan, notablePlans, savingInWords } from '../../../protocol/text/plans.ts'
import { addCommand, fieldsOf, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { asCost, asRatio, asScore, type Cell, show, table } from '../../output.ts'
import { withFilters, withPlanOptions } from './query-options.ts'

export function plansTable(answer: Plans): string[] {
  const { leader, chosen } = answer
  const rowOf = (plan: PlanFigures): Cell[] => [
    asScore(plan.success),
    asCost(plan.cost_usd),
    asRatio(plan.cost_usd, leader?.cost_usd),
    [isSamePlan(plan, chosen) && 'chosen', isSamePlan(plan, leader) && 'leader'].filter(Boolean).join(', '),
    // Last, since three models' names can be wider than a terminal.
    plan.steps.join(' > '),
  ]
  return table(['SOLVES', 'COST', "OF LEADER'S", '', 'STEPS'], notablePlans(answer).map(rowOf))
}

async function plan(skill: string, options: JsonOption): Promise<void> {
  const answer = await (await connect()).plans({ ...fieldsOf<Input<'plans'>>(options), skill })
  const { miss_rate, leader } = answer
  const notes = [savingInWords(answer) ?? [], answer.notes].flat()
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
