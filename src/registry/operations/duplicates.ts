// Which reports add nothing. The last word on a task stands, so saying again what was corrected is a correction too.
import type { Report } from '../../audit/logged.ts'
import type { EntryBody } from '../../protocol/entries.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import { type Account, readAfter, repeats } from '../../state/reports.ts'

interface Reading {
  said: EntryBody<'observation'>
  /** The same, with what it keeps of the report that counts. */
  report: EntryBody<'observation'>
  account: Account | undefined
}

const taskOf = ({ task_id, delegate_id, skill }: Observation): string => `${task_id}\n${delegate_id}\n${skill}`

/** Tells whether a request gives no later outcome for the task of its observation at a place. Few requests are asked. */
export function lastWords(observations: Observation[]): (place: number) => boolean {
  let last: Map<string, number> | undefined
  return (place) => {
    last ??= new Map(
      observations.flatMap((one, at) =>
        (one.score ?? one.success ?? one.error) === undefined ? [] : [[taskOf(one), at]],
      ),
    )
    return (last.get(taskOf(observations[place] as Observation)) ?? place) <= place
  }
}

/** The entry that a report is a duplicate of. `standing` has its task's reports that are not void, oldest first. */
export function repeatedBy(
  { said, report, account }: Reading,
  standing: Report[],
  revision: number | undefined,
  isLastWord: () => boolean,
): Report | undefined {
  const counting = standing.at(-1) as Report
  if (repeats(report, counting.entry)) return counting
  const corrected = standing.find(({ entry }) => repeats(readAfter(said, entry, account), entry))
  if (!corrected) return undefined
  // A file or a batch that is sent again goes over old ground before it reaches its last word.
  const isResent = revision === undefined ? !isLastWord() : revision <= standing.length
  return isResent ? corrected : undefined
}
