// Reports of how tasks went.

import { CATEGORY_DEFAULTS, fail, quote, within } from '../../../protocol/errors.ts'
import { type ErrorReport, fitLineage, freeTextIn, type Provenance } from '../../../protocol/ldp/documents.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { Observation } from '../../../protocol/routes/evidence.ts'
import type { Reply } from '../../../protocol/routes/index.ts'
import type { EntryBody, EntryOf } from '../../../protocol/stored/entries.ts'
import { observationNotes } from '../../../protocol/text/notes.ts'
import { optionalInstant } from '../../../protocol/values.ts'
import { statusAsSaidBy } from '../../../state/admit-evidence.ts'
import { violationsOf } from '../../../state/contracts/contracts.ts'
import { isSameTask, readAfter, repeats } from '../../../state/observations/corrections.ts'
import { marksReports, outcomeOf, resultOf } from '../../../state/observations/results.ts'
import { currentModel, fingerprintOf } from '../../../state/parties/models.ts'
import { isVoid, requireDelegate, requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import type { Delegate, Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { reportableDelegate } from '../../access/access.ts'
import { isDeclared, requireRoomForReport } from '../../access/quotas.ts'
import type { Logged } from '../../archive/entries.ts'
import type { Handlers } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { storedIndexKeys } from '../../search/index-keys.ts'
import { failCrowded, type TaskEntries } from '../../search/task-entries.ts'
import { Duplicates } from './duplicates.ts'
import { markFallback, tasksToTrace } from './fallback-marks.ts'
import { pickedModel } from './picked-models.ts'
import {
  accountOf,
  addTerms,
  contractsOf,
  decisionsNamed,
  type NamedDecisions,
  requireSameContract,
  violationCounts,
} from './report-context.ts'

type Report = EntryBody<'observation'>
type Earlier = Logged<EntryOf<'observation'>>
/** The entries that share a term with the request's observation at this place, oldest first. */
type Filed = (place: number) => readonly Logged[]

function errorOf(error: ErrorReport | string): Report['error'] {
  // An error that says nothing of its kind must not pass for a mere outage.
  const { code = 'UNSPECIFIED', category = 'quality', retryable }: ErrorReport = typeof error === 'string' ? {} : error
  return { code, category, retryable: retryable ?? CATEGORY_DEFAULTS[category].retryable }
}

function addProvenance(report: Report, provenance: Provenance): void {
  const { verification_status: stated, verified, lineage } = provenance
  if (verified && (stated ?? 'unverified') === 'unverified') report.verification_status = 'self_verified'
  else report.verification_status = stated ?? (verified === false ? 'unverified' : undefined)
  report.cost_usd ??= provenance.cost_usd
  report.tokens_used ??= provenance.tokens_used
  if (!lineage?.length) return
  report.hops = fitLineage(
    lineage.map(({ delegate_id, model_version, verification_status = 'unverified' }) => ({
      delegate_id,
      model_version,
      verification_status,
    })),
  )
}

/** Lowers what `report` says of the work of its reporter's owner. */
function limitStatuses(report: Report, state: State, reporter: Party): void {
  const { delegate_id, verification_status, hops } = report
  if (verification_status)
    report.verification_status = statusAsSaidBy(state, reporter, delegate_id, verification_status)
  if (!hops) return
  report.hops = hops.map((hop) => {
    const allowed = statusAsSaidBy(state, reporter, hop.delegate_id, hop.verification_status)
    return allowed === hop.verification_status ? hop : { ...hop, verification_status: allowed }
  })
}

function reportOf(observation: Observation, delegate: Delegate, state: State, reporter: Party): Report {
  const { score, success, error, provenance } = observation
  // `success` may go with a score that grades it, and a failure with the error that explains it.
  if (error !== undefined && (score || success))
    fail('INVALID_REQUEST', 'give a score above 0 or a success, or else an error, not both')
  const model_version = observation.model_version ?? currentModel(delegate).version
  const report: Report = {
    kind: 'observation',
    task_id: observation.task_id,
    delegate_id: delegate.id,
    skill: observation.skill,
    model_version,
    weights_fingerprint: fingerprintOf(delegate, model_version),
    score: error === undefined ? (score ?? (success === undefined ? undefined : Number(success))) : undefined,
    error: error === undefined ? undefined : errorOf(error),
    latency_ms: observation.latency_ms,
    cost_usd: observation.cost_usd,
    tokens_used: observation.tokens_used,
    memory_mb: observation.memory_mb,
    compute_flops: observation.compute_flops,
    observed_at: optionalInstant(observation.observed_at),
    parent_task_id: observation.parent_task_id,
    decision_id: observation.decision_id,
    attempt: observation.attempt,
  }
  if (provenance) addProvenance(report, provenance)
  limitStatuses(report, state, reporter)
  return report
}

/** Outputs, partial ones too, are never stored. */
function freeTextOf({ error, provenance }: Observation): Record<string, unknown> | undefined {
  if (error === undefined && !provenance) return undefined
  const message = (typeof error === 'string' ? error : error?.message)?.slice(0, LIMITS.textLength)
  const { evidence, steps } = freeTextIn(provenance ?? {})
  if (!message && !evidence?.length && !steps?.length) return undefined
  return { message, evidence: evidence?.length ? evidence : undefined, steps: steps?.length ? steps : undefined }
}

/** A late score takes the place of the one that counts, if any does, under the first report's model and time. */
function makeCorrection(report: Report, { entry, index }: Earlier, counting: Earlier | undefined): void {
  report.model_version = entry.model_version
  report.weights_fingerprint = entry.weights_fingerprint
  report.corrects = entry.corrects ?? { first_index: index, at: entry.at }
  report.replaces = counting && resultOf(counting.entry, counting.index)
}

function observeAll(
  transaction: Transaction,
  observations: Observation[],
  filed: Filed,
  decided?: NamedDecisions,
  trails?: TaskEntries,
): Reply<'observe'> {
  const { state, by } = transaction
  const reporter = requireParty(state, by)
  const reply = { accepted: 0, duplicates: 0, replaced: 0, self_claimed: 0, log_index: 0 }
  const broken: Report[] = []
  const marks = marksReports(state)
  const saidIn = (observation: Observation, delegate = requireDelegate(state, observation.delegate_id)): Report => {
    const said = reportOf(observation, delegate, state, reporter)
    const decision = decided?.get(observation.decision_id ?? '')
    if (decision) Object.assign(said, pickedModel(decision.models, observation))
    addTerms(said, observation, state, by, decided)
    return said
  }
  const duplicates = new Duplicates(observations, (one, after) =>
    readAfter(saidIn(one), after, accountOf(one, state, by)),
  )
  let undeclared = 0
  let ungraded = 0
  let fallbacks = 0

  const observe = (observation: Observation, place: number): void => {
    const delegate = reportableDelegate(state, reporter, observation.delegate_id, transaction.at)
    const said = saidIn(observation, delegate)
    const earlier = filed(place).filter(
      (found): found is Earlier =>
        found.entry.kind === 'observation' && found.entry.by === by && isSameTask(found.entry, said),
    )
    // A void report is no longer the reporter's word: it may be said again, and nothing is kept from it.
    const standing = reporter.voidings
      ? earlier.filter(({ entry, index }) => !isVoid(reporter, entry.at, index))
      : earlier
    const counting = standing.at(-1)
    const account = accountOf(observation, state, by)
    const report = readAfter(said, counting?.entry, account)
    // Owners may have changed since the statuses that it keeps were given.
    if (counting) limitStatuses(report, state, reporter)
    const repeated = counting && (repeats(report, counting.entry) ? counting : duplicates.of(observation, standing))
    if (repeated) {
      reply.duplicates++
      reply.log_index = repeated.index
      return
    }
    if (earlier.length >= LIMITS.reportsPerTask) {
      fail(
        'TOO_LARGE',
        `the task ${quote(said.task_id)} has been reported ${earlier.length} times: give each task its own id`,
      )
    }
    const latest = earlier.at(-1)
    if (counting) requireSameContract(said, counting.entry)
    if (latest) makeCorrection(report, latest, counting)
    else requireRoomForReport(state, reporter, delegate, report)
    const violations = violationsOf(state, report, by, transaction.at)
    if (violations) broken.push(Object.assign(report, { violations }))
    if (marks) {
      const outcome = outcomeOf(report)
      if (outcome) report.outcome = outcome
      markFallback(transaction, report, earlier, decided, trails)
    }
    reply.log_index = transaction.append(report, freeTextOf(observation))
    reply.accepted++
    if (report.replaces) reply.replaced++
    if (report.outcome === 'ungraded') ungraded++
    if (report.fallback) fallbacks++
    if (sharesOwner(state, reporter, delegate)) reply.self_claimed++
    if (observation.model_version && !isDeclared(delegate, report.model_version)) undeclared++
  }
  for (const [place, observation] of observations.entries()) {
    within(`observations[${place}]`, () => observe(observation, place), place)
  }

  const counts = { ...violationCounts(broken), ungraded, fallbacks, undeclared }
  return { ...reply, counts, notes: observationNotes(counts, reply.self_claimed) }
}

export const observationHandlers = {
  async observe(call, { observations }) {
    const named = observations.some(({ decision_id }) => decision_id !== undefined)
    const decided = named ? await decisionsNamed(call, observations) : undefined
    const filings = storedIndexKeys(call.registry.state)
    const lookUp: number[] = []
    for (const observation of observations)
      for (const terms of filings) lookUp.push(terms.report(call.caller.id, observation))
    const apply = (transaction: Transaction): Reply<'observe'> | Promise<Reply<'observe'>> => {
      const filed: Filed = (place) => {
        let all: readonly Logged[] = []
        for (let at = place * filings.length; at < (place + 1) * filings.length; at++) {
          const found = transaction.find(lookUp[at] as number) ?? failCrowded(observations[place]?.task_id as string)
          all = all.length === 0 ? found : [...all, ...found]
        }
        return all
      }
      const tasks = tasksToTrace(observations, filed, decided)
      if (tasks.length === 0) return observeAll(transaction, observations, filed, decided)
      return transaction.trails(tasks).then((trails) => observeAll(transaction, observations, filed, decided, trails))
    }
    const contracts = contractsOf(observations, call.caller.id, decided)
    return call.write(apply, { weight: observations.length, lookUp, contracts })
  },
} satisfies Partial<Handlers>
