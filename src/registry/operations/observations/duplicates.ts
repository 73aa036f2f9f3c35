// The last word on a task stands, so saying again what was corrected is a correction too, unless it is being resent.

import type { Observation } from '../../../protocol/routes/evidence.ts'
import type { EntryBody } from '../../../protocol/stored/entries.ts'
import type { Report } from '../../../read-models/logged.ts'
import { repeats } from '../../../state/observations/corrections.ts'

/** How an observation would be logged, if it came after this entry. */
type Reading = (observation: Observation, after: Report['entry']) => EntryBody<'observation'>

const taskOf = ({ task_id, delegate_id, skill }: Observation): string => `${task_id}\n${delegate_id}\n${skill}`

/** For one request. */
export class Duplicates {
  readonly #observations: Observation[]
  readonly #read: Reading
  #lastWords: Map<string, Observation> | undefined

  constructor(observations: Observation[], read: Reading) {
    this.#observations = observations
    this.#read = read
  }

  /** For one that differs from the report that counts. `standing` has its task's that are not void, oldest first. */
  of(observation: Observation, standing: Report[]): Report | undefined {
    const says = (one: Observation, { entry }: Report): boolean => repeats(this.#read(one, entry), entry)
    const counting = standing.at(-1) as Report
    // A file or a batch that is sent again goes over old ground before it comes to what counts.
    const { revision } = observation
    const isResent = revision === undefined ? says(this.#lastWord(observation), counting) : revision <= standing.length
    return isResent ? standing.find((earlier) => says(observation, earlier)) : undefined
  }

  /** The request's last outcome for the same task. */
  #lastWord(observation: Observation): Observation {
    this.#lastWords ??= new Map(
      this.#observations
        .filter((one) => (one.score ?? one.success ?? one.error) !== undefined)
        .map((one) => [taskOf(one), one]),
    )
    return this.#lastWords.get(taskOf(observation)) ?? observation
  }
}
