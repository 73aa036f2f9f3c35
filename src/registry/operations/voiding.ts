// Voiding what a reporter said during a period.
import type { EntryBody } from '../../protocol/entries.ts'
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { toInstant } from '../../protocol/values.ts'
import { resultOf } from '../../state/fold.ts'
import { modelKey } from '../../state/models.ts'
import { requireParty } from '../../state/parties.ts'
import type { Handlers } from '../call.ts'
import { countedReports } from '../counted-results.ts'
import { sizeAtTime } from '../ledger/archive.ts'
import { annexOf } from '../ledger/transaction.ts'
import type { Registry } from '../registry.ts'

/** As many as always fit in one entry. */
const RESULTS_PER_RETRACTION = 250

/** The fold holds sums and looks nothing up, so each voided result is spelled out for it to take back. */
async function retractionsFor(
  { store, state }: Registry,
  id: string,
  since: number,
  until: number,
): Promise<{ count: number; retractions: EntryBody<'retraction'>[] }> {
  const retractions: EntryBody<'retraction'>[] = []
  const open = new Map<string, EntryBody<'retraction'>>()
  let count = 0
  const from = await sizeAtTime(store, since - 1, state.size)
  for await (const { index, entry } of countedReports(store, state, id, from, state.size)) {
    if (entry.by !== id || entry.at > until) continue
    if (++count > LIMITS.voidedObservations) {
      fail(
        'TOO_LARGE',
        `that period holds over ${LIMITS.voidedObservations} observations: void it in shorter periods, or suspend the reporter`,
      )
    }
    const { delegate_id, skill, model_version, weights_fingerprint } = entry
    const key = JSON.stringify([delegate_id, skill, modelKey(entry)])
    let retraction = open.get(key)
    if (!retraction || retraction.results.length === RESULTS_PER_RETRACTION) {
      retraction = {
        kind: 'retraction',
        id,
        voiding: state.size,
        delegate_id,
        skill,
        model_version,
        weights_fingerprint,
        results: [],
      }
      open.set(key, retraction)
      retractions.push(retraction)
    }
    retraction.results.push(resultOf(entry, index))
  }
  return { count, retractions }
}

export const voidingHandlers = {
  voidObservations(call, { id, reason, ...period }) {
    requireParty(call.registry.state, id)
    return call.write(
      async (transaction) => {
        const since = toInstant(period.since)
        const until = Math.min(
          period.until === undefined ? Number.POSITIVE_INFINITY : toInstant(period.until),
          transaction.at,
        )
        const { count, retractions } = await retractionsFor(call.registry, id, since, until)
        const log_index = transaction.append({ kind: 'voiding', id, since, until, count }, annexOf(reason))
        for (const retraction of retractions) transaction.append(retraction)
        return { id, voided: count, log_index }
      },
      { turn: 'alone' },
    )
  },
} satisfies Partial<Handlers>
