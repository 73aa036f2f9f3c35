// What `simulate --matrix` says of cascades.
import type { CascadeReplay } from '../../../simulation/index.ts'
import { asCost, asRatio, asScore, type Lines, table } from '../../output.ts'

export function cascadeLines({ name, leader, cascades }: CascadeReplay & { name: string }): Lines {
  const rows = cascades.map(({ miss_rate, hasBudget, solved, cost_usd }) => [
    `a cascade, ${miss_rate === 0 ? 'with a perfect check' : `with a check that passes ${miss_rate} of wrong answers`}${hasBudget ? ", on the leader's budget" : ''}`,
    asScore(solved),
    asRatio(solved, leader.solved),
    asCost(cost_usd),
    asRatio(cost_usd, leader.cost_usd),
  ])
  const alone = ['the best attested agent alone', asScore(leader.solved), '', asCost(leader.cost_usd), '']
  return [
    '',
    `Cascades on ${name}, attested on a random fifth of the tasks and routing the rest:`,
    '',
    table(['CALLING', 'SOLVED', '', 'COST OF A TASK', ''], [alone, ...rows]),
  ]
}
