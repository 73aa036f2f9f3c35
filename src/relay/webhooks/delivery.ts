// Delivers the feed to one receiver, in order and at least once.
import { retryAfter } from '../../client/routing/call-errors.ts'
import { sleep } from '../../client/waiting.ts'
import { ldpError } from '../../protocol/errors.ts'
import type { EventFilters, FeedEvent } from '../../protocol/routes/events.ts'
import type { Job, Round } from '../job.ts'
import { callOut } from '../outbound.ts'
import type { Format } from './formats.ts'

const EVERY_MS = 1000
const ANSWER_BYTES = 1024 * 1024
const MESSAGES_PER_PAGE = 50
/** After this many refusals of one message, later ones are tried, to tell a bad message from a broken receiver. */
const PATIENCE = 3
const MOST_SET_ASIDE = 1000
const RETRY_MS = 5 * 60_000
const LONGEST_WAIT_MS = 3_600_000
/** These say nothing of the message. */
const BUSY = [408, 429, 502, 503, 504]

export interface Receiver {
  url: string
  format: Format
  filters: EventFilters
}

/** `after` is the cursor before it. */
interface Message {
  after: string
  events: FeedEvent[]
}

/** It is read from the feed again for each try, so that no text is kept where it could not be erased. */
interface SetAside {
  after: string
  ids: string[]
  retry_at: number
}

type Position = { cursor: string; refusals: number; not_before: number; set_aside: SetAside[] }

class Delivery {
  readonly #receiver: Receiver
  readonly #round: Round<Position>
  readonly #position: Position
  #status = 0

  constructor(receiver: Receiver, round: Round<Position>, position: Position) {
    this.#receiver = receiver
    this.#round = round
    this.#position = structuredClone(position)
  }

  async run(): Promise<string[]> {
    try {
      await this.#retrySetAside()
      while (await this.#sendPage()) await this.#round.save(this.#position)
    } finally {
      if (JSON.stringify(this.#position) !== JSON.stringify(this.#round.progress))
        await this.#round.save(this.#position)
    }
    return this.#position.set_aside.map(
      ({ ids }) => `the receiver refuses ${ids.join(', ')}, which will be tried again`,
    )
  }

  /** Returns whether the feed has more. */
  async #sendPage(): Promise<boolean> {
    const position = this.#position
    const { eventsPerMessage, gapMs } = this.#receiver.format
    const { events, next_cursor, has_more } = await this.#read(position.cursor, eventsPerMessage * MESSAGES_PER_PAGE)
    const messages: Message[] = []
    for (let start = 0; start < events.length; start += eventsPerMessage)
      messages.push({
        after: events[start - 1]?.cursor ?? position.cursor,
        events: events.slice(start, start + eventsPerMessage),
      })
    while (messages.length > 0) {
      const done = messages.splice(0, await this.#sendFirst(messages))
      position.cursor = done.at(-1)?.events.at(-1)?.cursor as string
      position.refusals = 0
      // People read these, so a crash should repeat as few as it can.
      if (gapMs > 0) await this.#round.save(position)
    }
    position.cursor = next_cursor
    return has_more
  }

  /** Returns how many messages are dealt with. Refused ones are set aside only once the receiver takes a later one. */
  async #sendFirst(messages: Message[]): Promise<number> {
    const position = this.#position
    if (await this.#send((messages[0] as Message).events)) return 1
    const refusal = this.#failure()
    const tries = ++position.refusals - PATIENCE
    const later = 1 + (tries % Math.max(1, messages.length - 1))
    const probe = tries >= 0 && messages[later]
    const held = position.set_aside.reduce((sum, { ids }) => sum + ids.length, 0)
    if (!probe || held >= MOST_SET_ASIDE || !(await this.#send(probe.events))) throw refusal
    for (const { after, events } of messages.slice(0, later))
      position.set_aside.push({ after, ids: events.map(({ id }) => id), retry_at: Date.now() + RETRY_MS })
    return later + 1
  }

  async #retrySetAside(): Promise<void> {
    const { set_aside } = this.#position
    const [first] = set_aside
    if (!first || first.retry_at > Date.now()) return
    const { events } = await this.#read(first.after, first.ids.length)
    const wanted = events.filter(({ id }) => first.ids.includes(id))
    // The time is moved first, so that a message which makes the receiver hang does not hold up the rest.
    first.retry_at = Date.now() + RETRY_MS
    set_aside.push(set_aside.shift() as SetAside)
    if (wanted.length === 0 || (await this.#send(wanted))) set_aside.pop()
  }

  #read(cursor: string, limit: number): ReturnType<Round['registry']['listEvents']> {
    const { registry, signal } = this.#round
    return registry.listEvents({ ...this.#receiver.filters, cursor, limit }, { signal })
  }

  /** False if the receiver refuses the message. It throws if the receiver is down or busy. */
  async #send(events: FeedEvent[]): Promise<boolean> {
    const { url, format } = this.#receiver
    const { signal } = this.#round
    const waitMs = Math.min(LONGEST_WAIT_MS, this.#position.not_before - Date.now())
    if (waitMs > 0) await sleep(waitMs, signal)
    signal.throwIfAborted()
    const { headers, body } = format.write(events)
    const request = { method: 'POST', headers: { 'content-type': 'application/json', ...headers }, body, signal }
    const answer = await callOut(url, request, ANSWER_BYTES)
    this.#status = answer.status
    const isTaken = answer.status >= 200 && answer.status < 300
    const askedMs = isTaken ? 0 : Math.min(LONGEST_WAIT_MS, retryAfter(answer.headers) ?? 0)
    this.#position.not_before = Date.now() + Math.max(format.gapMs, askedMs)
    if (BUSY.includes(answer.status)) throw this.#failure()
    return isTaken
  }

  /** The answer's body is left out, since it may repeat the address. */
  #failure(): Error {
    const advice = this.#status >= 300 && this.#status < 400 ? ', a redirect, which the relay does not follow' : ''
    return ldpError('UNAVAILABLE', `${new URL(this.#receiver.url).origin} answered ${this.#status}${advice}`)
  }
}

export function deliveryJob(name: string, receiver: Receiver): Job<Position> {
  return {
    name,
    everyMs: EVERY_MS,
    async begin(registry, signal) {
      const { next_cursor } = await registry.listEvents({ cursor: 'now' }, { signal })
      return { cursor: next_cursor, refusals: 0, not_before: 0, set_aside: [] }
    },
    run: (round) => new Delivery(receiver, round, round.progress as Position).run(),
  }
}
