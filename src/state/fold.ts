// How each kind of entry changes the state that all ranking rules share. It trusts its entries: see `admit`.

import type { Entry, EntryOf } from '../protocol/stored/entries.ts'
import { addAttestation, revokeAttestation } from './attestations/attestations.ts'
import { openEvidence } from './attestations/evidence.ts'
import { registered } from './contracts/contracts.ts'
import { reserveExposure } from './contracts/reservations.ts'
import { clockCorrections } from './log-time.ts'
import { droppedPeers } from './parties/domains.ts'
import { declareModel, UNSPECIFIED_MODEL } from './parties/models.ts'
import type { Delegate, Issuer, Party } from './rows.ts'
import type { State } from './state.ts'

/** Applies the entry whose index is `state.size`. */
export function applyEntry(state: State, entry: Entry): void {
  apply(state, entry, state.size)
  state.size++
  state.at = entry.at
}

function apply(state: State, entry: Entry, index: number): void {
  switch (entry.kind) {
    case 'attestation':
      addAttestation(state, entry, index)
      if (entry.status_index !== undefined)
        state.settings = { ...state.settings, status_indexes: entry.status_index + 1 }
      return
    case 'revocation':
      revokeAttestation(state, entry, index)
      return
    case 'genesis': {
      const { origin, log_key, policy } = entry
      state.settings = {
        origin,
        log_key,
        policy,
        policy_index: index,
        rule_index: index,
        status_indexes: 0,
        index_key: '',
      }
      return
    }
    case 'policy': {
      const { settings } = state
      const rule_index = entry.policy.rule === settings.policy.rule ? settings.rule_index : index
      state.settings = { ...settings, policy: entry.policy, policy_index: index, rule_index }
      return
    }
    case 'clock_correction': {
      // The rows that hold the dates which it sets aside are replaced by `adoptRereading`.
      const correction = { first_index: entry.first_index, log_index: index, at: entry.at }
      state.settings = { ...state.settings, clock_corrections: [...clockCorrections(state), correction] }
      return
    }
    case 'peering':
      state.peerings.set(entry.trust_domain, entry.trusted_peers)
      return
    case 'contract':
      state.contracts?.set(entry.id, registered(entry, index))
      return
    case 'decision':
      reserveExposure(state, entry)
      return
    case 'observation':
    case 'retraction':
    case 'erasure':
      return
    default:
      if (index === 1) state.settings = { ...state.settings, index_key: entry.salt }
      saveParty(state, changeParty(state, entry, index))
  }
}

type PartyEntry = EntryOf<
  'enrolment' | 'amendment' | 'api_key' | 'status' | 'rotation' | 'compromise' | 'voiding' | 'card'
>

function changeParty(state: State, entry: PartyEntry, index: number): Party {
  if (entry.kind === 'enrolment') return enrolled(entry, index)
  const party = state.parties.get(entry.kind === 'card' ? entry.delegate_id : entry.id) as Issuer & Delegate
  switch (entry.kind) {
    case 'amendment':
      return {
        ...party,
        owner: entry.owner ?? party.owner,
        trust_domain: entry.trust_domain ?? party.trust_domain,
        assigned_skills: entry.skills ?? party.assigned_skills,
        accreditation: entry.accreditation ?? party.accreditation,
      }
    case 'api_key':
      return { ...party, key_ids: [...party.key_ids, entry.key_id] }
    case 'status':
      return { ...party, status: entry.status, stopped_index: entry.status === 'active' ? party.stopped_index : index }
    case 'rotation': {
      const retired = party.keys.map((key) => ({ ...key, retired_at: key.retired_at ?? entry.at }))
      return { ...party, keys: [...retired, { ...entry.signing_key, log_index: index }] }
    }
    case 'compromise':
      return {
        ...party,
        keys: party.keys.map((key) => (key.did === entry.did ? { ...key, compromised_since: entry.since } : key)),
      }
    case 'voiding': {
      const { clock_corrections } = state.settings
      const voiding = { since: entry.since, until: entry.until, log_index: index, clock_corrections }
      return { ...party, voidings: [...(party.voidings ?? []), voiding] }
    }
    case 'card': {
      const { model_version, weights_fingerprint, endpoint, trusted_peers, capabilities } = entry.card
      const card = { model_version, weights_fingerprint, endpoint, trusted_peers, capabilities, log_index: index }
      const carded: Party = { ...party, card, models: declareModel(party.models, card) }
      const dropped_peers = droppedPeers(party, trusted_peers, entry.at)
      return dropped_peers || party.dropped_peers ? { ...carded, dropped_peers } : carded
    }
  }
}

function enrolled(entry: EntryOf<'enrolment'>, index: number): Party {
  const { id, role, owner, trust_domain, key_id, accreditation, signing_key } = entry
  const isDelegate = role === 'delegate'
  return {
    id,
    role,
    owner,
    trust_domain,
    status: 'active',
    log_index: index,
    key_ids: key_id === undefined ? [] : [key_id],
    accreditation,
    keys: signing_key && [{ ...signing_key, log_index: index }],
    assigned_skills: isDelegate ? (entry.skills ?? []) : undefined,
    models: isDelegate ? [UNSPECIFIED_MODEL] : undefined,
    // Named now, since a copy that adds a member gets a hidden class of its own, which triples the row.
    card: undefined,
  }
}

function saveParty(state: State, party: Party): void {
  state.parties.set(party.id, party)
  for (const key of [party.key_ids.at(-1), party.keys?.at(-1)?.did]) {
    if (key !== undefined && state.keyHolders.get(key) === undefined) state.keyHolders.set(key, party.id)
  }
  for (const skill of party.assigned_skills ?? []) openEvidence(state, skill, party.id)
  for (const { name } of party.card?.capabilities ?? []) openEvidence(state, name, party.id)
}
