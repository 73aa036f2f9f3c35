// Views of a contract: what the registry enforces, and what an LDP delegate is sent.
import {
  ANYONE,
  type ContractTerms,
  type ExposureBounds,
  type FailurePolicy,
  type LdpContract,
} from '../../protocol/contracts.ts'
import { fail } from '../../protocol/errors.ts'
import { optionalInstant, toTime } from '../../protocol/values.ts'
import type { Action, Contract, Exposure, Handler } from './model.ts'

export const idOf = (contract: Contract): string | undefined => contract.contract_id ?? contract.meta?.contract_id

/** LDP contracts fail open unless they say otherwise, and trust contracts fail closed. */
export const failurePolicyOf = (contract: Contract): FailurePolicy =>
  contract.policy?.failure_policy ?? (contract.failure_handling ? 'fail_closed' : 'fail_open')

export function actionsOf(handler: Handler | undefined): Action[] {
  if (!handler) return []
  const { cascade = [], ...first } = handler
  return [first, ...cascade]
}

export function exposuresOf({ trust_bounds }: Contract): Exposure[] {
  return [...(trust_bounds?.max_ete ? [trust_bounds.max_ete] : []), ...(trust_bounds?.further_ete ?? [])]
}

/** The tightest bound in each period. No exchange rate is known, so two currencies are refused. */
export function tightestExposure(exposures: readonly Exposure[]): ExposureBounds | undefined {
  let bounds: ExposureBounds | undefined
  for (const { value, currency, period } of exposures) {
    bounds ??= { currency }
    if (currency !== bounds.currency) {
      fail('INVALID_CONTRACT', `trust_bounds.max_ete.currency: ${currencyMix(bounds.currency, currency)}`)
    }
    bounds[period] = Math.min(value, bounds[period] ?? value)
  }
  return bounds
}

export const currencyMix = (one: string, other: string): string =>
  `${one} and ${other} cannot be compared; state every exposure in one currency`

const named = (party: string | undefined): string | undefined => (party === ANYONE ? undefined : party)

export function termsOf(contract: Contract): ContractTerms {
  const { parties, policy, trust_bounds: bounds } = contract
  return {
    delegator: named(parties?.delegator),
    delegatee: named(parties?.delegatee),
    max_tokens: policy?.budget?.max_tokens,
    max_cost_usd: policy?.budget?.max_cost_usd,
    deadline: optionalInstant(contract.deadline),
    max_delegation_depth: policy?.max_delegation_depth,
    max_duration_ms: bounds?.max_duration_seconds && bounds.max_duration_seconds * 1000,
    max_memory_mb: bounds?.max_memory_mb,
    max_compute_flops: bounds?.max_compute_flops,
    max_ete: tightestExposure(exposuresOf(contract)),
    expires: optionalInstant(contract.meta?.expires),
    failure_policy: failurePolicyOf(contract),
  }
}

/**
 * The contract in LDP's own fields, with every field that the SDKs require. Exposure bounds, review coverage and
 * failure actions concern only the delegator, and are left out.
 */
export function toLdpContract(contract: Contract, fallback: { id: string; now: number }): LdpContract {
  const { policy, task_specification: task, verification } = contract
  const joined = (...lists: (string[] | undefined)[]): string[] => lists.flatMap((list) => list ?? [])
  return {
    contract_id: idOf(contract) ?? fallback.id,
    objective: contract.objective ?? task?.functional_requirements?.[0] ?? '',
    success_criteria: joined(
      contract.success_criteria,
      task?.functional_requirements,
      task?.non_functional_requirements,
      verification?.post_conditions,
    ),
    policy: {
      failure_policy: failurePolicyOf(contract),
      budget: policy?.budget,
      safety_constraints: joined(policy?.safety_constraints, verification?.invariants),
      max_delegation_depth: policy?.max_delegation_depth,
    },
    deadline: contract.deadline,
    created_at: contract.created_at ?? contract.meta?.created ?? toTime(fallback.now),
  }
}
