// Contract(A→B) ∘ Contract(B→C) = Contract(A→C via B): bounds intersect, checks unite, failures cascade.
import { ANYONE } from '../../protocol/contracts.ts'
import { fail, quote, within } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { toInstant } from '../../protocol/values.ts'
import { CONDITION_LISTS } from '../checks/compile.ts'
import { intersectBounds, union } from '../document/bounds.ts'
import { type Contract, TRIGGERS } from '../document/model.ts'
import { refuse, setAt, valueAt } from '../document/paths.ts'
import { readContract } from '../document/read.ts'
import { actionsOf, failurePolicyOf } from '../document/terms.ts'

type Chained = NonNullable<Contract['parties']> & { via: string[] }

const partiesOf = ({ parties }: Contract): Chained => ({
  delegator: parties?.delegator ?? ANYONE,
  delegatee: parties?.delegatee ?? ANYONE,
  via: parties?.via ?? [],
})

/** The parties of `outer` followed by `inner`. Refuses a gap and a cycle. */
export function chainParties(outer: Contract, inner: Contract): Chained {
  const [first, second] = [partiesOf(outer), partiesOf(inner)]
  const joint = first.delegatee === ANYONE ? second.delegator : first.delegatee
  if (second.delegator !== ANYONE && second.delegator !== joint) {
    refuse('parties.delegator', `is ${quote(second.delegator)}, but the contract before delegates to ${quote(joint)}`)
  }
  const via = [...first.via, joint, ...second.via]
  const named = [first.delegator, ...via, second.delegatee].filter((party) => party !== ANYONE)
  const repeated = named.find((party, index) => named.indexOf(party) !== index)
  if (repeated) refuse('parties', `the chain comes back to ${quote(repeated)}`)
  return { delegator: first.delegator, delegatee: second.delegatee, via }
}

/** `outer` as it binds the last delegatee of `inner`: each hop of `inner` uses up one level of depth. */
export function subDelegated(outer: Contract, inner: Contract): Contract {
  const depth = outer.policy?.max_delegation_depth
  if (depth === undefined) return outer
  const left = depth - 1 - partiesOf(inner).via.length
  if (left < 0) refuse('policy.max_delegation_depth', 'an earlier contract does not let the work be handed on this far')
  return { ...outer, policy: { ...outer.policy, max_delegation_depth: left } }
}

const later = (a: string | undefined, b: string | undefined): string | undefined =>
  a === undefined || (b !== undefined && toInstant(b) > toInstant(a)) ? b : a

function join(outer: Contract, inner: Contract): Contract {
  const both = [outer, inner]
  const tasks = both.flatMap(({ task_specification: task }) => (task ? [task] : []))
  const joined = intersectBounds({ parties: chainParties(outer, inner) }, subDelegated(outer, inner), inner)
  const fields = {
    objective: outer.objective ?? inner.objective,
    created_at: later(outer.created_at, inner.created_at),
    'policy.failure_policy': both.map(failurePolicyOf).includes('fail_closed') ? 'fail_closed' : 'fail_open',
    'task_specification.input_schema': tasks[0]?.input_schema,
    'task_specification.output_schema': tasks.at(-1)?.output_schema,
    verification: joined.verification ?? ((outer.verification ?? inner.verification) && {}),
    failure_handling: (outer.failure_handling ?? inner.failure_handling) && {},
    'meta.created': later(outer.meta?.created, inner.meta?.created),
    'meta.renegotiation_allowed': both.every(({ meta }) => meta?.renegotiation_allowed === true),
    composed_from: both.flatMap((contract) => contract.composed_from ?? [contract]),
  }
  for (const [place, value] of Object.entries(fields)) setAt(joined, place, value)
  for (const place of Object.keys(CONDITION_LISTS)) {
    const [first, second] = both.map((contract) => valueAt(contract, place) as string[] | undefined)
    if (first ?? second) setAt(joined, place, union(first, second))
  }
  for (const trigger of TRIGGERS) {
    // The failure starts at the far end, and travels back to the first delegator.
    const [first, ...cascade] = [inner, outer].flatMap((contract) => actionsOf(contract.failure_handling?.[trigger]))
    setAt(joined, `failure_handling.${trigger}`, cascade.length > 0 ? { ...first, cascade } : first)
  }
  return joined
}

export function requireChain(contracts: readonly Contract[]): asserts contracts is [Contract, ...Contract[]] {
  if (contracts.length === 0 || contracts.length > LIMITS.lineageHops) {
    fail(
      'INVALID_CONTRACT',
      `contracts: a chain has from 1 to ${LIMITS.lineageHops} contracts, not ${contracts.length}`,
    )
  }
}

/** One contract for a chain, first delegator first. It takes the first input and gives the last output. */
export function compose(contracts: readonly Contract[]): Contract {
  requireChain(contracts)
  const joined = contracts.reduce((outer, inner, index) => within(`contracts[${index}]`, () => join(outer, inner)))
  return within('the composed contract', () => readContract(joined))
}
