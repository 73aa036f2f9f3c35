// Which delegates pass a query's filters.
import { quote } from '../protocol/errors.ts'
import type { Filters } from '../protocol/rankings.ts'
import { CLAIM_TYPES } from '../protocol/values.ts'
import type { Party } from '../state/parties.ts'
import { type Board, NO_AMOUNT, NO_TRUST } from './boards.ts'
import type { Pool } from './pool.ts'

/** In the order in which they are blamed for an empty pool. */
const FILTERS = [
  'delegates',
  'trust_domain',
  'issuer',
  'benchmark',
  'min_claim_type',
  'min_trust',
  'max_cost_usd',
  'max_latency_ms',
] as const

export interface Selection {
  board: Board
  /** In no meaningful order, and overwritten by the next selection. */
  slots: Int32Array
  /** How many more would pass in any trust domain. */
  outsiders: number
}

let scratch = new Int32Array(1024)

/** Routers and delegates work in their own trust domain unless they name another. */
export function withDomain<F extends Filters>(filters: F, asker: Party): F {
  const works = asker.role === 'router' || asker.role === 'delegate'
  return works && filters.trust_domain === undefined ? { ...filters, trust_domain: asker.trust_domain } : filters
}

export function select({ boards, sources }: Pool, filters: Filters, asker: Party): Selection {
  const board = boards.board(sources.ownerOf(asker))
  const { trust, cost, latency, tier } = board
  const domain = boards.mask('trust_domain', filters.trust_domain)
  const issuer = boards.mask('issuer', filters.issuer)
  const benchmark = boards.mask('benchmark', filters.benchmark)
  const minTier = CLAIM_TYPES.indexOf(filters.min_claim_type ?? 'self_claimed')
  const minTrust = filters.min_trust ?? NO_TRUST
  const maxCost = filters.max_cost_usd ?? NO_AMOUNT
  const maxLatency = filters.max_latency_ms ?? NO_AMOUNT
  const only = filters.delegates && [...new Set(filters.delegates)].flatMap((id) => boards.slotOf(id) ?? [])
  const length = only?.length ?? board.rows.length
  if (scratch.length <= length) scratch = new Int32Array(2 * length)

  const slots = scratch
  let count = 0
  let anywhere = 0
  for (let place = 0; place < length; place++) {
    const slot = only ? (only[place] as number) : place
    // Without branches, since which delegates pass is unpredictable.
    const passes =
      (issuer[slot] as number) &
      (benchmark[slot] as number) &
      +((tier[slot] as number) >= minTier) &
      +((trust[slot] as number) >= minTrust) &
      +((cost[slot] as number) <= maxCost) &
      +((latency[slot] as number) <= maxLatency)
    slots[count] = slot
    count += passes & (domain[slot] as number)
    anywhere += passes
  }
  return { board, slots: slots.subarray(0, count), outsiders: anywhere - count }
}

/** Names the filter that left no delegate, given that none passes them all. */
export function explainEmpty(pool: Pool, filters: Filters, asker: Party): string {
  let applied: Filters = { skill: filters.skill }
  let left = select(pool, applied, asker).slots.length
  for (const name of left > 0 ? FILTERS : []) {
    applied = { ...applied, [name]: filters[name] }
    const { length } = select(pool, applied, asker).slots
    if (length === 0) return `${name} ${quote(filters[name])} rules out ${theLast(left)} for ${quote(filters.skill)}`
    left = length
  }
  return `no active delegate has the skill ${quote(filters.skill)}`
}

export const theLast = (count: number): string => (count === 1 ? 'the last delegate' : `the last ${count} delegates`)
