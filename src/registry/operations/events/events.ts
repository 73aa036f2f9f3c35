// The feed and the open alerts, kept to what the caller may see today.
import type { EventFilters, FeedEvent, RegistryEvent } from '../../../protocol/routes/events.ts'
import { requireAttestation } from '../../../state/evidence-checks.ts'
import { requireDelegate, requireIssuer, requireParty } from '../../../state/parties/parties.ts'
import { mayReadAttestation, mayReadHistory, maySeeDelegate, oversees, visibleDelegate } from '../../access/access.ts'
import { DEFAULT_PAGE } from '../../archive/paging.ts'
import type { Call, Handlers } from '../../call.ts'
import { feedOf } from '../../events/feed.ts'

function maySee({ registry: { state }, caller }: Call, { data }: RegistryEvent): boolean {
  const { attestation_id, trust_domain = caller.trust_domain, delegate_id, previous_delegate_id } = data
  if (oversees(caller)) return true
  if (attestation_id !== undefined) return mayReadAttestation(state, caller, requireAttestation(state, attestation_id))
  const named = [delegate_id, previous_delegate_id].filter((id) => id !== undefined)
  if (caller.role === 'delegate' && named.length > 0 && !named.includes(caller.id)) return false
  return (
    trust_domain === caller.trust_domain &&
    named.every((id) => maySeeDelegate(state, caller, requireDelegate(state, id)))
  )
}

function matches({ events, skills, delegate_id, issuer }: EventFilters, { type, data }: RegistryEvent): boolean {
  if (events && !events.includes(type)) return false
  if (skills && data.skill !== undefined && !skills.includes(data.skill)) return false
  if (issuer !== undefined && data.issuer !== issuer) return false
  return delegate_id === undefined || delegate_id === data.delegate_id || delegate_id === data.previous_delegate_id
}

/** A misspelt id is refused, since it would silence a webhook. */
function selector(call: Call, filters: EventFilters): (event: RegistryEvent) => boolean {
  const { state } = call.registry
  if (filters.delegate_id !== undefined) visibleDelegate(state, call.caller, filters.delegate_id)
  if (filters.issuer !== undefined) requireIssuer(state, filters.issuer)
  return (event) => matches(filters, event) && maySee(call, event)
}

/** Everyone learns of a compromise, but its reason is part of the issuer's history. */
function hasText({ registry: { state }, caller }: Call, { type, data }: RegistryEvent): boolean {
  if (type === 'key.compromised') return mayReadHistory(state, caller, requireParty(state, data.issuer as string))
  return type === 'reply.filed' || type === 'attestation.revoked'
}

async function withTexts(call: Call, events: FeedEvent[]): Promise<FeedEvent[]> {
  const indexes = events.flatMap((event) => (hasText(call, event) ? (event.data.log_index as number) : []))
  if (indexes.length === 0) return events
  const annexes = await call.registry.store.annexesAt(indexes)
  return events.map((event) => {
    const annex = hasText(call, event) && annexes.get(event.data.log_index as number)
    if (!annex) return event
    const { text, reason } = JSON.parse(annex)
    return { ...event, data: { ...event.data, text: text ?? reason } }
  })
}

export const eventHandlers = {
  async listEvents(call, { order, cursor, limit = DEFAULT_PAGE, ...filters }) {
    const page = await feedOf(call.registry)[order === 'newest' ? 'readBack' : 'read'](
      cursor,
      limit,
      selector(call, filters),
    )
    return { ...page, events: await withTexts(call, page.events) }
  },

  listAlerts(call, { limit = DEFAULT_PAGE, ...filters }) {
    const alerts = feedOf(call.registry).watchlist.alertsAt(call.registry.time).filter(selector(call, filters))
    return { alerts: alerts.slice(0, limit), total: alerts.length }
  },
} satisfies Partial<Handlers>
