// The decision and the contract that a report comes under.

import { isDelegatesFault } from '../../../contracts/rules/blame.ts'
import { VIOLATION_CODES } from '../../../protocol/contracts.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import type { Observation, ObservationCounts } from '../../../protocol/routes/evidence.ts'
import { decisionId, decisionIndex, type EntryBody } from '../../../protocol/stored/entries.ts'
import type { Decided } from '../../../read-models/decisions.ts'
import { findContract, possibleIds } from '../../../state/contracts/contracts.ts'
import { type Account, requireDecided } from '../../../state/observations/corrections.ts'
import type { Delegate } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { readEntries } from '../../archive/entries.ts'
import type { Call } from '../../call.ts'
import { modelAt, type PickedModels } from './picked-models.ts'

type Report = EntryBody<'observation'>

/** By decision id. */
export type NamedDecisions = Map<string, Decided & { models: PickedModels }>

/** The decisions that are named. Entries never change, so they are read outside the transaction. */
export async function decisionsNamed({ registry }: Call, observations: Observation[]): Promise<NamedDecisions> {
  const indexes = new Set(observations.flatMap(({ decision_id = '' }) => decisionIndex(decision_id) ?? []))
  const logged = [...indexes].filter((index) => index < registry.state.size)
  const decided: NamedDecisions = new Map()
  for (const { index, entry } of await readEntries(registry.store, logged)) {
    if (entry.kind === 'decision') decided.set(decisionId(index), { index, entry, models: new Map() })
  }
  for (const { decision_id = '', delegate_id } of observations) {
    const [decision, delegate] = [decided.get(decision_id), registry.state.parties.get(delegate_id)]
    if (!decision || delegate?.role !== 'delegate' || decision.models.has(delegate_id)) continue
    decision.models.set(delegate_id, await modelAt(registry, delegate as Delegate, decision.index))
  }
  return decided
}

/** The ids of the contracts that `addTerms` and `accountOf` may read. */
export function contractsOf(observations: Observation[], by: string, decided?: NamedDecisions): string[] {
  const named = new Set<string | undefined>()
  for (const { contract_id, provenance } of observations) named.add(contract_id).add(provenance?.contract_id)
  for (const { entry } of decided?.values() ?? []) named.add(entry.query.contract_id)
  return [...named].flatMap((id) => (id === undefined ? [] : possibleIds(id, by)))
}

/** Adds the contract, and the violations that the reporter states. */
export function addTerms(
  report: Report,
  observation: Observation,
  state: State,
  by: string,
  decided?: NamedDecisions,
): void {
  const { decision_id, contract_id, violations } = observation
  const decision = decision_id === undefined ? undefined : decided?.get(decision_id)?.entry
  if (contract_id !== undefined) report.contract_id = findContract(state, contract_id, by)?.id ?? contract_id
  else if (decision) report.contract_id = decision.query.contract_id
  if (decision_id !== undefined) requireDecided(report, by, decision)
  if (violations) report.reported_violations = violations
}

export function accountOf({ provenance }: Observation, state: State, by: string): Account | undefined {
  if (!provenance) return undefined
  const { contract_id, contract_violations: admitted } = provenance
  if (contract_id === undefined && !admitted?.length) return undefined
  return {
    // LDP parties agree contracts that the registry never sees, so this one need not be registered.
    contract_id: contract_id === undefined ? undefined : findContract(state, contract_id, by)?.id,
    // A delegate may own up to a fault, but not blame the delegator.
    violations: VIOLATION_CODES.filter((code) => admitted?.includes(code) && isDelegatesFault(code)),
  }
}

/** A decision that a correction keeps without naming it has not been read, so its contract must stay as it was. */
export function requireSameContract(said: Report, earlier: Report): void {
  const { decision_id, contract_id } = earlier
  if (said.decision_id !== undefined || decision_id === undefined || contract_id === undefined) return
  if ((said.contract_id ?? contract_id) === contract_id) return
  fail(
    'INVALID_REQUEST',
    `contract_id: the task was reported under ${quote(contract_id)}, after ${decision_id}: to change it, give decision_id too`,
  )
}

/** Tells the reporter what the registry found in `broken`. */
export function violationCounts(broken: Report[]): Omit<ObservationCounts, 'ungraded' | 'fallbacks' | 'undeclared'> {
  const late = broken.filter((one) => one.observed_at === undefined && one.violations?.includes('deadline_exceeded'))
  const codes = new Set(broken.flatMap(({ violations = [] }) => violations))
  return { broke_contract: broken.length, violations: [...codes], assumed_late: late.length }
}
