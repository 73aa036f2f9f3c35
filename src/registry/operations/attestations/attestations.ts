// Attestations already in the log: looking them up, and revoking them.

import { fail } from '../../../protocol/errors.ts'
import type { AttestationView } from '../../../protocol/routes/evidence.ts'
import type { Entry, EntryOf } from '../../../protocol/stored/entries.ts'
import { optionalTime, toTime } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import {
  faultOf,
  isSelfClaimed,
  mirrorViewOf,
  modelOf,
  runsOf,
  standingInPlaceOf,
  statusOf,
} from '../../../state/attestations/attestations.ts'
import { requireAttestation } from '../../../state/evidence-checks.ts'
import { namesOf } from '../../../state/parties/models.ts'
import { requireDelegate, requireIssuer } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Attestation } from '../../../state/rows.ts'
import { forbid, mayReadAttestation, mayReadTaskResults, requireHistory } from '../../access/access.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import { readTaskResults } from '../../archive/task-results.ts'
import type { Call, Handlers } from '../../call.ts'
import { topicKey, WHOLE_LOG } from '../../search/index-keys.ts'
import { mayReply, readReplies } from './replies.ts'

async function describeAttestations(call: Call, ids: string[]): Promise<AttestationView[]> {
  const { registry, caller } = call
  const { state, ledger, credentials } = registry
  const replies = await readReplies(
    call,
    ids.flatMap((id) => requireAttestation(state, id).replies ?? []),
  )
  const signed = await credentials.read(ids.map((id) => requireAttestation(state, id).log_index))
  const time = ledger.now()
  return ids.map((id) => {
    // The row is read after the wait, so that a revocation in the meantime shows.
    const attestation = requireAttestation(state, id)
    const { model, at, revoked, seal, older, status_index, observed, mirrored, ...stated } = attestation
    return {
      ...stated,
      ...namesOf(model),
      ...statusOf(state, attestation, time),
      self_claimed: isSelfClaimed(state, attestation),
      valid_from: toTime(stated.valid_from),
      valid_until: optionalTime(stated.valid_until),
      logged_at: toTime(mirrored?.copied_at ?? at),
      mirrored_from: mirrorViewOf(attestation),
      revocation_index: revoked,
      runs: runsOf(state, attestation, modelOf(state, attestation)),
      results_readable: !!stated.results_digest && mayReadTaskResults(caller, attestation),
      may_reply: mayReply(call, attestation),
      replies: stated.replies?.flatMap((index) => replies.get(index) ?? []),
      jws: signed.get(stated.log_index) as string,
    }
  })
}

function readableAttestation({ registry, caller }: Call, id: string): Attestation {
  const attestation = requireAttestation(registry.state, id)
  return mayReadAttestation(registry.state, caller, attestation) ? attestation : forbid(caller, 'read this attestation')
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

  async getAttestation(call, { id }) {
    readableAttestation(call, id)
    return (await describeAttestations(call, [id]))[0] as AttestationView
  },

  async getTaskResults(call, { id }) {
    const attestation = readableAttestation(call, id)
    if (!attestation.results_digest) fail('NOT_FOUND', 'this attestation was made without per-task results')
    if (!mayReadTaskResults(call.caller, attestation))
      forbid(call.caller, 'read these results, which their issuer does not publish')
    const task_results =
      (await readTaskResults(call.registry.store, attestation)) ??
      fail('NOT_FOUND', "this attestation's per-task results were erased, or never sent")
    return { id, task_results }
  },

  async listAttestations(call, { status, limit, cursor, ...filters }) {
    const { registry, caller } = call
    const { state, store } = registry
    if (caller.role === 'delegate') filters.delegate_id ??= caller.id
    if (filters.delegate_id !== undefined) requireHistory(state, caller, requireDelegate(state, filters.delegate_id))
    if (filters.issuer !== undefined) requireIssuer(state, filters.issuer)
    if (filters.skill !== undefined) requireSkill(state, filters.skill)
    const time = registry.ledger.now()
    const isListed = (entry: Entry): boolean => {
      if (entry.kind !== 'attestation') return false
      const attestation = requireAttestation(state, entry.claim.id)
      const matches = Object.entries(filters).every(([name, value]) => attestation[name as keyof Attestation] === value)
      if (!matches || !mayReadAttestation(state, caller, attestation)) return false
      return !status || statusOf(state, attestation, time).status === status
    }
    const keys = [topicKey('attestation', filters.delegate_id ?? filters.issuer ?? WHOLE_LOG)]
    const range = { from: 0, to: state.size }
    const { page, next_cursor } = await pageOfEntries(store, keys, range, { limit, cursor }, isListed)
    const ids = page.map(({ entry }) => (entry as EntryOf<'attestation'>).claim.id)
    return { attestations: await describeAttestations(call, ids), next_cursor }
  },
} satisfies Partial<Handlers>
