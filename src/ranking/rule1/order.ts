// The order of delegates under each strategy.

import type { Filters, Strategy } from '../../protocol/rankings.ts'
import type { Rule1Policy } from '../../protocol/stored/policy.ts'
import type { Assessment } from './assess.ts'
import { compareText } from './collections.ts'

/** These stand for values that are not known. They fail any bound, and sort last. */
const NO_TRUST = -1
const NO_AMOUNT = 2e15

type Figure = (row: Assessment) => number

export const trustOf: Figure = ({ quality }) => quality?.low ?? NO_TRUST
export const costOf: Figure = ({ cost_per_call_usd }) => cost_per_call_usd ?? NO_AMOUNT
export const latencyOf: Figure = ({ latency_ms }) => latency_ms ?? NO_AMOUNT

export const byTrust = (a: Assessment, b: Assessment): number =>
  trustOf(b) - trustOf(a) || compareText(a.delegate_id, b.delegate_id)

export interface Order {
  ordered: Assessment[]
  /** Under a strategy that looks at prices, the higher the better. */
  meritOf?: Figure
}

/** `rows` are in order of trust. Prices order those that are good enough; the rest follow by trust. */
export function orderOf(rows: Assessment[], { strategy = 'quality', min_trust }: Filters, policy: Rule1Policy): Order {
  const [best] = rows
  if (strategy === 'quality' || !best) return { ordered: rows }
  const bar = min_trust ?? Math.max(0, trustOf(best) - policy.near_best)
  const fit = rows.filter((row) => trustOf(row) >= bar)
  const priceOf = pricing(strategy, fit)
  return {
    ordered: [...fit.sort((a, b) => priceOf(a) - priceOf(b)), ...rows.slice(fit.length)],
    meritOf: (row) => (trustOf(row) >= bar ? -priceOf(row) : -2 * NO_AMOUNT),
  }
}

const nearness = (best: number, amount: number): number =>
  amount === NO_AMOUNT ? 0 : amount === best ? 1 : best / amount

function pricing(strategy: Exclude<Strategy, 'quality'>, fit: Assessment[]): Figure {
  if (strategy !== 'balanced') return strategy === 'cost' ? costOf : latencyOf
  const least = (figure: Figure): number => fit.reduce((low, row) => Math.min(low, figure(row)), Infinity)
  const [cheapest, fastest] = [least(costOf), least(latencyOf)]
  // Half of the merit is trust alone, and a quarter each is trust times its nearness to the cheapest and the fastest.
  return (row) => -trustOf(row) * (0.5 + (nearness(cheapest, costOf(row)) + nearness(fastest, latencyOf(row))) / 4)
}
