// A voiding must be followed at once by retractions of exactly the results that it voids.

import { LIMITS } from '../../protocol/limits.ts'
import { canonicalJson } from '../../protocol/parse.ts'
import type { Entry, EntryOf } from '../../protocol/stored/entries.ts'
import type { LoggedAs, Report } from '../../read-models/logged.ts'
import { clockCorrections, timeAsRead } from '../../state/log-time.ts'
import { resultOf } from '../../state/observations/results.ts'
import { modelKey } from '../../state/parties/models.ts'
import type { State } from '../../state/state.ts'
import { BadEntry, inconsistent, requireMembers } from '../fault.ts'
import type { Scratch } from '../ports.ts'
import { reportsThatCount, restoredBy } from './reports.ts'

const described = (target: EntryOf<'observation' | 'retraction'>, result: object): string =>
  canonicalJson([target.delegate_id, target.skill, modelKey(target), result])

export class RetractionCheck {
  readonly #scratch: Scratch
  /** What the open voiding has yet to take back, by the log index of each report. */
  readonly #owed = new Map<number, string>()
  #voiding: LoggedAs<'voiding'> | undefined

  constructor(scratch: Scratch) {
    this.#scratch = scratch
  }

  /** Called for every entry, with the state before it. */
  see(state: State, entry: Entry): void {
    if (entry.kind === 'retraction') this.#retract(entry)
    else if (this.#owed.size > 0) throw this.unsettled
    else if (entry.kind === 'voiding') this.#open(state, entry)
  }

  get unsettled(): BadEntry | undefined {
    const [owed] = this.#owed.keys()
    if (owed === undefined || !this.#voiding) return undefined
    return new BadEntry(this.#voiding.index, `it voids entry ${owed}, but no retraction takes that back`, 'voiding')
  }

  #open(state: State, voiding: EntryOf<'voiding'>): void {
    const range = { before: state.size, since: voiding.since, corrections: clockCorrections(state) }
    const corrections: Report[] = []
    for (const { index, entry } of reportsThatCount(this.#scratch, state, ['by', voiding.id], range)) {
      if (timeAsRead(range.corrections, entry.at, index) > voiding.until) continue
      this.#owed.set(index, described(entry, resultOf(entry, index)))
      if (entry.replaces) corrections.push({ index, entry })
      if (this.#owed.size > LIMITS.voidedObservations) inconsistent('it voids more observations than one voiding may')
    }
    for (const { index, entry } of corrections) {
      const restores = restoredBy(this.#scratch, state, voiding.since, { index, entry })
      this.#owed.set(index, described(entry, { ...resultOf(entry, index), restores }))
    }
    requireMembers(voiding, { count: this.#owed.size }, 'the observations of its period number')
    this.#voiding = { index: state.size, entry: voiding }
  }

  #retract(retraction: EntryOf<'retraction'>): void {
    if (this.#owed.size === 0 || !this.#voiding) inconsistent('no voiding calls for it')
    const { index, entry } = this.#voiding
    requireMembers(retraction, { voiding: index, id: entry.id, by: entry.by, at: entry.at }, 'its voiding requires')
    if (retraction.results.length === 0) inconsistent('it takes nothing back')
    for (const result of retraction.results) {
      if (this.#owed.get(result.log_index) !== described(retraction, result)) {
        inconsistent(`what it takes back for entry ${result.log_index} is not a result that its voiding voids`)
      }
      this.#owed.delete(result.log_index)
    }
  }
}
