// Registered contracts: who may use one, and what it finds in a report.

import { sha256, toBase64url } from '#platform'
import { depthOf } from '../../contracts/rules/blame.ts'
import type { Reserved } from '../../contracts/rules/exposure.ts'
import { checkUsable, checkUsage, type Usage } from '../../contracts/rules/usage.ts'
import { fail, quote } from '../../protocol/errors.ts'
import type { ViolationCode } from '../../protocol/stored/contracts.ts'
import type { EntryBody, EntryOf } from '../../protocol/stored/entries.ts'
import { toTime } from '../../protocol/values.ts'
import { clockCorrections, timeAsRead } from '../log-time.ts'
import type { RegisteredContract } from '../rows.ts'
import type { State } from '../state.ts'
import { reservedUnder } from './reservations.ts'

export interface ContractRecord extends RegisteredContract {
  /** Exposure in the latest hour, day and month. */
  reserved: Reserved
}

export function registered({ id, by, digest, terms }: EntryOf<'contract'>, log_index: number): RegisteredContract {
  return { id, registered_by: by, log_index, digest, terms }
}

export const ASSIGNED_PREFIX = 'urn:vouchlog:contract:'

/** The id for a contract that has none, or whose id another party has used. No other party can take it. */
export const assignedId = (partyId: string, name: string): string =>
  ASSIGNED_PREFIX + toBase64url(sha256(`${partyId}\n${name}`).subarray(0, 18))

export const holds = (partyId: string, { registered_by, terms }: RegisteredContract): boolean =>
  partyId === registered_by || partyId === terms.delegator

/** The ids that `findContract` reads. */
export const possibleIds = (id: string, partyId: string): string[] => [id, assignedId(partyId, id)]

/** The contract that a party means by `id`. To that party, one that it does not hold does not exist. */
export function findContract(
  { contracts }: Pick<State, 'contracts'>,
  id: string,
  partyId: string,
): RegisteredContract | undefined {
  const named = contracts?.get(id)
  if (named?.registered_by === partyId) return named
  return contracts?.get(assignedId(partyId, id)) ?? (named && holds(partyId, named) ? named : undefined)
}

export function requireHeld(state: State, id: string, partyId: string): RegisteredContract {
  const contract = state.contracts?.get(id)
  if (contract && holds(partyId, contract)) return contract
  return fail(
    'NOT_FOUND',
    `contract_id: ${quote(partyId)} is not the registrant or the delegator of any contract ${quote(id)}: register it first`,
  )
}

/** The contract, if `partyId` may start a task under it at `at`. */
export function requireUsable(state: State, id: string, partyId: string, at: number): ContractRecord {
  const contract = requireHeld(state, id, partyId)
  const [lapsed] = checkUsable(contract.terms, at)
  if (!lapsed) return { ...contract, reserved: reservedUnder(state, id, at) }
  const what = lapsed.code === 'contract_expired' ? 'expired' : 'had its deadline'
  return fail(
    'CONTRACT_EXPIRED',
    `the contract ${quote(id)} ${what} at ${toTime(lapsed.limit as number)}: register a new one`,
  )
}

/** The figures that a contract judges. `at` is the time of the report's entry. */
export function usageOf(state: State, report: EntryBody<'observation'>, at: number): Usage {
  const { delegate_id, tokens_used, cost_usd, latency_ms, memory_mb, compute_flops, hops, corrects } = report
  const reportedAt = corrects ? timeAsRead(clockCorrections(state), corrects.at, corrects.first_index) : at
  const finished_at = Math.min(reportedAt, report.observed_at ?? at)
  const depth = hops && depthOf(delegate_id, hops)
  return { finished_at, tokens_used, cost_usd, latency_ms, memory_mb, compute_flops, depth }
}

/** What the report's contract finds in its usage. `at` is the time of its entry. */
export function violationsOf(
  state: State,
  report: EntryBody<'observation'>,
  reporter: string,
  at: number,
): ViolationCode[] | undefined {
  if (report.contract_id === undefined) return undefined
  const { terms } = requireHeld(state, report.contract_id, reporter)
  const usage = usageOf(state, report, at)
  const { finished_at, latency_ms } = usage
  const started_at = finished_at - (latency_ms ?? 0)
  // A delegate is not held to a contract that was another's, or that had expired when the task began.
  const unbound = checkUsable(terms, started_at, { delegatee: report.delegate_id })
    .map(({ code }) => code)
    .filter((code) => code !== 'deadline_exceeded')
  if (unbound.length > 0) return unbound

  const found = checkUsage(terms, usage)
  // A call that failed has no usage to report, and an outage must not become a verdict on quality.
  const codes = found.filter(({ actual }) => actual !== undefined || !report.error).map(({ code }) => code)
  // A task that began after its deadline is the delegator's fault.
  if (latency_ms !== undefined && started_at > (terms.deadline ?? started_at)) codes.push('contract_expired')
  return codes.length > 0 ? codes : undefined
}
