// One task's reports. One whose blame is in doubt waits for what the next delegate makes of the same task.
import type { Observation } from '../../protocol/routes/evidence.ts'
import type { Doubt, Outcome } from './attempt.ts'
import type { Outbox } from './outbox.ts'

/** Whether a later outcome shows that the task was sound. */
function settles({ attempt, work }: Outcome, doubt: Doubt): boolean {
  if (doubt === 'refused') return work !== undefined
  // An output that broke a term was never shown to the grader.
  return doubt === 'ungradable' && !attempt.error && !attempt.report?.violations.length
}

export class TaskReports {
  readonly #outbox: Outbox
  /** The registry tells fallbacks by the order of reports, so those after one that waits wait too. */
  #waiting: { observation: Observation; doubt?: Doubt }[] = []

  constructor(outbox: Outbox) {
    this.#outbox = outbox
  }

  add(outcome: Outcome): void {
    for (const held of this.#waiting) if (held.doubt && settles(outcome, held.doubt)) held.doubt = undefined
    this.#waiting.push({ observation: outcome.observation, doubt: outcome.doubt })
    if (this.#waiting.every(({ doubt }) => !doubt)) this.end()
  }

  /** Sends the rest, but for those still in doubt, which it returns by delegate. */
  end(): Map<string, Doubt> {
    const unreported = new Map<string, Doubt>()
    for (const { observation, doubt } of this.#waiting.splice(0)) {
      if (doubt) unreported.set(observation.delegate_id, doubt)
      else this.#outbox.add(observation)
    }
    return unreported
  }
}
