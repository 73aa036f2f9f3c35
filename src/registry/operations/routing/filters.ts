// Checks the parties that a query names, so that a mistyped filter cannot pass for an empty result.
import { fail, within } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { Filters } from '../../../protocol/rankings.ts'
import { requireDelegate, requireIssuer } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { VISITOR, visibleDelegate } from '../../access/access.ts'

/** Ids may hold commas, so a value is a list only when it is not an id. */
export function resolveDelegates(state: State, caller: Party, field: string, values: string[]): string[] {
  const ids = values.flatMap((id) => (state.parties.get(id) ? id : id.split(',')))
  if (ids.length > LIMITS.batchItems) {
    fail('INVALID_REQUEST', `${field}: names ${ids.length} delegates, and the limit is ${LIMITS.batchItems}`)
  }
  within(field, () => {
    // To a visitor, a delegate of another domain does not exist.
    for (const id of ids) caller === VISITOR ? visibleDelegate(state, caller, id) : requireDelegate(state, id)
  })
  return ids
}

export function resolveFilters<F extends Pick<Filters, 'issuer' | 'delegates'>>(
  state: State,
  caller: Party,
  filters: F,
): F {
  if (filters.issuer !== undefined) requireIssuer(state, filters.issuer)
  if (!filters.delegates) return filters
  return { ...filters, delegates: resolveDelegates(state, caller, 'delegates', filters.delegates) }
}
