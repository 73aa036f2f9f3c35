// Putting log time right, after entries were logged under a clock that was ahead.

import { fail } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { EntryOf } from '../../../protocol/stored/entries.ts'
import { toInstant, toTime } from '../../../protocol/values.ts'
import { sizeAtTime } from '../../archive/entries.ts'
import type { Handler } from '../../call.ts'
import { reread } from '../../ledger/clock-correction.ts'
import { annexOf } from '../../ledger/transaction.ts'
import { unavailable } from '../../ledger/unavailable.ts'

const SKEW = `${LIMITS.clockSkewMs / 60_000} minutes`

const failStorage = (error: unknown): never => {
  throw unavailable(error)
}

export const correctClock: Handler<'correctClock'> = (call, { now, reason }) =>
  call.write(
    async (transaction) => {
      // This write is alone in its batch, so the registry's state is the one just before its entry.
      const { store, state } = call.registry
      const { at } = transaction
      // A correction cannot be undone, and a clock that is behind looks just like a log that is ahead.
      if (Math.abs(toInstant(now) - at) > LIMITS.clockSkewMs) {
        fail(
          'INVALID_REQUEST',
          `now: you say that it is ${now}, but the server's clock says ${toTime(at)}. Set the one that is wrong`,
        )
      }
      if (state.at <= at + LIMITS.clockSkewMs) {
        fail('CONFLICT', `there is nothing to correct: no entry is dated more than ${SKEW} after ${toTime(at)}`)
      }
      const first_index = await sizeAtTime(store, state, at, state.size).catch(failStorage)
      const body = { kind: 'clock_correction', first_index } as const
      const log_index = transaction.append(body, annexOf(reason))
      const adopt = await reread(store, state, body as EntryOf<'clock_correction'>).catch(failStorage)
      adopt(transaction.state)
      return { log_index, first_index, at: toTime(at), dated_until: toTime(state.at) }
    },
    { batching: 'by_clock' },
  )
