// Compares bounds: what two contracts both allow, and where one allows more than another.
import { ANYONE, LdpContract, PERIODS } from '../../protocol/contracts.ts'
import { quote } from '../../protocol/errors.ts'
import { toInstant } from '../../protocol/values.ts'
import { impliedExposure } from '../rules/exposure.ts'
import { type Contract, GRANTS, METHODS, type Method, TrustBounds } from './model.ts'
import { label, setAt, valueAt } from './paths.ts'
import { currencyMix, exposuresOf, tightestExposure } from './terms.ts'

/** How one kind of bound narrows. An absent bound allows everything. */
interface Order<T> {
  meet(a: T, b: T): T
  /** What `inner` allows and `outer` does not, in words. */
  excess(inner: T, outer: T): string | undefined
}

const ceiling = <T>(size: (bound: T) => number): Order<T> => ({
  meet: (a, b) => (size(b) < size(a) ? b : a),
  excess: (inner, outer) => (size(inner) > size(outer) ? `${inner} is beyond ${outer}` : undefined),
})

export const union = (a: readonly string[] = [], b: readonly string[] = []): string[] => [...new Set([...a, ...b])]

function without(names: string[], others: string[]): string[] {
  const taken = new Set(others)
  return names.filter((name) => !taken.has(name))
}

const listed = (verb: string, names: string[]): string | undefined =>
  names.length > 0 ? `${verb} ${quote(names)}` : undefined

const allowed: Order<string[]> = {
  meet(a: string[], b: string[]): string[] {
    if (b.includes(ANYONE)) return union(a.includes(ANYONE) ? [ANYONE] : a)
    return union(a.includes(ANYONE) ? b : without(a, without(a, b)))
  },
  excess: (inner, outer) => (outer.includes(ANYONE) ? undefined : listed('also grants', without(inner, outer))),
}

const denied: Order<string[]> = {
  meet: union,
  excess: (inner, outer) => (inner.includes(ANYONE) ? undefined : listed('does not withhold', without(outer, inner))),
}

const amount = ceiling<number>((bound) => bound)
const time = ceiling<string>(toInstant)

export const GRANT_PLACES = [
  ...GRANTS.map((grant) => `trust_bounds.max_capabilities.${grant}`),
  'trust_bounds.max_information.sees',
]
export const AMOUNT_PLACES = [
  'policy.max_delegation_depth',
  'trust_bounds.max_duration_seconds',
  'trust_bounds.max_memory_mb',
  'trust_bounds.max_compute_flops',
  'policy.budget.max_cost_usd',
  'policy.budget.max_tokens',
]

const ORDERS: [string, Order<unknown>][] = [
  ...GRANT_PLACES.map((place): [string, Order<unknown>] => [place, allowed]),
  ...AMOUNT_PLACES.map((place): [string, Order<unknown>] => [place, amount]),
  ['trust_bounds.max_information.does_not_see', denied],
  ['deadline', time],
  ['meta.expires', time],
]

export const coverageOf = (contract: Contract, method: Method['method']): number | undefined => {
  const stated = contract.verification?.verification_methods?.filter((one) => one.method === method) ?? []
  return stated.length > 0 ? Math.max(...stated.map(({ coverage }) => coverage)) : undefined
}

/** A copy of `base` with the bounds that both `a` and `b` allow, and each review at the greater coverage. */
export function intersectBounds(base: Contract, a: Contract, b: Contract): Contract {
  const result = structuredClone(base)
  for (const [place, order] of ORDERS) {
    const [left, right] = [valueAt(a, place), valueAt(b, place)]
    setAt(result, place, left === undefined || right === undefined ? (left ?? right) : order.meet(left, right))
  }
  const exposure = tightestExposure([...exposuresOf(a), ...exposuresOf(b)])
  if (exposure) {
    const [max_ete, ...further] = PERIODS.flatMap((period) => {
      const value = exposure[period]
      return value === undefined ? [] : [{ value, currency: exposure.currency, period }]
    })
    result.trust_bounds = { ...result.trust_bounds, max_ete, further_ete: further.length > 0 ? further : undefined }
  }
  const methods = METHODS.flatMap((method) => {
    const stated = [coverageOf(a, method), coverageOf(b, method)].filter((coverage) => coverage !== undefined)
    return stated.length > 0 ? [{ method, coverage: Math.max(...stated) }] : []
  })
  if (methods.length > 0) setAt(result, 'verification.verification_methods', methods)
  return result
}

export interface Excess {
  place: string
  reason: string
  /** The two bounds are in different currencies. */
  incomparable?: true
}

function exposureExcesses(inner: Contract, outer: Contract): Excess[] {
  const place = 'trust_bounds.max_ete'
  const [asked, limits] = [inner, outer].map((contract) => tightestExposure(exposuresOf(contract)))
  if (!limits) return []
  if (asked && asked.currency !== limits.currency) {
    return [{ place, reason: currencyMix(limits.currency, asked.currency), incomparable: true }]
  }
  return PERIODS.flatMap((period) => {
    const [most, limit] = [impliedExposure(asked, period), limits[period]]
    if (limit === undefined || most <= limit) return []
    const reach = Number.isFinite(most) ? most : 'any amount of'
    return [{ place, reason: `allows ${reach} ${limits.currency} ${period}, beyond ${limit}` }]
  })
}

/** Every place where `inner` allows what `outer` does not. To leave a bound out is to allow everything. */
export function excesses(inner: Contract, outer: Contract): Excess[] {
  const found = ORDERS.flatMap(([place, order]) => {
    const [asked, limit] = [valueAt(inner, place), valueAt(outer, place)]
    if (limit === undefined) return []
    const loosest = order === allowed ? [ANYONE] : order === denied ? [] : undefined
    const bound = asked ?? loosest
    const excess = bound === undefined || order.excess(bound, limit)
    if (!excess) return []
    return [{ place, reason: asked === undefined ? `is not bounded, but must keep to ${quote(limit)}` : `${excess}` }]
  })
  return [...exposureExcesses(inner, outer), ...found]
}

const Policy = LdpContract.shape.policy.unwrap()
const KNOWN_BOUNDS = Object.entries({
  policy: Policy.shape,
  'policy.budget': Policy.shape.budget.unwrap().shape,
  trust_bounds: TrustBounds.shape,
  'trust_bounds.max_capabilities': TrustBounds.shape.max_capabilities.unwrap().shape,
  'trust_bounds.max_information': TrustBounds.shape.max_information.unwrap().shape,
})

/** Extra fields are allowed, but one among the bounds may be a mistyped bound, so it is reported as not checked. */
export function unknownBounds(contract: Contract): string[] {
  return KNOWN_BOUNDS.flatMap(([section, known]) =>
    Object.keys(valueAt(contract, section) ?? {})
      .filter((name) => !Object.hasOwn(known, name))
      .map((name) => `${section}.${label(name)}`),
  )
}
