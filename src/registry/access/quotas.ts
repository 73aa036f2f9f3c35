// What one party may add to the state, which every replica holds in memory. These refuse new writes only, and so are
// no part of `admit`: a log from before a limit still passes an audit.

import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { EntryBody } from '../../protocol/stored/entries.ts'
import { recordsOf } from '../../ranking/rule2/evidence/projection.ts'
import { RESERVATION_ROWS, reservationsBeside } from '../../state/contracts/reservations.ts'
import { heldBy } from '../../state/parties/holdings.ts'
import { modelKey } from '../../state/parties/models.ts'
import { requireParty } from '../../state/parties/parties.ts'
import type { Delegate, Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'

const failFull = (id: string, limit: number, what: string, advice: string): never =>
  fail('TOO_LARGE', `${quote(id)} may have at most ${limit} ${what}: ${advice}`)

/** A card with no new skill is always taken. */
export function requireRoomForSkills(state: State, id: string, skills: string[]): void {
  const added = new Set(skills.filter((skill) => !state.evidence(skill).get(id))).size
  if (added === 0 || heldBy(state, id, 'skills') + added <= LIMITS.skillsInLifetime) return
  failFull(id, LIMITS.skillsInLifetime, 'skills in its lifetime', 'keep to those it has had, or enrol another delegate')
}

export const isDeclared = ({ models }: Delegate, version: string): boolean =>
  models.findLastIndex((model) => model.version === version || model.keys.includes(version)) >= 0

/**
 * A reporter has a record for each delegate, skill and model. Versions that another delegate has declared have no limit
 * here, or it could shut reports out by declaring many.
 */
export function requireRoomForReport(
  state: State,
  reporter: Party,
  delegate: Delegate,
  report: EntryBody<'observation'>,
): void {
  const isPeer = reporter.role === 'delegate'
  const isSelf = reporter.id === delegate.id
  const mostRecords = isPeer ? LIMITS.recordsPerPeer : LIMITS.recordsPerRouter
  const isFull = heldBy(state, reporter.id, 'records') >= mostRecords
  const isOwnChoice = isSelf || !isDeclared(delegate, report.model_version)
  if (!isFull && !isOwnChoice) return

  const key = modelKey(report)
  const own = (recordsOf(state, report.skill).get(delegate.id) ?? []).filter((one) => one.reporter === reporter.id)
  if (own.some(({ model }) => model === key)) return
  if (isFull) failFull(reporter.id, mostRecords, 'records, one for each delegate, skill and model', 'enrol another')
  const most = isPeer && !isSelf ? LIMITS.versionsPerPeer : LIMITS.versionsPerReporter
  if (own.length < most) return
  const declared = new Set(isSelf ? [] : delegate.models.flatMap(({ keys }) => keys))
  if (own.filter(({ model }) => !declared.has(model)).length < most) return
  const what = isSelf ? 'model versions in its reports on itself' : `undeclared versions of ${quote(delegate.id)}`
  failFull(reporter.id, most, `${what} in one skill`, isSelf ? 'they weigh nothing' : 'leave model_version out')
}

export function requireRoomForAttestation(state: State, body: EntryBody<'attestation'>): void {
  const { issuer, delegate_id, skill, claim } = body
  if (heldBy(state, issuer, 'attestations') >= LIMITS.attestationsPerIssuer) {
    failFull(issuer, LIMITS.attestationsPerIssuer, 'attestations', 'enrol another issuer with the same owner')
  }
  const series = state.evidence(skill).get(delegate_id)?.series ?? []
  if (series.length < LIMITS.seriesPerIssuer) return
  const [own, key] = [series.filter((one) => one.issuer === issuer), modelKey(body)]
  if (own.length < LIMITS.seriesPerIssuer) return
  if (own.some((one) => one.model === key && one.benchmark === claim.benchmark && one.task_set === claim.task_set))
    return
  const what = `pairs of benchmark and model for ${quote(delegate_id)} in one skill`
  failFull(issuer, LIMITS.seriesPerIssuer, what, 'attest on a benchmark that it has used')
}

/** The limit is split evenly among the rows of reservations, which avoids a count that would fall as each one ends. */
export function requireRoomForReservation(state: State, id: string, contractId: string, at: number): void {
  const others = reservationsBeside(state, contractId, at).filter(
    ({ by, contract_id }) => by === id && contract_id !== contractId,
  )
  if (others.length < LIMITS.reservationsPerParty / RESERVATION_ROWS) return
  failFull(id, LIMITS.reservationsPerParty, 'contracts with exposure reserved at once', 'give each an earlier expiry')
}

/** An admin has no limit. Otherwise a thief could use the limit up, and the stolen key could never be replaced. */
export function requireRoomForKey(state: State, caller: Party, kind: 'key_ids' | 'keys'): void {
  const held = requireParty(state, caller.id)[kind]?.length ?? 0
  if (caller.role === 'admin' || held < LIMITS.keysPerParty) return
  failFull(caller.id, LIMITS.keysPerParty, 'keys of its own making', 'an admin can still replace its key')
}
