// A decision: a pick, and who to try if it fails.
import type { Choice } from '../rule.ts'
import type { Assessment } from './assess.ts'
import { bet, type Pick } from './bet.ts'
import { drawPlace } from './draws.ts'
import { inFallbackOrder } from './fallbacks.ts'
import { isBelowFloor } from './floor.ts'
import { isFallback, mayExplore, type Occasion } from './occasion.ts'

const FALLBACKS = 3
/** How many of the ranking's first a decision needs: it takes its fallbacks from them. */
export const LEADERS = 2 * (FALLBACKS + 1)

/** The delegates that pass a decision's filters, or are readmitted to them. In each list, equals go by trust, then id. */
export interface Candidates {
  count: number
  /** How many have a trust score. */
  scored: number
  /** By trust, so those without a score come last. */
  at(place: number): Assessment
  /** The first `LEADERS` under the query's strategy, with the unavailable after all the others. */
  leaders: Assessment[]
  /** The `count` with the highest `promise`, among those that `isKept`. */
  mostPromising(count: number, isKept?: (row: Assessment) => boolean): Assessment[]
  /** The `count` with the highest `declared`. */
  newest(count: number): Assessment[]
}

export function decide(candidates: Candidates, occasion: Occasion): Choice {
  const inOrder = inFallbackOrder(candidates.leaders, occasion)
  const { row, basis } = mayExplore(occasion) ? bet(candidates, occasion) : firstOf(candidates, inOrder, occasion)
  const fallbacks = inOrder.filter((other) => other !== row && !isBelowFloor(other, occasion)).slice(0, FALLBACKS)
  return {
    delegate_id: row.delegate_id,
    fallbacks: fallbacks.map(({ delegate_id }) => delegate_id),
    basis: isBelowFloor(row, occasion) ? 'retry' : basis,
    low: row.quality?.low ?? 0,
  }
}

function firstOf(
  { leaders, scored, count, at }: Candidates,
  asFallbacks: Assessment[],
  { query, seed }: Occasion,
): Pick {
  if (scored === 0 && !leaders.some(({ isDown }) => isDown))
    return { row: at(drawPlace(seed, 'anyone', 0, count)), basis: 'even' }
  const row = (isFallback(query) ? asFallbacks : leaders)[0] as Assessment
  return { row, basis: row === leaders[0] ? 'best' : 'expected' }
}
