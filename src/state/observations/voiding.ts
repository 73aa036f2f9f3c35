// What a voiding takes back. The registry logs these retractions, and an audit holds the log to them.

import type { EntryBody, Retracted } from '../../protocol/stored/entries.ts'
import { clockCorrections, timeAsRead } from '../log-time.ts'
import { modelKey } from '../parties/models.ts'
import { isVoid, requireParty } from '../parties/parties.ts'
import type { State } from '../state.ts'
import { countingTest } from './corrections.ts'
import type { LoggedReport } from './logged.ts'
import { resultOf } from './results.ts'

/** As many as always fit in one entry. */
const RESULTS_PER_RETRACTION = 125

type Period = Pick<EntryBody<'voiding'>, 'id' | 'since' | 'until'>

/** The fold holds sums and looks nothing up, so each voided result is spelled out for it to subtract. */
export class VoidingPlan {
  count = 0
  readonly retractions: EntryBody<'retraction'>[] = []
  /** Voided corrections, each with the index of an earlier report. The caller reads that, and calls `restore`. */
  readonly unresolved: { result: Retracted; replaced: number }[] = []
  readonly #state: State
  readonly #period: Period
  readonly #counts: ReturnType<typeof countingTest>
  /** The retraction that is being filled for each delegate, skill and model. */
  readonly #open = new Map<string, EntryBody<'retraction'>>()

  /** `state` is the state just before the voiding. */
  constructor(state: State, period: Period) {
    this.#state = state
    this.#period = period
    this.#counts = countingTest(state)
  }

  /** Takes every report that the reporter has logged since the period began, newest first. */
  add({ index, entry }: LoggedReport): void {
    const { id, until } = this.#period
    if (entry.by !== id || !this.#counts(index, entry)) return
    if (timeAsRead(clockCorrections(this.#state), entry.at, index) > until) return
    const { delegate_id, skill, model_version, weights_fingerprint } = entry
    const key = JSON.stringify([delegate_id, skill, modelKey(entry)])
    let retraction = this.#open.get(key)
    if (!retraction || retraction.results.length === RESULTS_PER_RETRACTION) {
      const target = { delegate_id, skill, model_version, weights_fingerprint }
      retraction = { kind: 'retraction', id, voiding: this.#state.size, ...target, results: [] }
      this.#open.set(key, retraction)
      this.retractions.push(retraction)
    }
    const result = resultOf(entry, index)
    retraction.results.push(result)
    this.count++
    this.#followBack(result, { index, entry })
  }

  /** A replaced report counts again if it is older than the period and not void. Otherwise the one before it is tried. */
  restore(result: Retracted, { index, entry }: LoggedReport): void {
    const { id, since } = this.#period
    const isOlder = timeAsRead(clockCorrections(this.#state), entry.at, index) < since
    if (isOlder && !isVoid(requireParty(this.#state, id), entry.at, index)) result.restores = resultOf(entry, index)
    else this.#followBack(result, { index, entry })
  }

  #followBack(result: Retracted, { index, entry }: LoggedReport): void {
    // An audit finds a false `replaces` only at its end. Until then, the chain must not lead in a circle.
    if (entry.replaces) this.unresolved.push({ result, replaced: Math.min(entry.replaces.log_index, index - 1) })
  }
}
