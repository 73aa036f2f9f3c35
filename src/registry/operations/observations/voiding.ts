// Voiding what a reporter said during a period.

import { fail } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { EntryBody, EntryOf, Retracted } from '../../../protocol/stored/entries.ts'
import { toInstant } from '../../../protocol/values.ts'
import { clockCorrections, timeAsRead } from '../../../state/log-time.ts'
import { outlasts } from '../../../state/observations/corrections.ts'
import { resultOf } from '../../../state/observations/results.ts'
import { modelKey } from '../../../state/parties/models.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import { readEntries, sizeAtTime } from '../../archive/entries.ts'
import type { Handlers } from '../../call.ts'
import { annexOf } from '../../ledger/transaction.ts'
import type { Registry } from '../../registry.ts'
import { countedReports } from '../attestations/counted-reports.ts'

/** As many as always fit in one entry. */
const RESULTS_PER_RETRACTION = 125

/** A voided result, and the next of its task's earlier reports to try. */
type Correction = [result: Retracted, replaced: number]

/** Follows each correction back through what it replaced, to a report that outlasts the voiding. */
async function restore(
  { store, state }: Registry,
  reporter: Party,
  since: number,
  corrections: Correction[],
): Promise<void> {
  while (corrections.length > 0) {
    const some = corrections.splice(-LIMITS.batchItems)
    const found = await readEntries(
      store,
      some.map(([, replaced]) => replaced),
    )
    for (const [place, [result, index]] of some.entries()) {
      const entry = found[place]?.entry as EntryOf<'observation'>
      if (outlasts(state, reporter, since, index, entry)) result.restores = resultOf(entry, index)
      else if (entry.replaces) corrections.push([result, entry.replaces.log_index])
    }
  }
}

/** The fold holds sums and looks nothing up, so each voided result is spelled out for it to take back. */
async function retractionsFor(
  registry: Registry,
  id: string,
  since: number,
  until: number,
): Promise<{ count: number; retractions: EntryBody<'retraction'>[] }> {
  const { store, state } = registry
  const retractions: EntryBody<'retraction'>[] = []
  const open = new Map<string, EntryBody<'retraction'>>()
  const corrections: Correction[] = []
  let count = 0
  const from = await sizeAtTime(store, state, since - 1, state.size)
  for await (const { index, entry } of countedReports(store, state, id, from, state.size)) {
    if (entry.by !== id || timeAsRead(clockCorrections(state), entry.at, index) > until) continue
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
    const result = resultOf(entry, index)
    retraction.results.push(result)
    if (entry.replaces) corrections.push([result, entry.replaces.log_index])
  }
  await restore(registry, requireParty(state, id), since, corrections)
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
