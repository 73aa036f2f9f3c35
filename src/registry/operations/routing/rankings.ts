// Rankings: in full for routers, and as slim rows that can be searched for the console.
import { toTime } from '../../../protocol/values.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import { visibleDelegate } from '../../access/access.ts'
import { disclosedNotes, disclosedRows } from '../../access/disclosure.ts'
import { DEFAULT_PAGE } from '../../archive/paging.ts'
import { type Handlers, Serialised } from '../../call.ts'
import { cursorAfter, isPresent, pageOfRanking, withRankings } from '../../past/as-of.ts'
import { resolveFilters } from './filters.ts'

const DEFAULT_LIMIT = 10
/** How old the `as_of` of a cached answer may be when nothing else in it would differ. */
const ANSWER_LIFE_MS = 1000

export const rankingHandlers = {
  async rank({ registry, caller }, query) {
    const { state, ledger, rankingCache } = registry
    const key = isPresent(query) && query.cursor === undefined && `${caller.id}\n${JSON.stringify(query)}`
    const cached = key && rankingCache.get(key, state.size, ledger.now())
    if (cached) return new Serialised(cached)

    const { as_of, log_size, cursor, limit = DEFAULT_LIMIT, ...asked } = query
    const { offset, when } = pageOfRanking(cursor, { as_of, log_size })
    const { skill } = asked
    requireSkill(state, skill)
    const filters = resolveFilters(state, caller, asked)
    const { head, delegates, until } = await withRankings(registry, skill, caller, when, (ranked, asOf) => {
      const { time, size } = asOf
      const ranking = ranked.rank(filters, { time, asker: caller, offset, limit })
      const { delegates, total, scale, valid_until } = ranking
      const notes = disclosedNotes(state, caller, ranking.notes)
      const next_cursor = cursorAfter(offset + limit, total, asOf)
      const { policy_index } = ranked.state.settings
      const head = { skill, as_of: toTime(time), log_size: size, policy_index, total, scale, notes, next_cursor }
      return { head, delegates, until: Math.min(valid_until, time + ANSWER_LIFE_MS) }
    })
    const json = await rankingCache.serialise(head, disclosedRows(caller, delegates), caller)
    if (key) rankingCache.set(key, head.log_size, until, json)
    return new Serialised(json.join(''))
  },

  async leaderboard({ registry, caller }, { search, delegate_id, as_of, offset = 0, limit = DEFAULT_PAGE, ...asked }) {
    const { state } = registry
    requireSkill(state, asked.skill)
    if (delegate_id !== undefined) visibleDelegate(state, caller, delegate_id)
    const filters = resolveFilters(state, caller, asked)
    const text = search?.toLowerCase() ?? ''
    const isSearch = search !== undefined || delegate_id !== undefined
    const isFound = (id: string): boolean => (delegate_id ?? id) === id && id.toLowerCase().includes(text)
    return withRankings(registry, filters.skill, caller, { as_of }, (ranked, { time, size }) => {
      const found = ranked.search(filters, { time, asker: caller, offset, limit }, isSearch ? isFound : undefined)
      const notes = disclosedNotes(state, caller, found.notes)
      const good_enough = ranked.goodEnough(filters, { time, asker: caller })
      return {
        as_of: toTime(time),
        log_size: size,
        ...found,
        good_enough,
        notes,
        delegates: disclosedRows(caller, found.delegates),
      }
    })
  },
} satisfies Partial<Handlers>
