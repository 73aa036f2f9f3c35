// A decision: a pick, and who to try if it fails.
import type { Choice } from '../../rule.ts'
import type { Assessment } from '../scores/assess.ts'
import { bet, type Pick } from './bet.ts'
import { type Candidates, type DecisionContext, isFallback, mayExplore } from './context.ts'
import { drawPlace } from './draws.ts'
import { inFallbackOrder } from './fallbacks.ts'
import { isBelowFloor } from './min-trust.ts'

const FALLBACKS = 3
/** How many of the ranking's first a decision needs: it takes its fallbacks from them. */
export const LEADERS = 2 * (FALLBACKS + 1)

export function choose(candidates: Candidates, context: DecisionContext): Choice {
  const inOrder = inFallbackOrder(candidates.leaders, context)
  const { row, basis } = mayExplore(context) ? bet(candidates, context) : firstOf(candidates, inOrder, context)
  const fallbacks = inOrder.filter((other) => other !== row && !isBelowFloor(other, context)).slice(0, FALLBACKS)
  return {
    delegate_id: row.delegate_id,
    fallbacks: fallbacks.map(({ delegate_id }) => delegate_id),
    basis: isBelowFloor(row, context) ? 'retry' : basis,
    low: row.quality?.low ?? 0,
  }
}

function firstOf(
  { leaders, scored, count, at }: Candidates,
  asFallbacks: Assessment[],
  { query, seed }: DecisionContext,
): Pick {
  if (scored === 0 && !leaders.some(({ isDown }) => isDown))
    return { row: at(drawPlace(seed, 'anyone', 0, count)), basis: 'even' }
  const row = (isFallback(query) ? asFallbacks : leaders)[0] as Assessment
  return { row, basis: row === leaders[0] ? 'best' : 'expected' }
}
