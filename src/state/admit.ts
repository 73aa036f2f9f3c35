// Which entries may come next. The sequencer asks before it appends, and an auditor asks again when it replays.

import { fail, quote } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { type Entry, type EntryKind, type EntryOf, FIRST_ADMIN } from '../protocol/stored/entries.ts'
import { type Role, toTime } from '../protocol/values.ts'
import { admitAttestation, admitObservation, admitRevocation } from './admit-evidence.ts'
import { findAttestation } from './attestations/attestations.ts'
import { admitContract, admitReservation } from './contracts/contracts.ts'
import { admitClockCorrection } from './log-time.ts'
import { declareModel } from './parties/models.ts'
import { requireActive, requireDelegate, requireIssuer, requireParty } from './parties/parties.ts'
import type { Party } from './rows.ts'
import type { State } from './state.ts'

/** Who besides an admin may write each kind of entry. */
const AUTHORS: Partial<Record<EntryKind, readonly Role[]>> = {
  api_key: ['issuer', 'router', 'delegate'],
  status: ['issuer', 'router', 'delegate'],
  rotation: ['issuer'],
  compromise: ['issuer'],
  card: ['delegate'],
  observation: ['router', 'delegate'],
  attestation: ['issuer'],
  revocation: ['issuer'],
  decision: ['router'],
  contract: ['router'],
}

/** Throws the refusal, if `entry` may not follow `state`. Signatures are checked apart, since that is asynchronous. */
export function admit(state: State, entry: Entry): void {
  if (entry.at < state.at && entry.kind !== 'clock_correction')
    fail('LOG_INCONSISTENT', 'its time is before that of the entry before it')
  if (state.size < 2 || entry.kind === 'genesis') {
    admitFounding(state, entry)
    return
  }
  const author = requireParty(state, entry.by)
  requireActive(author)
  if (author.role !== 'admin' && !AUTHORS[entry.kind]?.includes(author.role)) {
    fail('FORBIDDEN', `${quote(author.id)}, whose role is ${author.role}, may not write an entry of kind ${entry.kind}`)
  }
  const party = actedFor(state, entry)
  if (party !== undefined) requireActingFor(author, party)
  admitContent(state, entry, author)
}

export function requireActingFor(author: Party, partyId: string): void {
  if (author.role !== 'admin' && author.id !== partyId) {
    fail('FORBIDDEN', `${quote(author.id)} may act only for itself, not for ${quote(partyId)}: that takes an admin`)
  }
}

function actedFor(state: State, entry: Entry): string | undefined {
  switch (entry.kind) {
    case 'api_key':
    case 'status':
    case 'rotation':
    case 'compromise':
      return entry.id
    case 'card':
      return entry.delegate_id
    case 'attestation':
      return entry.issuer
    case 'revocation':
      return findAttestation(state, entry.attestation_id)?.issuer
    default:
      return undefined
  }
}

function admitFounding(state: State, entry: Entry): void {
  const enrolsAdmin = entry.kind === 'enrolment' && entry.id === FIRST_ADMIN && entry.role === 'admin'
  const fits = state.size === 0 ? entry.kind === 'genesis' : state.size === 1 && enrolsAdmin
  if (!fits || entry.by !== FIRST_ADMIN) {
    fail('LOG_INCONSISTENT', 'a log has one genesis, as entry 0, and entry 1 enrols the first admin')
  }
}

