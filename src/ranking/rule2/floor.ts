// `min_trust` in a decision. A delegate that a bad run took below it would get no new results, and stay there for ever.
import type { Assessment } from './assess.ts'
import { REST_SECONDS } from './constants.ts'
import { mayExplore, type Occasion } from './occasion.ts'
import { isOpen } from './patience.ts'
import { worstShareAt } from './witnesses.ts'

export const isBelowFloor = ({ quality }: Assessment, { query }: Occasion): boolean =>
  query.min_trust !== undefined && (quality?.low ?? -1) < query.min_trust

/** Whether it may be retried: its record reaches the floor, and it has rested or its run is likely enough to be over. */
export function isReadmitted(row: Assessment, occasion: Occasion): boolean {
  const { query, index, time, beliefOf } = occasion
  const floor = query.min_trust
  if (floor === undefined || (row.recordTrust ?? -1) < floor) return false
  if (!isBelowFloor(row, occasion) || !mayExplore(occasion) || !isOpen(row, occasion)) return false
  const { witnesses } = beliefOf(row, 'everybody')
  const hasRested = witnesses.every(({ second }) => time / 1000 >= second + REST_SECONDS)
  return hasRested || (row.recordTrust as number) * worstShareAt(witnesses, index) >= floor
}
