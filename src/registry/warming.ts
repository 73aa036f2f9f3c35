// Does the ranking work that writes have left, so that the next router to ask does not wait for it.
import type { IncrementalRanker } from '../ranking/incremental/ranker.ts'
import type { State } from '../state/state.ts'
import { yieldToEventLoop } from './scheduling/slices.ts'

/** More entries than this are a bulk load. Keeping up with one would be wasted work, and cut its rate to a third. */
const BULK_ENTRIES = 2000

export class Warmer {
  readonly #state: State
  readonly #ranker: IncrementalRanker
  readonly #time: () => number
  #size = 0
  #isWarming = false
  #isStopped = false

  constructor(state: State, ranker: IncrementalRanker, time: () => number) {
    this.#state = state
    this.#ranker = ranker
    this.#time = time
  }

  /** Call it at intervals while the log grows. Resolves with false if it gave way to writes, and needs another call. */
  async warm(): Promise<boolean> {
    if (this.#isStopped) return true
    const since = this.#size
    this.#size = this.#state.size
    if (this.#isWarming || this.#isBulk(since)) return false
    this.#isWarming = true
    try {
      const from = this.#size
      for (const _ of this.#slices()) {
        await yieldToEventLoop()
        if (this.#isStopped) break
        if (this.#isBulk(from)) return false
      }
      return true
    } finally {
      this.#isWarming = false
    }
  }

  stop(): void {
    this.#isStopped = true
  }

  #isBulk(since: number): boolean {
    return this.#state.size - since > BULK_ENTRIES
  }

  *#slices(): Generator<void> {
    for (const { skill, asker } of this.#ranker.asked) {
      yield* this.#ranker.prepare(skill, this.#time(), this.#state.parties.get(asker.id) ?? asker) ?? []
      yield
    }
  }
}
