// `min_trust` in a decision. A delegate that a bad run took below it would get no new results, and stay there for ever.
import type { Assessment } from './assess.ts'
import { mayExplore, type Occasion } from './occasion.ts'
import { isOpen } from './patience.ts'
import { worstShareAt } from './trend.ts'

export const isBelowFloor = ({ quality }: Assessment, { query }: Occasion): boolean =>
  query.min_trust !== undefined && (quality?.low ?? -1) < query.min_trust

/** Whether it may be retried: its record reaches the floor, even allowing for the chance that the run is not over. */
export function isReadmitted(row: Assessment, occasion: Occasion): boolean {
  const { query, index, beliefOf } = occasion
  const floor = query.min_trust
  if (floor === undefined || (row.recordTrust ?? -1) < floor) return false
  if (!isBelowFloor(row, occasion) || !mayExplore(occasion) || !isOpen(row, occasion)) return false
  return (row.recordTrust as number) * worstShareAt(beliefOf(row, 'everybody').witnesses, index) >= floor
}
