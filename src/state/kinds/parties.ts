// The kinds of entry that enrol a party or change its row.

import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { type EntryBody, type EntryOf, FIRST_ADMIN } from '../../protocol/stored/entries.ts'
import { ROLES, type Role, toTime } from '../../protocol/values.ts'
import { openEvidence } from '../attestations/evidence.ts'
import { droppedPeers } from '../parties/domains.ts'
import { declareModel, UNSPECIFIED_MODEL } from '../parties/models.ts'
import { requireDelegate, requireIssuer, requireParty } from '../parties/parties.ts'
import type { ApiKey, Party } from '../rows.ts'
import { apiKeyEnd, retirementAfter } from '../secrets.ts'
import type { State } from '../state.ts'
import type { Kind, Reader } from './kind.ts'

export const ABOUT_A_PARTY = {
  actsFor: ({ id }: { id: string }): string => id,
  parties: ['id'],
  isReadableBy: (reader: Reader, { id }: { id: string }): boolean => reader.mayReadHistory(id),
  hasPrivateAnnex: false,
  partition: 'other',
  addIndexKeys: null,
} as const

export const enrolment: Kind<EntryOf<'enrolment'>> = {
  ...ABOUT_A_PARTY,
  authors: [],
  admit(state, entry) {
    const taken = state.parties.get(entry.id)
    if (taken?.status === 'removed') {
      fail(
        'CONFLICT',
        `${quote(entry.id)} is the id of a removed ${taken.role}, and can be used again only in that role`,
      )
    }
    if (taken) {
      fail(
        'CONFLICT',
        `${quote(entry.id)} is already enrolled, as ${taken.role}: choose another id, or replace its API key`,
      )
    }
    if (entry.id === '.' || entry.id === '..' || entry.id === '*') {
      fail('INVALID_REQUEST', `id: ${quote(entry.id)} has a meaning of its own in paths or contracts; choose another`)
    }
    requireFieldsFit(entry.role, entry)
    if (entry.role === 'issuer' && !(entry.accreditation && entry.signing_key)) {
      fail(
        'INVALID_REQUEST',
        'accreditation is required for an issuer: {"claim_types": ["issuer_attested"], "skills": "*"}',
      )
    }
    for (const key of [entry.key_id, entry.signing_key?.did]) if (key !== undefined) requireUnusedKey(state, key)
  },
  fold(
    state,
    { id, role, owner, trust_domain, key_id, accreditation, signing_key, skills = [], salt, lifetime_ms, at },
    index,
  ) {
    if (index === 1) state.settings = { ...state.settings, index_key: salt }
    const isDelegate = role === 'delegate'
    saveParty(state, {
      id,
      role,
      owner,
      trust_domain,
      status: 'active',
      log_index: index,
      key_ids: key_id === undefined ? [] : [key_id],
      api_keys: key_id === undefined ? undefined : [newApiKey(key_id, index, at, lifetime_ms)],
      accreditation,
      keys: signing_key && [{ ...signing_key, log_index: index }],
      assigned_skills: isDelegate ? skills : undefined,
      models: isDelegate ? [UNSPECIFIED_MODEL] : undefined,
      // V8 gives a copy that adds a member a hidden class of its own, which would triple the memory that the row takes.
      card: undefined,
    })
  },
}

export const amendment: Kind<EntryOf<'amendment'>> = {
  ...ABOUT_A_PARTY,
  authors: [],
  admit: (state, entry) => requireFieldsFit(requireParty(state, entry.id).role, entry),
  fold(state, entry) {
    const party = requireParty(state, entry.id)
    saveParty(state, {
      ...party,
      owner: entry.owner ?? party.owner,
      trust_domain: entry.trust_domain ?? party.trust_domain,
      assigned_skills: entry.skills ?? party.assigned_skills,
      accreditation: entry.accreditation ?? party.accreditation,
    })
  },
}

