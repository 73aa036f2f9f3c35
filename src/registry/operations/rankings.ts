// Rankings, and the policy behind them.

import { fail, within } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { parse } from '../../protocol/parse.ts'
import { Policy } from '../../protocol/policy.ts'
import type { Filters } from '../../protocol/rankings.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { toTime } from '../../protocol/values.ts'
import { requireDelegate, requireIssuer } from '../../state/parties.ts'
import { requireSkill } from '../../state/skills.ts'
import type { State } from '../../state/state.ts'
import type { Call, Handlers, Serialised } from '../call.ts'
import { findMoment, type Moment, presentMoment, withRanker } from '../moment.ts'
import { readCursor } from '../paging.ts'

const DEFAULT_LIMIT = 10
/** How old the `as_of` of an answer may be when nothing else in it would differ. */
const ANSWER_LIFE_MS = 1000

/** Ids may hold commas, so a value is a list only when it is not an id. */
export function resolveDelegates(state: State, field: string, values: string[]): string[] {
  const ids = values.flatMap((id) => (state.parties.get(id) ? id : id.split(',')))
  if (ids.length > LIMITS.batchItems) {
    fail('INVALID_REQUEST', `${field}: names ${ids.length} delegates, and the limit is ${LIMITS.batchItems}`)
  }
  within(field, () => {
    for (const id of ids) requireDelegate(state, id)
  })
  return ids
}

/** Refuses ids that name nobody: a mistyped filter must not pass for an empty result. */
export function resolveFilters<F extends Filters>(state: State, filters: F): F {
  if (filters.issuer !== undefined) requireIssuer(state, filters.issuer)
  if (!filters.delegates) return filters
  return { ...filters, delegates: resolveDelegates(state, 'delegates', filters.delegates) }
}

async function rankAt(
  { registry, caller }: Call,
  asked: Filters,
  { time, size }: Moment,
  offset: number,
  limit: number,
): Promise<{ answer: Serialised; until: number }> {
  requireSkill(registry.state, asked.skill)
  const filters = resolveFilters(registry.state, asked)
  const { delegates, total, notes, valid_until, policy_index } = await withRanker(
    registry,
    { time, size },
    filters.skill,
    ({ state, ranker }) => {
      const { policy_index } = state.settings
      if (!state.skills.get(filters.skill)) {
        return { delegates: [], total: 0, notes: ['No delegate had this skill yet.'], valid_until: time, policy_index }
      }
      return {
        ...ranker.rank(filters, { time, asker: state.parties.get(caller.id) ?? caller, offset, limit }),
        policy_index,
      }
    },
  )
  // The cursor pins the moment, so that later pages are of the same ranking.
  const next_cursor = offset + limit < total ? `${offset + limit}.${size}.${time}` : null
  const head = { skill: filters.skill, as_of: toTime(time), log_size: size, policy_index, total, notes, next_cursor }
  const answer = await registry.rankings.serialise(head, delegates, caller.role !== 'delegate')
  return { answer, until: Math.min(valid_until, time + ANSWER_LIFE_MS) }
}

async function rankPast(call: Call, query: Input<'rank'>): Promise<Serialised> {
  const { as_of, log_size, cursor, limit = DEFAULT_LIMIT, ...filters } = query
  const [offset = 0, size, time] = cursor === undefined ? [] : readCursor(cursor, 3)
  const moment = await findMoment(
    call.registry,
    time === undefined ? { as_of, log_size } : { as_of: toTime(time), log_size: size },
  )
  return (await rankAt(call, filters, moment, offset, limit)).answer
}

export const rankingHandlers = {
  rank(call, query) {
    if (query.as_of !== undefined || query.log_size !== undefined || query.cursor !== undefined)
      return rankPast(call, query)
    const { rankings } = call.registry
    const moment = presentMoment(call.registry)
    const question = `${call.caller.id}\n${JSON.stringify(query)}`
    const { limit = DEFAULT_LIMIT, ...filters } = query
    return (
      rankings.recall(question, moment.size, moment.time) ??
      rankAt(call, filters, moment, 0, limit).then(({ answer, until }) => {
        rankings.keep(question, moment.size, until, answer)
        return answer
      })
    )
  },

  getPolicy: ({ registry: { state } }) => ({ policy: state.settings.policy, log_index: state.settings.policy_index }),

  setPolicy(call, changes) {
    if (Object.keys(changes).length === 0)
      fail('INVALID_REQUEST', 'nothing to change: name at least one parameter of the policy')
    return call.write((transaction) => {
      const policy = parse(Policy, { ...transaction.state.settings.policy, ...changes }, 'the policy')
      return { policy, log_index: transaction.append({ kind: 'policy', policy }) }
    })
  },
} satisfies Partial<Handlers>
