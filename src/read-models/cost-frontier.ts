// Which delegates are worth their cost.
import type { Candidate } from '../ranking/rule.ts'

export interface Priced {
  delegate_id: string
  trust_score: number
  cost_per_call_usd: number
}

export const pricedAmong = (candidates: Candidate[]): Priced[] =>
  candidates.flatMap(({ delegate_id, quality, cost_per_call_usd }) =>
    quality && cost_per_call_usd !== null ? { delegate_id, trust_score: quality.low, cost_per_call_usd } : [],
  )

/** For each delegate that is off the Pareto frontier, the most trusted one that costs no more. */
export function beatenAmong(priced: Priced[]): Map<string, string> {
  const beaten = new Map<string, string>()
  const byCost = priced.toSorted((a, b) => a.cost_per_call_usd - b.cost_per_call_usd || b.trust_score - a.trust_score)
  let best: Priced | undefined
  for (const one of byCost) {
    if (!best || one.trust_score > best.trust_score) best = one
    else if (one.trust_score < best.trust_score || one.cost_per_call_usd > best.cost_per_call_usd)
      beaten.set(one.delegate_id, best.delegate_id)
  }
  return beaten
}
