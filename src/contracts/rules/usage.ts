// The checks that both the client and the registry make. They allocate nothing when they pass.
import type { ContractTerms, Violation, ViolationCode } from '../../protocol/contracts.ts'

export interface Usage {
  /** When the result arrived, in milliseconds since 1970. */
  finished_at: number
  tokens_used?: number
  cost_usd?: number
  latency_ms?: number
  memory_mb?: number
  compute_flops?: number
  /** How many times the work was handed on below the delegatee. */
  depth?: number
}

type Violations = readonly Violation[]

const NONE: Violations = Object.freeze([])

/** A negative figure or NaN counts as unreported. */
export const isReported = (used: number | undefined): used is number => typeof used === 'number' && used >= 0

function bound(
  found: Violations,
  limit: number | undefined,
  actual: number | undefined,
  exceeded: ViolationCode,
  unreported?: ViolationCode,
): Violations {
  if (limit === undefined) return found
  if (!isReported(actual)) return unreported ? [...found, { code: unreported, limit }] : found
  return actual <= limit ? found : [...found, { code: exceeded, limit, actual }]
}

/**
 * The bounds that `usage` broke. A token or cost budget is also broken when no figure is reported, since LDP gives
 * every delegate a way to report those. The other bounds are judged only where there is a figure.
 */
export function checkUsage(terms: ContractTerms, usage: Usage): Violations {
  let found = bound(NONE, terms.deadline, usage.finished_at, 'deadline_exceeded', 'deadline_exceeded')
  found = bound(found, terms.max_tokens, usage.tokens_used, 'budget_tokens_exceeded', 'budget_tokens_unreported')
  found = bound(found, terms.max_cost_usd, usage.cost_usd, 'budget_cost_exceeded', 'budget_cost_unreported')
  found = bound(found, terms.max_delegation_depth, usage.depth, 'delegation_depth_exceeded')
  found = bound(found, terms.max_duration_ms, usage.latency_ms, 'duration_exceeded')
  found = bound(found, terms.max_memory_mb, usage.memory_mb, 'memory_exceeded')
  return bound(found, terms.max_compute_flops, usage.compute_flops, 'compute_exceeded')
}

export interface Parties {
  delegator?: string
  delegatee?: string
}

const admits = (party: string | undefined, id: string | undefined): boolean =>
  party === undefined || id === undefined || party === id

/** Why a task cannot start under these terms at `now`. A party that is not given is not checked. */
export function checkUsable(terms: ContractTerms, now: number, parties?: Parties): Violations {
  let found = bound(NONE, terms.expires, now, 'contract_expired', 'contract_expired')
  found = bound(found, terms.deadline, now, 'deadline_exceeded', 'deadline_exceeded')
  const admitted = admits(terms.delegator, parties?.delegator) && admits(terms.delegatee, parties?.delegatee)
  return admitted ? found : [...found, { code: 'wrong_party' }]
}
