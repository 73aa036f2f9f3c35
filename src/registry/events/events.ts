// Makes each type of event. An id depends only on what happened, so whoever makes an event gives it the same id.
import { sha256, toBase64url } from '#platform'
import type { EventType, RegistryEvent } from '../../protocol/routes/events.ts'
import { toTime } from '../../protocol/values.ts'
import type { HealthChange } from '../../ranking/alerts/health.ts'
import { requireAttestation } from '../../state/evidence-checks.ts'
import { clockCorrections, entryAsRead } from '../../state/log-time.ts'
import type { Logged } from '../../state/observations/logged.ts'
import type { Attestation } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'

type Data = RegistryEvent['data']

/** The log's secret keeps two registries' ids apart at a receiver that they share. */
const idOf = (state: State, type: EventType, cause: string | number): string =>
  `evt_${toBase64url(sha256(`${state.settings.index_key}\n${type}\n${cause}`)).slice(0, 22)}`

export function makeEvent(
  state: State,
  type: EventType,
  cause: string | number,
  at: number,
  data: Data,
): RegistryEvent {
  return { id: idOf(state, type, cause), type, timestamp: toTime(at), data }
}

export function healthEvent(state: State, skill: string, delegate_id: string, change: HealthChange): RegistryEvent {
  const { condition, began, at, reason, log_index } = change
  const type = `delegate.${condition}` as const
  // One report can show that two delegates have fallen.
  const onset = `${began}\n${delegate_id}`
  if (!reason) return makeEvent(state, type, onset, at, { delegate_id, skill, log_index })
  const alert_id = idOf(state, type, onset)
  const cause = reason === 'aged_out' ? {} : { log_index }
  return makeEvent(state, 'delegate.recovered', alert_id, at, {
    delegate_id,
    skill,
    condition,
    reason,
    alert_id,
    ...cause,
  })
}

function about({ id, delegate_id, skill, issuer, benchmark }: Attestation): Data {
  return { delegate_id, skill, attestation_id: id, issuer, benchmark }
}

export function expiryEvent(state: State, attestation: Attestation, at: number): RegistryEvent {
  const data = { ...about(attestation), valid_until: toTime(attestation.valid_until as number) }
  return makeEvent(state, 'attestation.expiring', attestation.log_index, at, data)
}

/** The event that an entry is, if it is one. Its free text is left in the annex, where it can be erased. */
export function entryEvent(state: State, { index: log_index, entry: logged }: Logged): RegistryEvent | undefined {
  const entry = entryAsRead(clockCorrections(state), logged, log_index)
  if (entry.kind === 'compromise') {
    const data = { issuer: entry.id, did: entry.did, since: toTime(entry.since), log_index }
    return makeEvent(state, 'key.compromised', log_index, entry.at, data)
  }
  if (entry.kind !== 'revocation' && entry.kind !== 'reply') return undefined
  const data = { ...about(requireAttestation(state, entry.attestation_id)), log_index }
  return makeEvent(state, entry.kind === 'reply' ? 'reply.filed' : 'attestation.revoked', log_index, entry.at, data)
}
