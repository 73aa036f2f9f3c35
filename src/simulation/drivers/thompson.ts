// Beta-Bernoulli Thompson sampling: the usual bandit, which believes whatever it is told.

import type { Random } from '../random.ts'
import type { Benchmarked, Driver, SimulatedReport } from './driver.ts'

interface Totals {
  passes: number
  failures: number
}

/** One version of a delegate. Its totals are the sums of its items. */
interface Arm extends Totals {
  version: string
  items: Map<string, Totals>
}

export class ThompsonDriver implements Driver {
  readonly #random: Random
  readonly #arms = new Map<string, Arm>()

  constructor(random: Random) {
    this.#random = random
  }

  enrol(id: string, role: string): void {
    if (role === 'delegate') this.card(id, '')
  }

  /** A new version starts afresh. */
  card(delegateId: string, version: string): void {
    if (this.#arms.get(delegateId)?.version !== version)
      this.#arms.set(delegateId, { version, passes: 0, failures: 0, items: new Map() })
  }

  attest(issuer: string, { delegate_id, benchmark, quality_score, sample_size }: Benchmarked): void {
    this.#count(delegate_id, `${issuer}\n${benchmark}`, quality_score, sample_size)
  }

  /** A retryable error is a failure, and a graded score is part of a pass. */
  observe(reporter: string, reports: SimulatedReport[]): void {
    for (const { delegate_id, task_id, score } of reports)
      if (reporter !== delegate_id) this.#count(delegate_id, `${reporter}\n${task_id}`, score ?? 0, 1)
  }

  decide(): string {
    let best = { id: '', drawn: -1 }
    for (const [id, { passes, failures }] of this.#arms) {
      const drawn = this.#random.beta(1 + passes, 1 + failures)
      if (drawn > best.drawn) best = { id, drawn }
    }
    return best.id
  }

  advanceClock(): void {}

  /** A correction, or an issuer's new run of a benchmark, takes the place of the earlier item. */
  #count(delegateId: string, item: string, score: number, tasks: number): void {
    const arm = this.#arms.get(delegateId) as Arm
    const earlier = arm.items.get(item)
    const totals = { passes: score * tasks, failures: (1 - score) * tasks }
    arm.passes += totals.passes - (earlier?.passes ?? 0)
    arm.failures += totals.failures - (earlier?.failures ?? 0)
    arm.items.set(item, totals)
  }
}
