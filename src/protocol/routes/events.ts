// The feed of events, and what needs attention now.
import { z } from 'zod'
import { Count, Id, LogIndex, Score, Time } from '../values.ts'
import { EVERYONE, paging, type Routes } from './route.ts'

const EVENT_TYPES = [
  'delegate.degraded',
  'delegate.unavailable',
  'delegate.recovered',
  'leader.changed',
  'attestation.expiring',
  'attestation.revoked',
  'key.compromised',
  'reply.filed',
] as const
export const EventType = z.enum(EVENT_TYPES)
export type EventType = z.infer<typeof EventType>

const Condition = z.enum(['degraded', 'unavailable'])
export type Condition = z.infer<typeof Condition>
const RecoveryReason = z.enum(['results', 'aged_out', 'voided'])
export type RecoveryReason = z.infer<typeof RecoveryReason>

const EventData = z
  .object({
    delegate_id: Id,
    skill: Id,
    log_index: LogIndex.describe('The entry that caused it'),
    condition: Condition.describe('What a recovery ends'),
    reason: RecoveryReason,
    alert_id: z.string().describe('The event that a recovery ends'),
    trust_domain: Id.describe('Whose ranking has a new leader'),
    trust_score: Score,
    previous_delegate_id: Id,
    attestation_id: Id,
    issuer: Id,
    benchmark: Id,
    valid_until: Time,
    did: Id,
    since: Time.describe('From when a compromised key is void'),
    text: z.string().describe('A reply, or the reason for a revocation or a compromise, unless it was erased'),
  })
  .partial()

const RegistryEvent = z.object({ id: z.string(), type: EventType, timestamp: Time, data: EventData })
export type RegistryEvent = z.infer<typeof RegistryEvent>

const FeedEvent = RegistryEvent.extend({ cursor: z.string().describe('Resumes the feed after this event') })
export type FeedEvent = z.infer<typeof FeedEvent>

const Ids = z.array(Id).min(1).max(100)

export const EventFilters = z.strictObject({
  events: z.array(EventType).min(1).optional(),
  skills: Ids.optional().describe('An event that has no skill passes'),
  delegate_id: Id.optional(),
  issuer: Id.optional(),
})
export type EventFilters = z.infer<typeof EventFilters>

export const eventRoutes = {
  listEvents: {
    method: 'GET',
    path: '/v1/events',
    summary: 'The feed of events, by default oldest first. The cursor `now` skips to its end',
    roles: EVERYONE,
    input: EventFilters.extend({ order: z.enum(['oldest', 'newest']).optional(), ...paging }),
    reply: z.object({
      events: z.array(FeedEvent),
      next_cursor: z.string().describe('Never null, since the feed goes on'),
      has_more: z.boolean(),
    }),
  },
  listAlerts: {
    method: 'GET',
    path: '/v1/alerts',
    summary: 'What needs attention now: falls and outages that have not ended, then attestations about to expire',
    roles: EVERYONE,
    input: EventFilters.extend({ limit: paging.limit }),
    reply: z.object({ alerts: z.array(RegistryEvent), total: Count }),
  },
} as const satisfies Routes
