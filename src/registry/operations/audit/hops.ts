// Turns a report into hops of a task's trace: its own, and those in its provenance.

import { blameFor, chainOf } from '../../../contracts/rules/blame.ts'
import { checkUsage } from '../../../contracts/rules/usage.ts'
import type { ContractTerms } from '../../../protocol/contracts.ts'
import type { FoundViolation, Hop } from '../../../protocol/routes/lineage.ts'
import { toTime } from '../../../protocol/values.ts'
import { reportedResult } from '../../../read-models/reported-result.ts'
import { usageOf } from '../../../state/contracts/contracts.ts'
import { countingAmong } from '../../../state/observations/corrections.ts'
import { firstIndexOf, type LoggedReport } from '../../../state/observations/logged.ts'
import { violationCodes } from '../../../state/observations/results.ts'
import { isVoid, requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import type { State } from '../../../state/state.ts'

/** `terms` are those of the report's contract, if it has one. */
export function violationsIn(state: State, report: LoggedReport, terms?: ContractTerms): FoundViolation[] {
  const { entry } = report
  const codes = violationCodes(entry)
  if (codes.length === 0) return []
  const { against } = blameFor(codes)
  const exclusion = reportedResult(state, report).not_counted
  const broken = terms ? checkUsage(terms, usageOf(state, entry, entry.at)) : []
  return codes.map((code) => {
    const not_counted = against.includes(code) ? exclusion : 'not_at_fault'
    const found_by = entry.violations?.includes(code) ? 'registry' : 'reporter'
    return { code, ...broken.find((term) => term.code === code), found_by, counts: not_counted === null, not_counted }
  })
}

/** Marks a hop whose work went `actual` hops further, where its contract allowed `limit`. */
export function markTooDeep(hop: Hop, limit: number, actual: number): void {
  const code = 'delegation_depth_exceeded'
  const known = hop.violations.find((violation) => violation.code === code)
  if (known) Object.assign(known, { limit, actual: Math.max(actual, known.actual ?? 0) })
  else hop.violations.push({ code, limit, actual, found_by: 'registry', counts: false, not_counted: 'unreported' })
}

/** Each task's report that counts, or else its last, in the order of the first reports. `reports` are oldest first. */
export function latestReports(state: State, reports: LoggedReport[]): LoggedReport[] {
  const counting = countingAmong(state, reports)
  return [...new Map([...reports, ...counting].map((report) => [firstIndexOf(report), report])).values()]
}

export function hopOf(
  state: State,
  report: LoggedReport,
  place: Pick<Hop, 'depth' | 'parent'>,
  terms?: ContractTerms,
): Hop {
  const { index, entry } = report
  const reporter = requireParty(state, entry.by)
  return {
    delegate_id: entry.delegate_id,
    model_version: entry.model_version,
    verification_status: entry.verification_status ?? 'unverified',
    violations: violationsIn(state, report, terms),
    reported_by: entry.by,
    source: sharesOwner(state, reporter, requireParty(state, entry.delegate_id)) ? 'self_report' : 'report',
    depth: place.depth,
    parent: place.parent,
    task_id: entry.task_id,
    parent_task_id: entry.parent_task_id ?? null,
    skill: entry.skill,
    ...reportedResult(state, report),
    step: null,
    decision_id: entry.decision_id ?? null,
    contract_id: entry.contract_id ?? null,
    void: isVoid(reporter, entry.at, index),
    log_index: index,
    at: toTime(entry.at),
  }
}

/** The further parties in the provenance of `hop`'s result. The delegate itself is among them only in a cycle. */
export function stepsOf({ delegate_id: own, hops = [] }: LoggedReport['entry'], hop: Hop): Hop[] {
  const chain = chainOf(own, hops)
  const itself = chain.findIndex(({ delegate_id }) => delegate_id === own)
  return chain
    .filter((_, place) => place !== itself)
    .map(({ delegate_id, model_version = null, verification_status }) => ({
      ...hop,
      delegate_id,
      model_version,
      verification_status,
      source: 'provenance',
      violations: [],
      skill: null,
      score: null,
      late_scores: [],
      not_counted: null,
      outcome: null,
      fallback: false,
      error: null,
      decision_id: null,
      contract_id: null,
    }))
}
