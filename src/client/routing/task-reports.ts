// One task's reports. An ambiguous failure is held back until another delegate's result shows whose fault it was.
import type { Observation } from '../../protocol/routes/evidence.ts'
import type { Ambiguity, AttemptResult } from './attempt.ts'
import type { Outbox } from './outbox.ts'

/** Whether a later result shows that the task was sound, and so that the earlier failure was the delegate's. */
function blamesDelegate({ attempt, work }: AttemptResult, ambiguity: Ambiguity): boolean {
  if (ambiguity === 'refused') return work !== undefined
  // An output that broke a term was never shown to the grader.
  return ambiguity === 'ungradable' && !attempt.error && !attempt.report?.violations.length
}

export class TaskReports {
  readonly #outbox: Outbox<Observation>
  /** The registry recognises fallbacks by the order of reports, so one that is held back holds back the later ones. */
  #waiting: { observation: Observation; ambiguity?: Ambiguity }[] = []

  constructor(outbox: Outbox<Observation>) {
    this.#outbox = outbox
  }

  add(result: AttemptResult): void {
    for (const held of this.#waiting)
      if (held.ambiguity && blamesDelegate(result, held.ambiguity)) held.ambiguity = undefined
    this.#waiting.push({ observation: result.observation, ambiguity: result.ambiguity })
    if (this.#waiting.every(({ ambiguity }) => !ambiguity)) this.end()
  }

  /** Sends the waiting reports, except those that are still ambiguous, which it returns by delegate. */
  end(): Map<string, Ambiguity> {
    const unreported = new Map<string, Ambiguity>()
    for (const { observation, ambiguity } of this.#waiting.splice(0)) {
      if (ambiguity) unreported.set(observation.delegate_id, ambiguity)
      else this.#outbox.add(observation)
    }
    return unreported
  }
}
