// Logs reports of how tasks went. This is the busiest write, so a plain report costs one look-up and little else.

import { fail, LdpError, quote, within } from '../../../protocol/errors.ts'
import type { Observation } from '../../../protocol/routes/evidence.ts'
import type { Reply } from '../../../protocol/routes/index.ts'
import { correctionOf, isSameTask, mergeReport, repeats, withoutVoid } from '../../../state/observations/corrections.ts'
import type { Logged, ObservationBody } from '../../../state/observations/logged.ts'
import { marksReports } from '../../../state/observations/results.ts'
import { reportsBefore } from '../../../state/observations/versions.ts'
import { requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import { reportableDelegate } from '../../access/access.ts'
import { isDeclared, requireRoomForReport } from '../../access/quotas.ts'
import type { Call, Handlers } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { storedIndexKeys } from '../../search/index-keys.ts'
import { failCrowded, type TaskEntries } from '../../search/task-entries.ts'
import { addAliases, aliasKey, requireFewAliases, responseAlias } from './aliases.ts'
import { resentFinder } from './duplicates.ts'
import { applyEarlierScores, hasScored, keysOfEarlierScores } from './earlier-scores.ts'
import { markFallback, tasksToRead } from './fallback-marks.ts'
import { addFindings, requireRoomInTask } from './findings.ts'
import { decisionsNamed } from './named-decisions.ts'
import { ReplyBuilder } from './reply.ts'
import { bodyOf, contractsOf, delegateStatement, freeTextOf, limitStatuses, type ReportContext } from './report-body.ts'

/** An observation from any interface. One with a `span` was made from telemetry, and overrules no other report. */
export type Observed = Observation & { span?: string }

/** Takes the refusal of one observation, so that the rest of its batch is still logged. */
type OnRefusal = (error: LdpError, place: number) => void

/** What the observations of one request share. */
interface Intake extends ReportContext {
  transaction: Transaction
  /** The entries that share an index key with the observation at this place in the request, oldest first. */
  neighbours(place: number): readonly Logged[]
  /** All the reporter's entries for the tasks that may have had a fallback. */
  tasks?: TaskEntries
  onRefusal?: OnRefusal
}

function aliasesOf({ span, response_id }: Observed): string[] | undefined {
  if (response_id === undefined) return span === undefined ? undefined : [span]
  return span === undefined ? [responseAlias(response_id)] : [span, responseAlias(response_id)]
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

const withNothingStated = ({ kind, task_id, delegate_id, skill, model_version }: ObservationBody): ObservationBody => ({
  kind,
  task_id,
  delegate_id,
  skill,
  model_version,
})

function observeAll(intake: Intake, observations: Observed[]): Reply<'observe'> | Promise<Reply<'observe'>> {
  const { transaction, state, reporter, onRefusal } = intake
  const reply = new ReplyBuilder()
  const findResent = resentFinder(intake, observations)

  function observe(observation: Observed, place: number): void {
    const delegate = reportableDelegate(state, reporter, observation.delegate_id, transaction.at)
    const body = bodyOf(intake, observation, delegate)
    const ofTask = intake.neighbours(place).filter((other) => isSameTask(other, reporter.id, body))
    const namesVersion = observation.model_version !== undefined && observation.span === undefined
    const earlier = reportsBefore(ofTask, delegate, body.model_version, namesVersion)
    const unvoided = withoutVoid(reporter, earlier)
    const counting = unvoided.at(-1)
    // The span of a call that has been reported only adds its names to that report.
    const stated = counting && observation.span !== undefined ? withNothingStated(body) : body
    const aliases = aliasesOf(observation)
    if (aliases) addAliases(transaction, reporter, stated, aliases)
    const report = mergeReport(stated, counting?.entry, delegateStatement(intake, observation))
    // Owners may have changed since the statuses that it keeps were given.
    if (counting) limitStatuses(intake, report)

    // One that brings a new alias cannot have been sent before.
    const mayRepeat = counting && report.aliases?.length === counting.entry.aliases?.length
    const repeated = mayRepeat && (repeats(report, counting.entry) ? counting : findResent(observation, unvoided))
    if (repeated) {
      reply.addDuplicate(repeated)
      return
    }
    requireRoomInTask(stated, ofTask)
    if (aliases) requireFewAliases(report)
    if (counting) requireSameContract(stated, counting.entry)
    const latest = earlier.at(-1)
    if (latest) Object.assign(report, correctionOf(latest, counting))
    else requireRoomForReport(state, reporter, delegate, report)
    addFindings(transaction, report)
    if (marksReports(state)) markFallback(intake, report, earlier, intake.tasks)

    const index = transaction.append(report, freeTextOf(observation))
    const isUndeclared = !!observation.model_version && !isDeclared(delegate, report.model_version)
    reply.addAccepted(report, index, sharesOwner(state, reporter, delegate), isUndeclared)
  }

  for (const [place, observation] of observations.entries()) {
    try {
      within(`observations[${place}]`, () => observe(observation, place), place)
    } catch (error) {
      if (!onRefusal || !(error instanceof LdpError)) throw error
      onRefusal(error, place)
    }
  }
  const settling = hasScored(state, reporter.id) && applyEarlierScores(transaction)
  return settling ? settling.then(() => reply.build()) : reply.build()
}

/** All or nothing, unless there is an `onRefusal`. */
export async function logObservations(
  call: Call,
  observations: Observed[],
  onRefusal?: OnRefusal,
): Promise<Reply<'observe'>> {
  const { registry, caller } = call
  const namesAny = observations.some(({ decision_id }) => decision_id !== undefined)
  const decisions = namesAny ? await decisionsNamed(registry, observations) : undefined
  // A log that began under rule 1 is indexed in two ways, and an observation then has two keys in a row.
  const schemes = storedIndexKeys(registry.state)
  const lookUp: number[] = []
  for (const observation of observations) for (const keys of schemes) lookUp.push(keys.report(caller.id, observation))
  for (const observation of observations) {
    const aliases = aliasesOf(observation)
    if (aliases) for (const alias of aliases) lookUp.push(aliasKey(registry.state, caller.id, alias))
  }
  lookUp.push(...keysOfEarlierScores(registry.state, caller.id, observations))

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
    const intake: Intake = { transaction, state, reporter: requireParty(state, by), decisions, neighbours, onRefusal }
    const taskIds = tasksToRead(observations, neighbours, decisions)
    if (taskIds.length === 0) return observeAll(intake, observations)
    return transaction.taskEntries(taskIds).then((tasks) => observeAll({ ...intake, tasks }, observations))
  }
  const contracts = contractsOf(observations, caller.id, decisions)
  return call.write(apply, { weight: observations.length, lookUp, contracts })
}

export const observationHandlers = {
  observe: (call, { observations }) => logObservations(call, observations),
} satisfies Partial<Handlers>
