// A routing decision as a function of the log. The registry logs what this returns, and an auditor calls it again.
import { sha256, toBase64url } from '#platform'
import { expectedExposure, remainingExposure } from '../contracts/rules/exposure.ts'
import { fail, quote } from '../protocol/errors.ts'
import { asPickQuery, type DecisionQuery } from '../protocol/rankings.ts'
import type { EntryBody } from '../protocol/stored/entries.ts'
import { type ContractRecord, requireUsable } from '../state/contracts/contracts.ts'
import { requireParty } from '../state/parties/parties.ts'
import { requireSkill } from '../state/parties/skills.ts'
import type { State } from '../state/state.ts'
import type { ChoiceContext, PlanLimits, Ranker } from './rule.ts'

export interface DecisionRequest {
  query: DecisionQuery
  by: string
  at: number
  /** The committed log that the pick is made from. Only decisions lie between it and this one. */
  log_size: number
  root: Uint8Array
}

/** Names the bound that a delegate does not fit. A cost or latency that is not known yet is checked after the task. */
function boundsOf(
  { terms, reserved }: ContractRecord,
  { damage }: DecisionQuery,
  at: number,
): ChoiceContext['excludes'] {
  const { delegatee, max_cost_usd = Infinity, max_duration_ms = Infinity, deadline = Infinity, max_ete } = terms
  if (max_ete && damage === undefined) {
    fail(
      'INVALID_REQUEST',
      `damage is required under a contract with max_ete: what a failure of this task would cost, in ${max_ete.currency}`,
    )
  }
  const left = max_ete && remainingExposure(max_ete, reserved, at)
  const bounds = {
    party: `delegatee is ${quote(delegatee)}`,
    cost: `max_cost_usd is ${max_cost_usd}`,
    duration: `max_duration_seconds is ${max_duration_ms / 1000}`,
    deadline: `deadline is in ${deadline - at} ms`,
    exposure: `max_ete ${left?.period} leaves ${left?.amount} ${max_ete?.currency}`,
  }
  return ({ delegate_id, quality, cost_per_call_usd, latency_ms }) => {
    if (delegatee !== undefined && delegate_id !== delegatee) return bounds.party
    if ((cost_per_call_usd ?? 0) > max_cost_usd) return bounds.cost
    if ((latency_ms ?? 0) > max_duration_ms) return bounds.duration
    if ((latency_ms ?? 0) > deadline - at) return bounds.deadline
    return left && expectedExposure(damage as number, quality?.low) > left.amount ? bounds.exposure : undefined
  }
}

/** A contract's bounds hold for the whole of a plan, as well as for each of its steps. */
export function planLimitsOf(terms: Partial<ContractRecord['terms']> = {}, at = 0): PlanLimits {
  const { max_cost_usd = Infinity, max_duration_ms = Infinity, deadline = Infinity } = terms
  return { max_cost_usd, max_latency_ms: Math.min(max_duration_ms, deadline - at) }
}

/** `state` is the state just before the decision's own entry; `ranker` reads that state, or the one at `log_size`. */
export function makeDecision(state: State, ranker: Ranker, request: DecisionRequest): EntryBody<'decision'> {
  const { query, by, at, log_size, root } = request
  requireSkill(state, query.skill)
  if (query.strategy !== 'cascade' && (query.budget_usd ?? query.miss_rate) !== undefined)
    fail('INVALID_REQUEST', 'budget_usd and miss_rate are for plans: add the strategy "cascade"')
  const seed = sha256(`vouchlog decision\n${toBase64url(root)}\n${state.size}`)
  // From `state`, which knows what the decisions before this one in its batch have reserved.
  const contract = query.contract_id === undefined ? undefined : requireUsable(state, query.contract_id, by, at)
  const context = {
    time: at,
    asker: requireParty(state, by),
    seed,
    latest: state,
    excludes: contract && boundsOf(contract, query, at),
    cascade: query.strategy === 'cascade' ? planLimitsOf(contract?.terms, at) : undefined,
  }
  const { delegate_id, fallbacks, basis, low, expected } = ranker.choose(asPickQuery(query), context)
  const exposure = contract && query.damage !== undefined ? expectedExposure(query.damage, low) : undefined
  const { policy_index } = state.settings
  return {
    kind: 'decision',
    query,
    log_size,
    policy_index,
    seed: toBase64url(seed),
    delegate_id,
    fallbacks,
    basis,
    expected,
    exposure,
  }
}