const WRITING_ROLES: readonly Role[] = ['admin', 'issuer', 'router', 'delegate']

function newApiKey(id: string, log_index: number, at: number, lifetime_ms: number | undefined): ApiKey {
  return lifetime_ms === undefined ? { id, log_index } : { id, log_index, lifetime_ms, expires_at: at + lifetime_ms }
}

export const api_key: Kind<EntryOf<'api_key'>> = {
  ...ABOUT_A_PARTY,
  authors: ROLES,
  admit(state, { id, key_id, lifetime_ms }, { role, api_keys }) {
    requireParty(state, id)
    if (!WRITING_ROLES.includes(role) && !retirementAfter(state, api_keys?.at(-1)?.log_index ?? state.size)) {
      fail(
        'FORBIDDEN',
        `the role ${role} may replace its own API key only after a rotation of the secret: ask an admin`,
      )
    }
    if (id === FIRST_ADMIN && lifetime_ms !== undefined) {
      fail('INVALID_REQUEST', "the first admin's API key cannot expire, or nobody might be left to replace it")
    }
    requireUnusedKey(state, key_id)
  },
  fold(state, { id, key_id, lifetime_ms, overlap_ms = 0, at, by }, index) {
    const party = requireParty(state, id)
    const key = newApiKey(key_id, index, at, lifetime_ms)
    // Only an admin puts an expiry off.
    const limit = requireParty(state, by).role === 'admin' ? undefined : party.api_keys?.at(-1)?.expires_at
    if (limit !== undefined) key.expires_at = Math.min(key.expires_at ?? limit, limit)
    const overlapping = (party.api_keys ?? [])
      .map((old) => ({ ...old, replaced_at: Math.min(old.replaced_at ?? Infinity, at + overlap_ms) }))
      .filter((old) => at < apiKeyEnd(state, old))
    saveParty(state, { ...party, key_ids: [...party.key_ids, key_id], api_keys: [...overlapping, key] })
  },
}

export const status: Kind<EntryOf<'status'>> = {
  ...ABOUT_A_PARTY,
  authors: ['issuer', 'router', 'delegate'],
  admit(state, { id, status }, author) {
    requireParty(state, id)
    if (author.role !== 'admin' && status !== 'withdrawn') {
      fail('FORBIDDEN', 'a party may withdraw itself; only an admin suspends or reinstates')
    }
    // This ensures that a registry always has an active admin.
    if (author.role === 'admin' && id === author.id) {
      fail('FORBIDDEN', 'an admin may not change its own status: enrol another admin to do it')
    }
  },
  fold(state, { id, status }, index) {
    const party = requireParty(state, id)
    const stopped_index = status === 'active' ? party.stopped_index : index
    saveParty(state, { ...(status === 'removed' ? emptied(party) : party), status, stopped_index })
  },
}

export const rotation: Kind<EntryOf<'rotation'>> = {
  ...ABOUT_A_PARTY,
  authors: ['issuer'],
  admit(state, { id, signing_key }) {
    requireIssuer(state, id)
    requireUnusedKey(state, signing_key.did)
  },
  fold(state, { id, signing_key, at }, index) {
    const issuer = requireIssuer(state, id)
    const retired = issuer.keys.map((key) => ({ ...key, retired_at: key.retired_at ?? at }))
    saveParty(state, { ...issuer, keys: [...retired, { ...signing_key, log_index: index }] })
  },
}

export const compromise: Kind<EntryOf<'compromise'>> = {
  ...ABOUT_A_PARTY,
  authors: ['issuer'],
  admit(state, { id, did, since, at, mirrored_from }) {
    const key = requireIssuer(state, id).keys.find((held) => held.did === did)
    if (!key) fail('UNKNOWN_KEY', `${quote(did)} has never been a key of ${quote(id)}`)
    if (since > (mirrored_from?.at ?? at)) fail('INVALID_REQUEST', 'since: must not be in the future')
    if (key.compromised_since !== undefined && key.compromised_since <= since) {
      fail(
        'CONFLICT',
        `that key is already void from ${toTime(key.compromised_since)}; the time can only be moved earlier`,
      )
    }
  },
  fold(state, { id, did, since }, compromise_index) {
    const issuer = requireIssuer(state, id)
    const keys = issuer.keys.map((key) =>
      key.did === did ? { ...key, compromised_since: since, compromise_index } : key,
    )
    saveParty(state, { ...issuer, keys })
  },
}

