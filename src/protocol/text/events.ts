// What each event says, in one line of plain text.
import type { EventType, RegistryEvent } from '../routes/events.ts'

export const NO_ALERTS = 'Nothing needs attention.'
export const NO_EVENTS = 'No event matches.'

type Data = RegistryEvent['data']

const attestation = ({ issuer, delegate_id, skill, benchmark }: Data): string =>
  `${issuer}'s attestation of ${delegate_id} on ${skill}${benchmark ? ` (${benchmark})` : ''}`

function recovery({ delegate_id, skill, condition, reason }: Data): string {
  if (reason === 'aged_out') return `${delegate_id} has had no outage reported on ${skill} for over a day`
  if (reason === 'voided') return `the reports that showed ${delegate_id} ${condition} on ${skill} were voided`
  return `${delegate_id} is no longer ${condition} on ${skill}`
}

const LINES: Record<EventType, (data: Data) => string> = {
  'delegate.degraded': ({ delegate_id, skill }) => `${delegate_id}'s results on ${skill} have fallen`,
  'delegate.unavailable': ({ delegate_id, skill }) => `${delegate_id} is not answering on ${skill}`,
  'delegate.recovered': recovery,
  'leader.changed': ({ delegate_id, skill, previous_delegate_id, trust_domain }) =>
    `${delegate_id} now leads ${skill} in place of ${previous_delegate_id}, in the trust domain ${trust_domain}`,
  'attestation.expiring': (data) => `${attestation(data)} expires at ${data.valid_until}`,
  'attestation.revoked': (data) => `${attestation(data)} was revoked`,
  'key.compromised': ({ issuer, did, since }) => `${issuer}'s key ${did} is void from ${since}`,
  'reply.filed': (data) => `${attestation(data)} has a reply`,
}

export const eventInWords = ({ type, data }: RegistryEvent): string =>
  (LINES[type]?.(data) ?? type) + (data.text ? `: "${data.text}"` : '')
