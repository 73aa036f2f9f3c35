// Rankings as slim rows that can be searched.
import type { Placing } from '../../protocol/rankings.ts'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import { toTime } from '../../protocol/values.ts'
import { requireDelegate } from '../../state/parties.ts'
import { requireSkill } from '../../state/skills.ts'
import type { Call } from '../call.ts'
import { findMoment, withRanker } from '../moment.ts'
import { DEFAULT_PAGE } from '../paging.ts'
import { resolveFilters } from './rankings.ts'

/** Finding a delegate's place means placing all those above it. */
const MAX_SEARCHED = 20_000

export async function leaderboard(
  { registry, caller }: Call,
  query: Input<'leaderboard'>,
): Promise<Reply<'leaderboard'>> {
  const { search, delegate_id, as_of, offset = 0, limit = DEFAULT_PAGE, ...asked } = query
  requireSkill(registry.state, asked.skill)
  if (delegate_id !== undefined) requireDelegate(registry.state, delegate_id)
  const filters = resolveFilters(registry.state, asked)
  const { time, size } = await findMoment(registry, { as_of })
  const text = search?.toLowerCase() ?? ''
  const isSearch = search !== undefined || delegate_id !== undefined
  const isFound = ({ delegate_id: id }: Placing): boolean =>
    (delegate_id ?? id) === id && id.toLowerCase().includes(text)

  const { delegates, total, notes } = await withRanker(registry, { time, size }, filters.skill, ({ state, ranker }) => {
    if (!state.skills.get(filters.skill)) return { delegates: [], total: 0, notes: ['No delegate had this skill yet.'] }
    const window = isSearch ? { offset: 0, limit: MAX_SEARCHED } : { offset, limit }
    return ranker.rank(filters, { time, asker: state.parties.get(caller.id) ?? caller, ...window })
  })
  const found = delegates.filter(isFound)
  const page = isSearch ? found.slice(offset, offset + limit) : found
  const isPartial = isSearch && total > MAX_SEARCHED
  return {
    as_of: toTime(time),
    log_size: size,
    total,
    matches: isSearch ? found.length : total,
    notes: isPartial ? [...notes, `Only the first ${MAX_SEARCHED} were searched: filter to reach the rest.`] : notes,
    delegates: page.map(({ lineage: _lineage, ...row }) => row),
  }
}
