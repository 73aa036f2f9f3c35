// Attestations already in the log: looking them up, and revoking them.

import type { AttestationView } from '../../../protocol/routes/evidence.ts'
import type { EntryOf } from '../../../protocol/stored/entries.ts'
import { optionalTime, toTime } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import { requireAttestation } from '../../../state/admit-evidence.ts'
import { faultOf, standingInPlaceOf, statusOf } from '../../../state/attestations/attestations.ts'
import { namesOf } from '../../../state/parties/models.ts'
import { requireDelegate, requireIssuer, requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Attestation } from '../../../state/rows.ts'
import { forbid, mayReadAttestation, requireHistory } from '../../access/access.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Handlers } from '../../call.ts'
import type { Registry } from '../../registry.ts'
import { topicKey, WHOLE_LOG } from '../../search/index-keys.ts'

async function describeAttestations(
  { state, ledger, credentials }: Registry,
  attestations: Attestation[],
): Promise<AttestationView[]> {
  const signed = await credentials.read(attestations.map(({ log_index }) => log_index))
  const time = ledger.now()
  return attestations.map(({ id }) => {
    const attestation = requireAttestation(state, id)
    const {
      model,
      at,
      seal: _seal,
      older: _older,
      status_index: _index,
      observed: _observed,
      revoked,
      ...stated
    } = attestation
    return {
      ...stated,
      ...namesOf(model),
      ...statusOf(state, attestation, time),
      self_claimed: sharesOwner(state, requireParty(state, stated.issuer), requireParty(state, stated.delegate_id)),
      valid_from: toTime(stated.valid_from),
      valid_until: optionalTime(stated.valid_until),
      logged_at: toTime(at),
      revocation_index: revoked,
      jws: signed.get(stated.log_index) as string,
    }
  })
}

export const attestationHandlers = {
  revoke(call, { id, reason }) {
    return call.write((transaction) => {
      const { state, at } = transaction
      const attestation = requireAttestation(state, id)
      const { issuer, delegate_id, skill } = attestation
      requireActingFor(call.caller, issuer)
      const log_index =
        attestation.revoked ??
        transaction.append({ kind: 'revocation', attestation_id: id, issuer, delegate_id, skill }, { reason })
      const standing = standingInPlaceOf(state, attestation)
      return { id, log_index, now_counts: standing && !faultOf(state, standing, at) ? standing.id : null }
    })
  },

  async getAttestation({ registry, caller }, { id }) {
    const attestation = requireAttestation(registry.state, id)
    if (!mayReadAttestation(registry.state, caller, attestation)) forbid(caller, 'read this attestation')
    return (await describeAttestations(registry, [attestation]))[0] as AttestationView
  },

  async listAttestations({ registry, caller }, { status, limit, cursor, ...filters }) {
    const { state, store } = registry
    if (caller.role === 'delegate') filters.delegate_id ??= caller.id
    if (filters.delegate_id !== undefined) requireHistory(state, caller, requireDelegate(state, filters.delegate_id))
    if (filters.issuer !== undefined) requireIssuer(state, filters.issuer)
    if (filters.skill !== undefined) requireSkill(state, filters.skill)
    const time = registry.ledger.now()
    const terms = [topicKey('attestation', filters.delegate_id ?? filters.issuer ?? WHOLE_LOG)]
    const { page, next_cursor } = await pageOfEntries(
      store,
      terms,
      { from: 0, to: state.size },
      { limit, cursor },
      (entry) => {
        if (entry.kind !== 'attestation') return false
        const attestation = requireAttestation(state, entry.claim.id)
        const matches = Object.entries(filters).every(
          ([name, value]) => attestation[name as keyof typeof filters] === value,
        )
        if (!mayReadAttestation(state, caller, attestation)) return false
        return matches && (!status || statusOf(state, attestation, time).status === status)
      },
    )
    const found = page.map(({ entry }) => requireAttestation(state, (entry as EntryOf<'attestation'>).claim.id))
    return { attestations: await describeAttestations(registry, found), next_cursor }
  },
} satisfies Partial<Handlers>
