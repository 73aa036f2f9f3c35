// Turns an observation, as a request gives it, into the body of a log entry.

import { isDelegatesFault } from '../../../contracts/rules/blame.ts'
import { VIOLATION_CODES } from '../../../protocol/contracts.ts'
import { CATEGORY_DEFAULTS, fail } from '../../../protocol/errors.ts'
import { type ErrorReport, fitLineage, freeTextIn, type Provenance } from '../../../protocol/ldp/documents.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { Observation } from '../../../protocol/routes/evidence.ts'
import { optionalInstant } from '../../../protocol/values.ts'
import { findContract, possibleIds } from '../../../state/contracts/contracts.ts'
import { statusAsSaidBy } from '../../../state/evidence-checks.ts'
import { type DelegateStatement, requireDecided } from '../../../state/observations/corrections.ts'
import type { ObservationBody } from '../../../state/observations/logged.ts'
import { currentModel, fingerprintOf } from '../../../state/parties/models.ts'
import type { Delegate, Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import type { NamedDecisions } from './named-decisions.ts'
export interface ReportContext {
  state: State
  reporter: Party
  /** Absent if the request names no decision. */
  decisions?: NamedDecisions
}

function errorOf(error: ErrorReport | string): ObservationBody['error'] {
  // An error that says nothing of its kind must not pass for a mere outage.
  const { code = 'UNSPECIFIED', category = 'quality', retryable }: ErrorReport = typeof error === 'string' ? {} : error
  return { code, category, retryable: retryable ?? CATEGORY_DEFAULTS[category].retryable }
}

function addProvenance(report: ObservationBody, provenance: Provenance): void {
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

/** Lowers each verification status that the reporter gives to work of its own owner, which it cannot vouch for. */
export function limitStatuses({ state, reporter }: ReportContext, report: ObservationBody): void {
  const { delegate_id, verification_status, hops } = report
  if (verification_status)
    report.verification_status = statusAsSaidBy(state, reporter, delegate_id, verification_status)
  if (!hops) return
  report.hops = hops.map((hop) => {
    const allowed = statusAsSaidBy(state, reporter, hop.delegate_id, hop.verification_status)
    return allowed === hop.verification_status ? hop : { ...hop, verification_status: allowed }
  })
}

export function bodyOf(context: ReportContext, observation: Observation, delegate: Delegate): ObservationBody {
  const { state, reporter, decisions } = context
  const { score, success, error, provenance, decision_id, contract_id, violations } = observation
  // `success` may go with a score that grades it, and a failure with the error that explains it.
  if (error !== undefined && (score || success))
    fail('INVALID_REQUEST', 'give a score above 0 or a success, or else an error, not both')
  const model_version = observation.model_version ?? currentModel(delegate).version
  const report: ObservationBody = {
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
    decision_id,
    attempt: observation.attempt,
  }
  if (provenance) addProvenance(report, provenance)
  limitStatuses(context, report)

  const decision = decisions?.get(decision_id)
  const picked = decision?.models.get(delegate.id)
  // The model that was picked did the work, unless the reporter names another version.
  if (picked && (observation.model_version ?? picked.model_version) === picked.model_version)
    Object.assign(report, picked)
  if (contract_id !== undefined) report.contract_id = findContract(state, contract_id, reporter.id)?.id ?? contract_id
  else if (decision) report.contract_id = decision.entry.query.contract_id
  if (decision_id !== undefined) requireDecided(report, reporter.id, decision?.entry)
  if (violations) report.reported_violations = violations
  return report
}

/** The text for the entry's annex. A task's outputs, even partial ones, are never stored. */
export function freeTextOf({ error, provenance }: Observation): Record<string, unknown> | undefined {
  if (error === undefined && !provenance) return undefined
  const message = (typeof error === 'string' ? error : error?.message)?.slice(0, LIMITS.textLength)
  const { evidence, steps } = freeTextIn(provenance ?? {})
  if (!message && !evidence?.length && !steps?.length) return undefined
  return { message, evidence: evidence?.length ? evidence : undefined, steps: steps?.length ? steps : undefined }
}

/** The ids of the contracts that `bodyOf` and `delegateStatement` may read. */
export function contractsOf(observations: Observation[], by: string, decisions?: NamedDecisions): string[] {
  const named = new Set<string | undefined>()
  for (const { contract_id, provenance } of observations) named.add(contract_id).add(provenance?.contract_id)
  for (const { entry } of decisions?.values() ?? []) named.add(entry.query.contract_id)
  return [...named].flatMap((id) => (id === undefined ? [] : possibleIds(id, by)))
}

export function delegateStatement(
  { state, reporter }: ReportContext,
  { provenance }: Observation,
): DelegateStatement | undefined {
  if (!provenance) return undefined
  const { contract_id, contract_violations: admitted } = provenance
  if (contract_id === undefined && !admitted?.length) return undefined
  return {
    // LDP parties agree contracts that the registry never sees, so this one need not be registered.
    contract_id: contract_id === undefined ? undefined : findContract(state, contract_id, reporter.id)?.id,
    // A delegate may own up to a fault, but not blame the delegator.
    violations: VIOLATION_CODES.filter((code) => admitted?.includes(code) && isDelegatesFault(code)),
  }
}
