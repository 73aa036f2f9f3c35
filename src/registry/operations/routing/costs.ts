// Trust against cost. Every judgement is made among all that pass the filters, as a decision's would be.
import { toTime } from '../../../protocol/values.ts'
import { beatenAmong, pricedAmong } from '../../../read-models/cost-frontier.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import { disclosedNotes, disclosedRows } from '../../access/disclosure.ts'
import type { Handler } from '../../call.ts'
import { withRankings } from '../../past/as-of.ts'
import { resolveFilters } from './filters.ts'

const LISTED = 300

export const costs: Handler<'costs'> = async ({ registry, caller }, { search = '', as_of, ...asked }) => {
  const { state } = registry
  requireSkill(state, asked.skill)
  const filters = resolveFilters(state, caller, asked)
  const text = search.toLowerCase()
  return withRankings(registry, filters.skill, caller, { as_of }, (ranked, { time, size }) => {
    const context = { time, asker: caller, offset: 0, limit: LISTED }
    const priced = pricedAmong(ranked.candidates(filters, context))
    const beaten = beatenAmong(priced)
    const good_enough = ranked.goodEnough(filters, context)
    const cheapest = ranked.search({ ...filters, strategy: 'cost' }, { ...context, limit: 1 })
    const [pick = null] = pricedAmong(cheapest.delegates)

    const matches = priced.map(({ delegate_id }) => delegate_id).filter((id) => id.toLowerCase().includes(text))
    const unbeaten = matches.filter((id) => !beaten.has(id))
    const byInterest = new Set([...matches.filter((id) => id === pick?.delegate_id), ...unbeaten, ...matches])
    const listed = new Set([...byInterest].slice(0, LISTED))
    const { total, scale, notes, delegates } = ranked.search(filters, context, (id) => listed.has(id))
    return {
      as_of: toTime(time),
      log_size: size,
      total,
      priced: priced.length,
      matches: matches.length,
      unbeaten: unbeaten.length,
      good_enough,
      pick,
      scale,
      notes: disclosedNotes(state, caller, notes),
      delegates: disclosedRows(caller, delegates).map((row) => ({
        ...row,
        beaten_by: beaten.get(row.delegate_id) ?? null,
      })),
    }
  })
}
