// Which delegates pass a query's filters.
import { quote } from '../protocol/errors.ts'
import type { Filters } from '../protocol/rankings.ts'
import type { Party } from '../state/parties.ts'
import type { Label } from './boards.ts'
import type { Board } from './columns.ts'
import { keepAtMost } from './passes.ts'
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
  /** By trust, then id. It must not be changed, and holds until the next selection. */
  slots: Int32Array
  /** How many more would pass in any trust domain. */
  outsiders: number
}

/** Routers and delegates work in their own trust domain unless they name another. */
export function withDomain<F extends Filters>(filters: F, asker: Party): F {
  const works = asker.role === 'router' || asker.role === 'delegate'
  return works && filters.trust_domain === undefined ? { ...filters, trust_domain: asker.trust_domain } : filters
}

export function select({ boards, sources }: Pool, filters: Filters, asker: Party): Selection {
  const board = boards.board(sources.ownerOf(asker))
  const { delegates, min_trust, max_cost_usd, max_latency_ms } = filters
  const { ladder } = board
  const named = delegates && [...new Set(delegates)].flatMap((id) => boards.slotOf(id) ?? [])
  let slots = named ? Int32Array.from(named.filter((slot) => board.rowAt(slot)).sort(board.compare)) : ladder
  const narrowBy = (label: Label): void => {
    const value = filters[label]
    const mask = value === undefined ? undefined : boards.mask(label, value)
    if (mask && mask.count < ladder.length) slots = keepAtMost(slots, mask.fails, 0)
  }
  if (min_trust !== undefined) slots = board.atLeast(slots, min_trust)
  narrowBy('issuer')
  narrowBy('benchmark')
  narrowBy('min_claim_type')
  if (max_cost_usd !== undefined) slots = keepAtMost(slots, board.cost, max_cost_usd)
  if (max_latency_ms !== undefined) slots = keepAtMost(slots, board.latency, max_latency_ms)
  const anywhere = slots.length
  narrowBy('trust_domain')
  return { board, slots, outsiders: anywhere - slots.length }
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