function admitContent(state: State, entry: Entry, author: Party): unknown {
  switch (entry.kind) {
    case 'observation':
      return admitObservation(state, entry, author)
    case 'attestation':
      return admitAttestation(state, entry)
    case 'revocation':
      return admitRevocation(state, entry)
    case 'enrolment':
      return admitEnrolment(state, entry)
    case 'amendment':
      return requireFitting(requireParty(state, entry.id).role, entry)
    case 'api_key':
      requireParty(state, entry.id)
      return requireUnusedKey(state, entry.key_id)
    case 'status':
      return admitStatus(requireParty(state, entry.id), entry, author)
    case 'rotation':
      requireIssuer(state, entry.id)
      return requireUnusedKey(state, entry.signing_key.did)
    case 'compromise':
      return admitCompromise(state, entry)
    case 'card':
      if (declareModel(requireDelegate(state, entry.delegate_id).models, entry.card).length <= LIMITS.modelsPerDelegate)
        return
      return fail('TOO_LARGE', `a delegate may declare at most ${LIMITS.modelsPerDelegate} model versions`)
    case 'voiding':
      requireParty(state, entry.id)
      if (entry.since <= entry.until && entry.until <= entry.at) return
      return fail('INVALID_REQUEST', 'the period must run forward from since to until, and may not end in the future')
    case 'policy': {
      const { rule } = state.settings.policy
      if (entry.policy.rule >= rule) return
      return fail('INVALID_REQUEST', `rule: the log has moved to ranking rule ${rule}, and cannot go back`)
    }
    case 'contract':
      return admitContract(state, entry, author)
    case 'decision':
      return admitReservation(state, entry)
    case 'clock_correction':
      return admitClockCorrection(state, entry)
    case 'erasure':
      if (entry.erased_index < state.size) return
      return fail('NOT_FOUND', `the log has no entry ${entry.erased_index}`)
    default:
      return
  }
}

function admitEnrolment(state: State, entry: EntryOf<'enrolment'>): void {
  const taken = state.parties.get(entry.id)
  if (taken) {
    fail(
      'CONFLICT',
      `${quote(entry.id)} is already enrolled, as ${taken.role}: choose another id, or replace its API key`,
    )
  }
  if (entry.id === '.' || entry.id === '..' || entry.id === '*') {
    fail('INVALID_REQUEST', `id: ${quote(entry.id)} has a meaning of its own in paths or contracts; choose another`)
  }
  requireFitting(entry.role, entry)
  if (entry.role === 'issuer' && !(entry.accreditation && entry.signing_key)) {
    fail(
      'INVALID_REQUEST',
      'accreditation is required for an issuer: {"claim_types": ["issuer_attested"], "skills": "*"}',
    )
  }
  for (const key of [entry.key_id, entry.signing_key?.did]) if (key !== undefined) requireUnusedKey(state, key)
}

function requireFitting(
  role: Role,
  given: { skills?: string[]; accreditation?: unknown; signing_key?: unknown },
): void {
  if (given.skills?.length && role !== 'delegate')
    fail('INVALID_REQUEST', `skills is for delegates, not for the role ${role}`)
  if ((given.accreditation || given.signing_key) && role !== 'issuer') {
    fail('INVALID_REQUEST', `accreditation and public_jwk are for issuers, not for the role ${role}`)
  }
}

function requireUnusedKey(state: State, key: string): void {
  const holder = state.keyHolders.get(key)
  if (holder !== undefined) fail('CONFLICT', `that key is, or was, the key of ${quote(holder)}: make a new one`)
}

function admitStatus(party: Party, { status }: EntryOf<'status'>, author: Party): void {
  if (author.role !== 'admin' && status !== 'withdrawn') {
    fail('FORBIDDEN', 'a party may withdraw itself; only an admin suspends or reinstates')
  }
  // So that a registry always has an active admin.
  if (author.role === 'admin' && party.id === author.id) {
    fail('FORBIDDEN', 'an admin may not change its own status: enrol another admin to do it')
  }
}

function admitCompromise(state: State, { id, did, since, at }: EntryOf<'compromise'>): void {
  const key = requireIssuer(state, id).keys.find((held) => held.did === did)
  if (!key) fail('UNKNOWN_KEY', `${quote(did)} has never been a key of ${quote(id)}`)
  if (since > at) fail('INVALID_REQUEST', 'since: must not be in the future')
  if (key.compromised_since !== undefined && key.compromised_since <= since) {
    fail(
      'CONFLICT',
      `that key is already void from ${toTime(key.compromised_since)}; the time can only be moved earlier`,
    )
  }
}
