// `min_trust` in a decision. A delegate that a bad run took below it would get no new results, and stay there for ever.

import { REST_SECONDS } from '../constants.ts'
import type { Assessment } from '../scores/assess.ts'
import { type DecisionContext, mayExplore, mayTry } from './context.ts'
import { worstShareAt } from './router-trends.ts'

export const isBelowFloor = ({ quality }: Assessment, { query }: DecisionContext): boolean =>
  query.min_trust !== undefined && (quality?.low ?? -1) < query.min_trust

/** Whether it may be retried: its record reaches the floor, and it has rested or its run is likely enough to be over. */
export function isReadmitted(row: Assessment, context: DecisionContext): boolean {
  const { query, index, time, beliefOf } = context
  const floor = query.min_trust
  if (floor === undefined || (row.recordTrust ?? -1) < floor) return false
  if (!isBelowFloor(row, context) || !mayExplore(context) || !mayTry(row, context)) return false
  const { trends } = beliefOf(row, 'everybody')
  const hasRested = trends.every(({ second }) => time / 1000 >= second + REST_SECONDS)
  return hasRested || (row.recordTrust as number) * worstShareAt(trends, index) >= floor
}