export const voiding: Kind<EntryOf<'voiding'>> = {
  ...ABOUT_A_PARTY,
  authors: [],
  admit(state, { id, since, until, at }) {
    requireParty(state, id)
    if (since <= until && until <= at) return
    fail('INVALID_REQUEST', 'the period must run forward from since to until, and may not end in the future')
  },
  fold(state, { id, since, until }, index) {
    const party = requireParty(state, id)
    const period = { since, until, log_index: index, clock_corrections: state.settings.clock_corrections }
    saveParty(state, { ...party, voidings: [...(party.voidings ?? []), period] })
  },
}

export const card: Kind<EntryOf<'card'>> = {
  ...ABOUT_A_PARTY,
  authors: ['delegate'],
  actsFor: ({ delegate_id }) => delegate_id,
  admit(state, { delegate_id, card }) {
    if (declareModel(requireDelegate(state, delegate_id).models, card).length <= LIMITS.modelsPerDelegate) return
    fail('TOO_LARGE', `a delegate may declare at most ${LIMITS.modelsPerDelegate} model versions`)
  },
  fold(state, entry, index) {
    const delegate = requireDelegate(state, entry.delegate_id)
    const { model_version, weights_fingerprint, endpoint, trusted_peers, capabilities } = entry.card
    const card = { model_version, weights_fingerprint, endpoint, trusted_peers, capabilities, log_index: index }
    const updated: Party = { ...delegate, card, models: declareModel(delegate.models, card) }
    const dropped_peers = droppedPeers(delegate, trusted_peers, entry.at)
    saveParty(state, dropped_peers || delegate.dropped_peers ? { ...updated, dropped_peers } : updated)
  },
  parties: ['delegate_id'],
  isReadableBy: (reader, { delegate_id }) => reader.mayReadHistory(delegate_id),
}

/** Whoever takes a removed party's id starts afresh. Keys stay, since the credentials in its history name them. */
function emptied(party: Party): Party {
  if (party.role === 'issuer') return { ...party, accreditation: { claim_types: [], skills: [] } }
  if (party.role !== 'delegate') return party
  return { ...party, assigned_skills: [], card: undefined, models: [UNSPECIFIED_MODEL] }
}

export function requireFieldsFit(role: Role, given: EntryBody<'enrolment' | 'amendment'>): void {
  if (given.skills?.length && role !== 'delegate')
    fail('INVALID_REQUEST', `skills is for delegates, not for the role ${role}`)
  if ((given.accreditation || (given.kind === 'enrolment' && given.signing_key)) && role !== 'issuer') {
    fail('INVALID_REQUEST', `accreditation and public_jwk are for issuers, not for the role ${role}`)
  }
}

export function requireUnusedKey(state: State, key: string): void {
  const holder = state.keyHolders.get(key)
  if (holder !== undefined) fail('CONFLICT', `that key is, or was, the key of ${quote(holder)}: make a new one`)
}

function saveParty(state: State, party: Party): void {
  state.parties.set(party.id, party)
  for (const key of [party.key_ids.at(-1), party.keys?.at(-1)?.did]) {
    if (key !== undefined && state.keyHolders.get(key) === undefined) state.keyHolders.set(key, party.id)
  }
  for (const skill of party.assigned_skills ?? []) openEvidence(state, skill, party.id)
  for (const { name } of party.card?.capabilities ?? []) openEvidence(state, name, party.id)
}
