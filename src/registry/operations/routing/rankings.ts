// Rankings, and the policy behind them.

import { fail, within } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { parse } from '../../../protocol/parse.ts'
import type { Filters } from '../../../protocol/rankings.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import { Policy } from '../../../protocol/stored/policy.ts'
import { toTime } from '../../../protocol/values.ts'
import { requireDelegate, requireIssuer } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { VISITOR, visibleDelegate } from '../../access/access.ts'
import { disclosedNotes, disclosedRows } from '../../access/disclosure.ts'
import type { Call, Handlers } from '../../call.ts'
import { cursorAfter, isPresent, pageOfRanking, withRankings } from '../../past/as-of.ts'
import { answerFrom } from './ranking-answers.ts'

const DEFAULT_LIMIT = 10
/** How old the `as_of` of an answer may be when nothing else in it would differ. */
const ANSWER_LIFE_MS = 1000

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

/** Refuses ids that name nobody: a mistyped filter must not pass for an empty result. */
export function resolveFilters<F extends Filters>(state: State, caller: Party, filters: F): F {
  if (filters.issuer !== undefined) requireIssuer(state, filters.issuer)
  if (!filters.delegates) return filters
  return { ...filters, delegates: resolveDelegates(state, caller, 'delegates', filters.delegates) }
}

async function rankAt(
  { registry, caller }: Call,
  { as_of, log_size, cursor, limit = DEFAULT_LIMIT, ...asked }: Input<'rank'>,
): Promise<{ pieces: readonly string[]; size: number; until: number }> {
  const { offset, when } = pageOfRanking(cursor, { as_of, log_size })
  const { skill } = asked
  requireSkill(registry.state, skill)
  const filters = resolveFilters(registry.state, caller, asked)
  const { head, delegates, until } = await withRankings(registry, skill, caller, when, (view, moment) => {
    const { time, size } = moment
    const { delegates, total, scale, valid_until, ...ranking } = view.rank(filters, {
      time,
      asker: caller,
      offset,
      limit,
    })
    const notes = disclosedNotes(registry.state, caller, ranking.notes)
    const next_cursor = cursorAfter(offset + limit, total, moment)
    const { policy_index } = view.state.settings
    const head = { skill, as_of: toTime(time), log_size: size, policy_index, total, scale, notes, next_cursor }
    return { head, delegates, until: Math.min(valid_until, time + ANSWER_LIFE_MS) }
  })
  const pieces = await registry.rankings.serialise(head, disclosedRows(caller, delegates), caller)
  return { pieces, size: head.log_size, until }
}

export const rankingHandlers = {
  rank(call, query) {
    if (!isPresent(query) || query.cursor !== undefined)
      return rankAt(call, query).then(({ pieces }) => answerFrom(pieces))
    const { rankings, state, ledger } = call.registry
    const question = `${call.caller.id}\n${JSON.stringify(query)}`
    return (
      rankings.recall(question, state.size, ledger.now()) ??
      rankAt(call, query).then(({ pieces, size, until }) => {
        rankings.keep(question, size, until, pieces)
        return answerFrom(pieces)
      })
    )
  },

  getPolicy: ({ registry: { state } }) => ({
    policy: state.settings.policy as Policy,
    log_index: state.settings.policy_index,
  }),

  setPolicy(call, changes) {
    if (Object.keys(changes).length === 0)
      fail('INVALID_REQUEST', 'nothing to change: name at least one parameter of the policy')
    if (changes.rule === 1)
      fail(
        'INVALID_REQUEST',
        'rule: rule 1 only answers for the past, and a registry cannot go back to it: leave rule out',
      )
    if ('optimism' in changes)
      fail(
        'INVALID_REQUEST',
        'optimism: only rule 1 had it. Leave it out; exploration_budget sets how boldly decisions try others',
      )
    return call.write((transaction) => {
      const policy = parse(Policy, { ...transaction.state.settings.policy, ...changes }, 'the policy')
      return { policy, log_index: transaction.append({ kind: 'policy', policy }) }
    })
  },
} satisfies Partial<Handlers>
