// How events are written for each kind of receiver.
import { createHmac } from 'node:crypto'
import type { RegistryEvent } from '../../protocol/routes/events.ts'
import { eventInWords } from '../../protocol/text/events.ts'

export interface Format {
  eventsPerMessage: number
  /** The least time between two messages. */
  gapMs: number
  write(events: RegistryEvent[]): { headers: Record<string, string>; body: string }
}

/** Each key adds a signature, so that a receiver can move from one to the next. */
export const standardWebhooks = (keys: Uint8Array[]): Format => ({
  eventsPerMessage: 1,
  gapMs: 0,
  write(events) {
    const { id, type, timestamp, data } = events[0] as RegistryEvent
    const body = JSON.stringify({ type, timestamp, data })
    const sentAt = String(Math.floor(Date.now() / 1000))
    const signatures = keys.map(
      (key) => `v1,${createHmac('sha256', key).update(`${id}.${sentAt}.${body}`).digest('base64')}`,
    )
    return {
      body,
      headers: { 'webhook-id': id, 'webhook-timestamp': sentAt, 'webhook-signature': signatures.join(' ') },
    }
  },
})

const LINE_LENGTH = 700

/** On one line, so that a reply cannot pose as another event. Escaping `<` rules out mentions and disguised links. */
function slackLine(event: RegistryEvent): string {
  const characters = [
    ...`[${event.type}] ${eventInWords(event)}`.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' '),
  ]
  const line = characters.slice(0, LINE_LENGTH).join('') + (characters.length > LINE_LENGTH ? '…' : '')
  return line.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
}

/** Slack takes one message a second, so events that are waiting share one. */
export const SLACK: Format = {
  eventsPerMessage: 10,
  gapMs: 1000,
  write: (events) => ({
    headers: {},
    body: JSON.stringify({
      text: events.map(slackLine).join('\n'),
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
    }),
  }),
}
