import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { toTime } from '../../protocol/values.ts'

/** While the log is ahead of the clock, a write would get the wrong date, and be judged by it for good. */
export function requireNotAhead(logTime: number, now: number): void {
  if (logTime <= now + LIMITS.clockSkewMs) return
  fail(
    'UNAVAILABLE',
    `not ready: the last entry is dated ${toTime(logTime)}, but this server's clock says ${toTime(now)}. If the clock is wrong, set it. ` +
      'If it is right, entries were logged under one that was ahead: an admin puts that right with `vouchlog correct-clock`',
  )
}
