// Rankings as slim rows that can be searched.

import type { Input, Reply } from '../../../protocol/routes/index.ts'
import { toTime } from '../../../protocol/values.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import { visibleDelegate } from '../../access/access.ts'
import { disclosedNotes, disclosedRows } from '../../access/disclosure.ts'
import { DEFAULT_PAGE } from '../../archive/paging.ts'
import type { Call } from '../../call.ts'
import { withRankings } from '../../past/as-of.ts'
import { resolveFilters } from '../routing/rankings.ts'

export async function leaderboard(
  { registry, caller }: Call,
  query: Input<'leaderboard'>,
): Promise<Reply<'leaderboard'>> {
  const { search, delegate_id, as_of, offset = 0, limit = DEFAULT_PAGE, ...asked } = query
  requireSkill(registry.state, asked.skill)
  if (delegate_id !== undefined) visibleDelegate(registry.state, caller, delegate_id)
  const filters = resolveFilters(registry.state, caller, asked)
  const text = search?.toLowerCase() ?? ''
  const isSearch = search !== undefined || delegate_id !== undefined
  const isFound = (id: string): boolean => (delegate_id ?? id) === id && id.toLowerCase().includes(text)
  return withRankings(registry, filters.skill, caller, { as_of }, (view, { time, size }) => {
    const found = view.search(filters, { time, asker: caller, offset, limit }, isSearch ? isFound : undefined)
    return {
      as_of: toTime(time),
      log_size: size,
      ...found,
      notes: disclosedNotes(registry.state, caller, found.notes),
      delegates: disclosedRows(caller, found.delegates),
    }
  })
}
