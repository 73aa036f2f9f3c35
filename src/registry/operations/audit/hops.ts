// Turns a report into hops of a task's trace: its own, and those in its provenance.

import { blameFor, chainOf } from '../../../contracts/rules/blame.ts'
import type { FoundViolation, Hop } from '../../../protocol/routes/lineage.ts'
import { toTime } from '../../../protocol/values.ts'
import { countingAmong } from '../../../state/observations/corrections.ts'
import { firstIndexOf, type LoggedReport } from '../../../state/observations/logged.ts'
import { resultOf, violationCodes } from '../../../state/observations/results.ts'
import { isVoid, requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import type { State } from '../../../state/state.ts'

export function violationsIn(entry: LoggedReport['entry']): FoundViolation[] {
  const codes = violationCodes(entry)
  const { against } = blameFor(codes)
  return codes.map((code) => ({
    code,
    found_by: entry.violations?.includes(code) ? 'registry' : 'reporter',
    counts: against.includes(code),
  }))
}

/** Each task's report that counts, or else its last, in the order of the first reports. `reports` are oldest first. */
export function latestReports(state: State, reports: LoggedReport[]): LoggedReport[] {
  const counting = countingAmong(state, reports)
  return [...new Map([...reports, ...counting].map((report) => [firstIndexOf(report), report])).values()]
}

export function hopOf(state: State, { index, entry }: LoggedReport, place: Pick<Hop, 'depth' | 'parent'>): Hop {
  const reporter = requireParty(state, entry.by)
  return {
    delegate_id: entry.delegate_id,
    model_version: entry.model_version,
    verification_status: entry.verification_status ?? 'unverified',
    violations: violationsIn(entry),
    reported_by: entry.by,
    source: sharesOwner(state, reporter, requireParty(state, entry.delegate_id)) ? 'self_report' : 'report',
    depth: place.depth,
    parent: place.parent,
    task_id: entry.task_id,
    parent_task_id: entry.parent_task_id ?? null,
    skill: entry.skill,
    score: resultOf(entry, index).score ?? null,
    outcome: entry.outcome ?? null,
    fallback: entry.fallback ?? false,
    error: entry.error?.code ?? null,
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
      outcome: null,
      fallback: false,
      error: null,
      decision_id: null,
      contract_id: null,
    }))
}
