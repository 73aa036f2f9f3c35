// Which delegates pass a query's filters.

import { quote } from '../../protocol/errors.ts'
import { extended } from '../../protocol/extended.ts'
import type { Filters } from '../../protocol/rankings.ts'
import type { Party } from '../../state/rows.ts'
import type { Scope } from '../rule.ts'
import { type Bits, bitAt, bitsFor, countBits, intersect, listBits, setBit } from './bits.ts'
import type { Label, Labels } from './labels.ts'
import type { RankingIndex, Row } from './ranking-index.ts'

/** In the order in which they are blamed for an empty pool. */
const FILTERS = [
  'delegates',
  'trust_domain',
  'member_of',
  'issuer',
  'benchmark',
  'min_claim_type',
  'min_trust',
  'max_cost_usd',
  'max_latency_ms',
] as const

// Shared by all selections, so that a query allocates nothing in proportion to the pool.
let passing = bitsFor(0)
let listed = new Int32Array()

/** Valid until the next selection, which reuses its buffers. */
export class Selection<R extends Row> {
  readonly index: RankingIndex<R>
  total: number
  /** How many the trust domain leaves out, before any filter that would tell of their evidence. */
  outsiders = 0
  #bits: Bits | undefined

  constructor(index: RankingIndex<R>) {
    this.index = index
    this.total = index.byTrust.length
  }

  narrow(takeOut: (bits: Bits) => void): void {
    if (!this.#bits) {
      const { ranked } = this.index
      if (passing.length < ranked.length) passing = new Int32Array(2 * ranked.length)
      this.#bits = passing.subarray(0, ranked.length)
      this.#bits.set(ranked)
    }
    takeOut(this.#bits)
    this.total = countBits(this.#bits)
  }

  /** `slot` must hold a ranked delegate. */
  has(slot: number): boolean {
    return !this.#bits || bitAt(this.#bits, slot) === 1
  }

  /** By trust, then id: the first `count` at least, and all whose trust reaches `bar`. The list must not be changed. */
  slots(count = this.total, bar = Number.POSITIVE_INFINITY): Int32Array {
    const { byTrust } = this.index
    const bits = this.#bits
    if (!bits || this.total === byTrust.length) return byTrust
    const [slots, wanted, trusted] = [
      this.#room(),
      Math.min(count, this.total),
      this.index.atLeast(byTrust, bar).length,
    ]
    let length = 0
    for (let position = 0; position < trusted || length < wanted; position++) {
      // Which delegates pass is unpredictable, so this counts by arithmetic: a branch costs several times as much.
      const slot = byTrust[position] as number
      slots[length] = slot
      length += bitAt(bits, slot)
    }
    return slots.subarray(0, length)
  }

  inSlotOrder(): Int32Array {
    return listBits(this.#bits ?? this.index.ranked, this.#room())
  }

  #room(): Int32Array {
    if (listed.length <= this.total) listed = new Int32Array(2 * this.total + 1)
    return listed
  }
}

/** Routers and delegates work in their own trust domain. The registry refuses them any other. */
export function withDomain<F extends Filters>(filters: F, asker: Party): F {
  const works = asker.role === 'router' || asker.role === 'delegate'
  return works && filters.trust_domain === undefined ? extended(filters, { trust_domain: asker.trust_domain }) : filters
}

/** The slots in `readmitted` are excused from `min_trust`. */
export function select<R extends Row>(
  index: RankingIndex<R>,
  labels: Labels,
  filters: Scope,
  readmitted: number[] = [],
): Selection<R> {
  const selection = new Selection(index)
  const { delegates, min_trust, max_cost_usd, max_latency_ms } = filters
  const narrowBy = (label: Label): void => {
    const value = filters[label]
    const mask = value === undefined ? undefined : labels.mask(label, value)
    if (mask && mask.count < index.byTrust.length) selection.narrow((bits) => intersect(bits, mask.passes))
  }
  if (delegates) {
    const named = bitsFor(index.capacity)
    for (const slot of delegates.flatMap((id) => labels.slotOf(id) ?? [])) setBit(named, slot, true)
    selection.narrow((bits) => intersect(bits, named))
  }
  const anywhere = selection.total
  narrowBy('trust_domain')
  selection.outsiders = anywhere - selection.total
  narrowBy('member_of')
  narrowBy('issuer')
  narrowBy('benchmark')
  narrowBy('min_claim_type')
  if (min_trust !== undefined) {
    selection.narrow((bits) => {
      const excused = readmitted.filter((slot) => bitAt(bits, slot))
      index.narrow(bits, 'trust', min_trust)
      for (const slot of excused) setBit(bits, slot, true)
    })
  }
  if (max_cost_usd !== undefined) selection.narrow((bits) => index.narrow(bits, 'cost', max_cost_usd))
  if (max_latency_ms !== undefined) selection.narrow((bits) => index.narrow(bits, 'latency', max_latency_ms))
  return selection
}

/** Names the filter that left no delegate, given that none passes them all. */
export function explainEmpty(index: RankingIndex, labels: Labels, filters: Scope): string {
  let applied: Scope = { skill: filters.skill }
  let left = select(index, labels, applied).total
  for (const name of left > 0 ? FILTERS : []) {
    applied = { ...applied, [name]: filters[name] }
    const { total } = select(index, labels, applied)
    if (total === 0) return `${name} ${quote(filters[name])} rules out ${theLast(left)} for ${quote(filters.skill)}`
    left = total
  }
  return `no active delegate has the skill ${quote(filters.skill)}`
}

export const theLast = (count: number): string => (count === 1 ? 'the last delegate' : `the last ${count} delegates`)
