// A fallback sees the tasks that another delegate failed, so its results there order fallbacks and nothing else.
import { sortBy } from '../../../state/sort.ts'
import { sumOf } from '../../collections.ts'
import { FALLBACK_PRIOR } from '../constants.ts'
import type { Assessment } from '../scores/assess.ts'
import type { Belief } from './belief.ts'
import { type DecisionContext, looksAtPrices } from './context.ts'
import { shareAt } from './router-trends.ts'

/** For each row, the asker's results with it as a fallback over those that its score and the others' results predict. */
export function fallbackLifts(rows: Assessment[], beliefs: Belief[]): number[] {
  const promised = beliefs.map(({ fallbacks }, place) => fallbacks * (rows[place]?.quality?.estimate ?? 0.5))
  const usual = (sumOf(beliefs, ({ fallbackSum }) => fallbackSum) + 1) / (sumOf(promised, (sum) => sum) + 1)
  return beliefs.map(
    ({ fallbackSum }, place) => (fallbackSum + FALLBACK_PRIOR) / (usual * (promised[place] as number) + FALLBACK_PRIOR),
  )
}

/** Under `quality`, the leaders by their trust, their lift and what their latest results leave of their worth. */
export function inFallbackOrder(leaders: Assessment[], { query, index, beliefOf }: DecisionContext): Assessment[] {
  if (looksAtPrices(query)) return leaders
  const beliefs = leaders.map((row) => beliefOf(row, 'everybody'))
  const merits = fallbackLifts(leaders, beliefs).map((lift, place) => {
    const row = leaders[place] as Assessment
    const share = lift * shareAt((beliefs[place] as Belief).trends, index)
    return { row, merit: row.isDown ? -1 : (row.quality?.low ?? 0) * share }
  })
  return sortBy(merits, ({ merit }) => -merit).map(({ row }) => row)
}
