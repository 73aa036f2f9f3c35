// Every score changes with the day and with the policy. Both are known beforehand, so the next period's pools can be
// built while the present one's are in use.
import type { Policy } from '../../protocol/stored/policy.ts'
import { dayOf } from '../../protocol/values.ts'
import type { State } from '../../state/state.ts'
import { Skills } from './skills.ts'

/** A request that began before midnight may be answered this long after it. */
const OVERLAP_MS = 10_000

export class Periods {
  readonly #state: State
  #present: Skills | undefined
  /** The next period's or, just after midnight, the last one's. */
  #other: Skills | undefined

  constructor(state: State) {
    this.#state = state
  }

  get asked(): Skills['asked'] {
    return this.#present?.asked ?? []
  }

  /** The pools in which to answer about `time`, under the state's policy. */
  at(time: number): Skills {
    if (this.#other?.isFor(time)) {
      const last = this.#present
      this.#present = this.#other
      this.#present.comingPolicy = undefined
      this.#other = last?.isFor(time) ? undefined : last
    }
    if (this.#other && this.#other.day < dayOf(time - OVERLAP_MS)) this.#other = undefined
    this.#present ??= new Skills(this.#state, time)
    return this.#present
  }

  /** Builds the views of large skills that are in use, or brings them up to date. Small ones are quick to build. */
  *prepare(time: number, policy?: Policy): Generator<void> {
    if (!this.#present || this.#present.isFor(time, policy)) return
    const next = this.#other?.isFor(time, policy) ? this.#other : new Skills(this.#state, time, policy)
    this.#other = next
    for (const { skill, asker, view } of this.asked.filter(({ skill }) => next.isLarge(skill))) {
      const nextView = yield* next.workInSlices(skill, time, asker)
      yield* nextView.prepareLike(view)
      if (this.#other !== next) return
    }
  }
}
