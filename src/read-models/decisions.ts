// Reading a logged decision, for the registry and for an offline auditor.

import type { Decision } from '../protocol/routes/routing.ts'
import { decisionId } from '../protocol/stored/entries.ts'
import { toTime } from '../protocol/values.ts'
import { reasonFor } from '../ranking/explain/reasons.ts'
import type { LoggedDecision } from '../state/observations/logged.ts'
import type { State } from '../state/state.ts'

/** The decision as the API shows it, without the receipt, which only the registry can sign. */
export function unsignedDecision(state: State, { index, entry }: LoggedDecision): Omit<Decision, 'receipt'> {
  const { by, at, delegate_id, fallbacks, basis, query, log_size, policy_index, expected, exposure } = entry
  return {
    id: decisionId(index),
    log_index: index,
    router: by,
    at: toTime(at),
    delegate_id,
    endpoint: state.parties.get(delegate_id)?.card?.endpoint ?? null,
    fallbacks,
    expected,
    targets: [delegate_id, ...fallbacks].map((id) => ({
      delegate_id: id,
      endpoint: state.parties.get(id)?.card?.endpoint ?? null,
      model_version: state.parties.get(id)?.models?.at(-1)?.version,
    })),
    basis,
    reason: reasonFor(policy_index < state.settings.rule_index ? 1 : state.settings.policy.rule, entry),
    query,
    log_size,
    exposure,
  }
}

/** A router may fall back by asking again for the same task and skill, without the delegate that it was given. */
export function fallsBackFrom(later: LoggedDecision, earlier: LoggedDecision): boolean {
  const { by, query, delegate_id } = earlier.entry
  const { task_id, skill, exclude = [] } = later.entry.query
  const sharesTask = later.entry.by === by && task_id !== undefined && task_id === query.task_id
  return later.index > earlier.index && sharesTask && skill === query.skill && exclude.includes(delegate_id)
}

/** A delegate's place in a cascade's plan, from 1. Null if it is not in the plan, or the decision is not a cascade's. */
export function stepInPlan(
  decision: Pick<Decision, 'delegate_id' | 'fallbacks' | 'expected'>,
  id: string,
): number | null {
  return (decision.expected && [decision.delegate_id, ...decision.fallbacks].indexOf(id) + 1) || null
}
