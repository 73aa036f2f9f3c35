// A voiding must be followed at once by retractions of exactly the results that it voids.

import { LIMITS } from '../../protocol/limits.ts'
import { canonicalJson } from '../../protocol/parse.ts'
import type { Entry, EntryBody, EntryOf } from '../../protocol/stored/entries.ts'
import { clockCorrections } from '../../state/log-time.ts'
import type { Logged } from '../../state/observations/logged.ts'
import { VoidingPlan } from '../../state/observations/voiding.ts'
import { modelKey } from '../../state/parties/models.ts'
import type { State } from '../../state/state.ts'
import { BadEntry, inconsistent, requireMembers } from '../fault.ts'
import type { Scratch } from '../ports.ts'
import { parseRow, reportsSince } from '../reading/scratch-rows.ts'

const described = (target: EntryBody<'retraction'>, result: object): string =>
  canonicalJson([target.delegate_id, target.skill, modelKey(target), result])

export class RetractionCheck {
  readonly #scratch: Scratch
  /** What the open voiding has yet to take back, by the log index of each report. */
  readonly #owed = new Map<number, string>()
  #voiding: Logged<EntryOf<'voiding'>> | undefined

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
    if (this.#owed.size === 0 || !this.#voiding) return undefined
    const owed = [...this.#owed.keys()].reduce((a, b) => Math.max(a, b))
    return new BadEntry(this.#voiding.index, `it voids entry ${owed}, but no retraction takes that back`, 'voiding')
  }

  #open(state: State, voiding: EntryOf<'voiding'>): void {
    const plan = new VoidingPlan(state, voiding)
    const range = { before: state.size, since: voiding.since, corrections: clockCorrections(state) }
    for (const report of reportsSince(this.#scratch, ['by', voiding.id], range)) {
      plan.add(report)
      if (plan.count > LIMITS.voidedObservations) inconsistent('it voids more observations than one voiding may')
    }
    // The list grows as the chains are followed.
    for (const { result, replaced } of plan.unresolved) {
      const [row] = this.#scratch.newestFirst('by', voiding.id, replaced + 1)
      if (row) plan.restore(result, parseRow(row))
    }
    for (const retraction of plan.retractions) {
      for (const result of retraction.results) this.#owed.set(result.log_index, described(retraction, result))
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
