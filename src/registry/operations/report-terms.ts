// The decision and the contract that a report comes under.
import { isDelegatesFault } from '../../contracts/blame.ts'
import { VIOLATION_CODES } from '../../protocol/contracts.ts'
import { decisionId, decisionIndex, type EntryBody } from '../../protocol/entries.ts'
import { fail, quote } from '../../protocol/errors.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import { findContract } from '../../state/contracts.ts'
import type { State } from '../../state/state.ts'
import type { Call } from '../call.ts'
import { readEntries } from '../ledger/archive.ts'

type Report = EntryBody<'observation'>

/** What the reporter asked, by decision id. */
export type Decided = Map<string, DecisionQuery>

/** The caller's own decisions among those named. Entries never change, so they are read outside the transaction. */
export async function decisionsNamed({ registry, caller }: Call, observations: Observation[]): Promise<Decided> {
  const indexes = new Set(observations.flatMap(({ decision_id = '' }) => decisionIndex(decision_id) ?? []))
  const logged = [...indexes].filter((index) => index < registry.state.size)
  const decided: Decided = new Map()
  for (const { index, entry } of await readEntries(registry.store, logged)) {
    if (entry.kind === 'decision' && entry.by === caller.id) decided.set(decisionId(index), entry.query)
  }
  return decided
}

/** Adds the contract, and the violations that the reporter states. */
export function addTerms(report: Report, observation: Observation, state: State, by: string, decided?: Decided): void {
  const { decision_id, contract_id, provenance, violations } = observation
  const asked = decision_id === undefined ? undefined : decided?.get(decision_id)
  if (decision_id !== undefined && !asked) {
    fail('NOT_FOUND', `decision_id: no decision by ${quote(by)} has the id ${quote(decision_id)}`)
  }
  if (contract_id !== undefined) {
    report.contract_id = findContract(state, contract_id, by)?.id ?? contract_id
    if (asked?.contract_id !== undefined && asked.contract_id !== report.contract_id) {
      fail('INVALID_REQUEST', `contract_id: ${decision_id} was made under ${quote(asked.contract_id)}`)
    }
  } else if (asked?.contract_id !== undefined) report.contract_id = asked.contract_id
  // LDP parties agree contracts that the registry never sees, so this one need not be registered.
  else if (provenance?.contract_id !== undefined)
    report.contract_id = findContract(state, provenance.contract_id, by)?.id

  const admitted = provenance?.contract_violations
  if (!violations && !admitted?.length) return
  // A provenance is the delegate's account, which may own up to a fault but not blame the delegator.
  report.reported_violations = VIOLATION_CODES.filter(
    (code) => violations?.includes(code) || (admitted?.includes(code) && isDelegatesFault(code)),
  )
}

/** Tells the reporter what the registry found in `broken`. */
export function violationNotes(broken: Report[]): string[] {
  if (broken.length === 0) return []
  const codes = new Set(broken.flatMap(({ violations = [] }) => violations))
  const notes = [`${broken.length} broke a contract: ${[...codes].join(', ')}.`]
  if (
    broken.some(({ violations, observed_at }) => observed_at === undefined && violations?.includes('deadline_exceeded'))
  ) {
    notes.push(
      'Without observed_at, a result arrived when it was first reported. If it came sooner, report it again with that time.',
    )
  }
  return notes
}
