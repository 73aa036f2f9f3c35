// Voiding the reports that a party made during a period.

import { fail } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { optionalInstant, toInstant } from '../../../protocol/values.ts'
import { isReport, type LoggedReport } from '../../../state/observations/logged.ts'
import { VoidingPlan } from '../../../state/observations/voiding.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { State } from '../../../state/state.ts'
import { readEntries, search, sizeAtTime } from '../../archive/entries.ts'
import type { Handlers } from '../../call.ts'
import { annexOf } from '../../ledger/transaction.ts'
import type { Store } from '../../ports.ts'
import { yieldToEventLoop } from '../../scheduling/slices.ts'
import { topicKey } from '../../search/index-keys.ts'

const RETRACTIONS_PER_SLICE = 16

async function planVoiding(store: Store, state: State, id: string, since: number, until: number): Promise<VoidingPlan> {
  const plan = new VoidingPlan(state, { id, since, until })
  const from = await sizeAtTime(store, state, since - 1, state.size)
  for await (const found of search(store, [topicKey('observation', id)], { from, to: state.size, newestFirst: true })) {
    for (const report of found.filter(isReport)) plan.add(report)
    if (plan.count > LIMITS.voidedObservations) {
      fail(
        'TOO_LARGE',
        `that period holds over ${LIMITS.voidedObservations} observations: void it in shorter periods, or suspend the reporter`,
      )
    }
  }
  while (plan.unresolved.length > 0) {
    const some = plan.unresolved.splice(-LIMITS.batchItems)
    const indexes = some.map(({ replaced }) => replaced)
    const found = await readEntries(store, indexes)
    for (const [place, { result }] of some.entries()) plan.restore(result, found[place] as LoggedReport)
  }
  return plan
}

export const voidingHandlers = {
  voidObservations(call, { id, reason, ...period }) {
    requireParty(call.registry.state, id)
    return call.write(
      async (transaction) => {
        const since = toInstant(period.since)
        const until = Math.min(optionalInstant(period.until) ?? Infinity, transaction.at)
        const { count, retractions } = await planVoiding(call.registry.store, transaction.state, id, since, until)
        const log_index = transaction.append({ kind: 'voiding', id, since, until, count }, annexOf(reason))
        for (const [place, retraction] of retractions.entries()) {
          if (place % RETRACTIONS_PER_SLICE === RETRACTIONS_PER_SLICE - 1) await yieldToEventLoop()
          transaction.append(retraction)
        }
        return { id, voided: count, log_index }
      },
      { batching: 'alone' },
    )
  },
} satisfies Partial<Handlers>
