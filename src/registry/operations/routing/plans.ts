// The frontier of cascades for a skill. Nothing is logged.
import { quote } from '../../../protocol/errors.ts'
import { DEFAULT_MISS_RATE, type Frontier } from '../../../protocol/rankings.ts'
import { toTime } from '../../../protocol/values.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import { scopeOf } from '../../access/access.ts'
import type { Handlers } from '../../call.ts'
import { withRankings } from '../../past/as-of.ts'
import { resolveFilters } from './filters.ts'

function notesOn({ leader, chosen, plans }: Frontier, hasBudget: boolean): string[] {
  if (!leader) return ['No available delegate has independent evidence, so there is no plan.']
  const measure = 'Attest a cost_per_call_usd, or report cost_usd with each task.'
  if (plans.length === 0) return [`No delegate has a known cost, so a cascade takes the leader alone. ${measure}`]
  if (!chosen) return ['No plan is within the budget.']
  if (leader.cost_usd === null)
    return [`The cost of the leader, ${quote(leader.steps[0])}, is not known, so it is in no plan. ${measure}`]
  if (chosen.steps.join() !== leader.steps.join()) return []
  return hasBudget
    ? ['No plan within the budget solves more tasks than the leader does alone.']
    : ['No cheaper plan solves as many tasks as the leader does alone.']
}

export const planHandlers = {
  async plans({ registry, caller }, asked) {
    const { skill, miss_rate = DEFAULT_MISS_RATE } = asked
    requireSkill(registry.state, skill)
    const query = scopeOf(caller, resolveFilters(registry.state, caller, asked))
    return withRankings(registry, skill, caller, {}, (_, { time, size }) => {
      const frontier = registry.live.ranker.frontier(query, { time, asker: caller })
      return {
        skill,
        as_of: toTime(time),
        log_size: size,
        miss_rate,
        notes: notesOn(frontier, asked.budget_usd !== undefined),
        ...frontier,
      }
    })
  },
} satisfies Partial<Handlers>
