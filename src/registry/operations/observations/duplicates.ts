// Tells a report that is sent again from a correction. Going back to what was corrected is itself a correction, unless
// the whole file or batch is being resent.

import type { Observation } from '../../../protocol/routes/evidence.ts'
import { mergeReport, repeats, statesSame } from '../../../state/observations/corrections.ts'
import type { LoggedReport } from '../../../state/observations/logged.ts'
import { requireDelegate } from '../../../state/parties/parties.ts'
import { bodyOf, delegateStatement, type ReportContext } from './report-body.ts'

const taskOf = ({ task_id, delegate_id, skill }: Observation): string => `${task_id}\n${delegate_id}\n${skill}`
const hasResult = ({ score, success, error }: Observation): boolean => (score ?? success ?? error) !== undefined

/** A correction that only brings late scores is no revision of what the reporter stated. */
const revisionsIn = (reports: LoggedReport[]): number =>
  reports.filter(({ entry }, at) => at === 0 || !statesSame(entry, (reports[at - 1] as LoggedReport).entry)).length

/** Gives the report that a resent observation repeats. `unvoided` holds its task's reports, oldest first. */
export type FindResent = (observation: Observation, unvoided: LoggedReport[]) => LoggedReport | undefined

export function resentFinder(context: ReportContext, observations: Observation[]): FindResent {
  let lastByTask: Map<string, Observation> | undefined
  const says = (observation: Observation, { entry }: LoggedReport): boolean => {
    const body = bodyOf(context, observation, requireDelegate(context.state, observation.delegate_id))
    return repeats(mergeReport(body, entry, delegateStatement(context, observation)), entry)
  }
  // A batch that is sent again repeats a task's corrected reports first, and ends with the one that counts.
  const endsWith = (observation: Observation, counting: LoggedReport): boolean => {
    lastByTask ??= new Map(observations.filter(hasResult).map((one) => [taskOf(one), one]))
    return says(lastByTask.get(taskOf(observation)) ?? observation, counting)
  }
  return (observation, unvoided) => {
    const { revision } = observation
    const isResent =
      revision === undefined
        ? endsWith(observation, unvoided.at(-1) as LoggedReport)
        : revision <= revisionsIn(unvoided)
    return isResent ? unvoided.find((earlier) => says(observation, earlier)) : undefined
  }
}
