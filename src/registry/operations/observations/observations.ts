// Logs reports of how tasks went. This is the busiest write, so a plain report costs one look-up and little else.

import { fail, quote, within } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { Observation } from '../../../protocol/routes/evidence.ts'
import type { Reply } from '../../../protocol/routes/index.ts'
import { violationsOf } from '../../../state/contracts/contracts.ts'
import { correctionOf, isSameTask, mergeReport, repeats, withoutVoid } from '../../../state/observations/corrections.ts'
import type { Logged, LoggedReport, ObservationBody } from '../../../state/observations/logged.ts'
import { marksReports, outcomeOf } from '../../../state/observations/results.ts'
import { requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import { reportableDelegate } from '../../access/access.ts'
import { isDeclared, requireRoomForReport } from '../../access/quotas.ts'
import type { Handlers } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { storedIndexKeys } from '../../search/index-keys.ts'
import { failCrowded, type TaskEntries } from '../../search/task-entries.ts'
import { resentFinder } from './duplicates.ts'
import { markFallback, tasksToRead } from './fallback-marks.ts'
import { decisionsNamed } from './named-decisions.ts'
import { ReplyBuilder } from './reply.ts'
import { bodyOf, contractsOf, delegateStatement, freeTextOf, limitStatuses, type ReportContext } from './report-body.ts'

/** What the observations of one request share. */
interface Intake extends ReportContext {
  transaction: Transaction
  /** The entries that share an index key with the observation at this place in the request, oldest first. */
  neighbours(place: number): readonly Logged[]
  /** All the reporter's entries for the tasks that may have had a fallback. */
  tasks?: TaskEntries
}

function requireRoomInTask({ task_id }: ObservationBody, earlier: LoggedReport[]): void {
  if (earlier.length < LIMITS.reportsPerTask) return
  fail('TOO_LARGE', `the task ${quote(task_id)} has been reported ${earlier.length} times: give each task its own id`)
}

/** A correction that names no decision keeps the earlier one unread, so it must keep that decision's contract too. */
function requireSameContract(stated: ObservationBody, earlier: ObservationBody): void {
  const { decision_id, contract_id } = earlier
  if (stated.decision_id !== undefined || decision_id === undefined || contract_id === undefined) return
  if ((stated.contract_id ?? contract_id) === contract_id) return
  fail(
    'INVALID_REQUEST',
    `contract_id: the task was reported under ${quote(contract_id)}, after ${decision_id}: to change it, give decision_id too`,
  )
}

/** Adds what the registry itself finds: broken terms, how the call ended, and whether it was a fallback. */
function addFindings(intake: Intake, report: ObservationBody, earlier: LoggedReport[]): void {
  const { state, by, at } = intake.transaction
  const violations = violationsOf(state, report, by, at)
  if (violations) report.violations = violations
  if (!marksReports(state)) return
  const outcome = outcomeOf(report)
  if (outcome) report.outcome = outcome
  markFallback(intake, report, earlier, intake.tasks)
}

function observeAll(intake: Intake, observations: Observation[]): Reply<'observe'> {
  const { transaction, state, reporter } = intake
  const reply = new ReplyBuilder()
  const findResent = resentFinder(intake, observations)

  function observe(observation: Observation, place: number): void {
    const delegate = reportableDelegate(state, reporter, observation.delegate_id, transaction.at)
    const stated = bodyOf(intake, observation, delegate)
    const earlier = intake.neighbours(place).filter((other) => isSameTask(other, reporter.id, stated))
    const unvoided = withoutVoid(reporter, earlier)
    const counting = unvoided.at(-1)
    const report = mergeReport(stated, counting?.entry, delegateStatement(intake, observation))
    // Owners may have changed since the statuses that it keeps were given.
    if (counting) limitStatuses(intake, report)

    const repeated = counting && (repeats(report, counting.entry) ? counting : findResent(observation, unvoided))
    if (repeated) {
      reply.addDuplicate(repeated)
      return
    }
    requireRoomInTask(stated, earlier)
    if (counting) requireSameContract(stated, counting.entry)
    const latest = earlier.at(-1)
    if (latest) Object.assign(report, correctionOf(latest, counting))
    else requireRoomForReport(state, reporter, delegate, report)
    addFindings(intake, report, earlier)

    const index = transaction.append(report, freeTextOf(observation))
    const isUndeclared = !!observation.model_version && !isDeclared(delegate, report.model_version)
    reply.addAccepted(report, index, sharesOwner(state, reporter, delegate), isUndeclared)
  }

  for (const [place, observation] of observations.entries()) {
    within(`observations[${place}]`, () => observe(observation, place), place)
  }
  return reply.build()
}

export const observationHandlers = {
  async observe(call, { observations }) {
    const namesAny = observations.some(({ decision_id }) => decision_id !== undefined)
    const decisions = namesAny ? await decisionsNamed(call.registry, observations) : undefined
    // A log that began under rule 1 is indexed in two ways, and an observation then has two keys in a row.
    const schemes = storedIndexKeys(call.registry.state)
    const lookUp: number[] = []
    for (const observation of observations)
      for (const keys of schemes) lookUp.push(keys.report(call.caller.id, observation))

    const apply = (transaction: Transaction): Reply<'observe'> | Promise<Reply<'observe'>> => {
      const neighbours = (place: number): readonly Logged[] => {
        let all: readonly Logged[] = []
        for (let at = place * schemes.length; at < (place + 1) * schemes.length; at++) {
          const found = transaction.find(lookUp[at] as number) ?? failCrowded(observations[place]?.task_id as string)
          all = all.length === 0 ? found : [...all, ...found]
        }
        return all
      }
      const { state, by } = transaction
      const intake: Intake = { transaction, state, reporter: requireParty(state, by), decisions, neighbours }
      const taskIds = tasksToRead(observations, neighbours, decisions)
      if (taskIds.length === 0) return observeAll(intake, observations)
      return transaction.taskEntries(taskIds).then((tasks) => observeAll({ ...intake, tasks }, observations))
    }
    const contracts = contractsOf(observations, call.caller.id, decisions)
    return call.write(apply, { weight: observations.length, lookUp, contracts })
  },
} satisfies Partial<Handlers>
