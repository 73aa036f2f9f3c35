// The feed is a list of pages in the store, extended when someone reads it. A page is written once, by whichever replica
// is first, so that every replica serves the same events in the same order.
import { Mutex } from 'async-mutex'
import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { FeedEvent, RegistryEvent } from '../../protocol/routes/events.ts'
import type { Reply } from '../../protocol/routes/index.ts'
import { clockCorrections, timeAsRead } from '../../state/log-time.ts'
import { readEntry, search } from '../archive/entries.ts'
import { readCursor } from '../archive/paging.ts'
import type { Registry } from '../registry.ts'
import { RelayRecords } from '../relay-records.ts'
import { topicKey, WHOLE_LOG } from '../search/index-keys.ts'
import { entryEvent } from './events.ts'
import { type LeaderChange, Leaders } from './leaders.ts'
import { type Mark, Watchlist } from './watchlist.ts'

const PAGE_EVENTS = 100
/** A filter that matches little must not scan without end. */
const PAGES_SCANNED = 200

interface Page {
  /** The size of the log that it was made from. */
  size: number
  events: RegistryEvent[]
  leaders: LeaderChange[]
  /** Absent if more pages were to follow. Whoever continues after a crash leaves out the events that are on this one. */
  mark?: Mark
}

type Keep = (event: RegistryEvent) => boolean

export class Feed {
  readonly watchlist: Watchlist
  readonly #registry: Registry
  readonly #pages: RelayRecords<Page>
  readonly #leaders: Leaders
  readonly #extending = new Mutex()
  /** The ids on the pages since the last that had a mark. */
  readonly #unmarked = new Set<string>()
  #length = 0
  #mark: Mark | undefined

  constructor(registry: Registry) {
    this.#registry = registry
    this.#pages = new RelayRecords(registry.store, 'events')
    this.#leaders = new Leaders(registry)
    this.watchlist = new Watchlist(registry.state)
  }

  /** Brings the feed up to date. A cursor is a page's number and a place on it. */
  async #seek(cursor: string | undefined): Promise<{ length: number; first: number; skipped: number }> {
    await this.#extending.runExclusive(() => this.#extend())
    const length = this.#length
    const [first = 0, skipped = 0] = cursor === 'now' ? [length] : cursor === undefined ? [] : readCursor(cursor, 2)
    if (first > length)
      fail('INVALID_REQUEST', `cursor: ${quote(cursor)} is past the end of this feed, so it is from another database`)
    return { length, first, skipped }
  }

  /** The events before `cursor`, newest first. */
  async readBack(cursor: string | undefined, limit: number, keep: Keep): Promise<Reply<'listEvents'>> {
    const { length, first, skipped } = await this.#seek(cursor ?? 'now')
    const end = Math.max(0, first - PAGES_SCANNED)
    const events: FeedEvent[] = []
    for (let number = Math.min(first, length - 1); number >= end; number--) {
      const page = (await this.#page(number)) as Page
      for (const [place, event] of [...page.events.entries()].reverse()) {
        if ((number === first && place >= skipped) || !keep(event)) continue
        const after = `${number}.${place + 1}`
        if (events.length === limit) return { events, next_cursor: after, has_more: true }
        events.push({ ...event, cursor: after })
      }
    }
    return { events, next_cursor: `${end}.0`, has_more: end > 0 }
  }

  async read(cursor: string | undefined, limit: number, keep: Keep): Promise<Reply<'listEvents'>> {
    const { length, first, skipped } = await this.#seek(cursor)
    const end = Math.min(length, first + PAGES_SCANNED)
    const events: FeedEvent[] = []
    for (let number = first; number < end; number++) {
      const page = (await this.#page(number)) as Page
      for (const [place, event] of page.events.entries()) {
        if ((number === first && place < skipped) || !keep(event)) continue
        if (events.length === limit) return { events, next_cursor: `${number}.${place}`, has_more: true }
        events.push({ ...event, cursor: `${number}.${place + 1}` })
      }
    }
    return { events, next_cursor: `${end}.0`, has_more: end < length }
  }

  #page(number: number): Promise<Page | undefined> {
    return this.#pages.get(String(number))
  }

  async #extend(): Promise<void> {
    this.#mark ??= await this.#findEnd()
    do {
      for (let page = await this.#page(this.#length); page; page = await this.#page(this.#length)) {
        // Another replica is ahead. This one catches up with the log before its next request.
        if (page.size > this.#registry.state.size) return
        await this.#take(page)
      }
    } while (!(await this.#publish(this.#mark)))
  }

  /** Moves to the last page that has a mark. A new feed begins with the ranking rule, so an upgrade replays no history. */
  async #findEnd(): Promise<Mark> {
    let length = 0
    for (let step = 2 ** 30; step >= 1; step /= 2) if (await this.#page(length + step - 1)) length += step
    while (length > 0 && !(await this.#page(length - 1))?.mark) length--
    this.#length = Math.max(0, length - 1)
    const { state, store } = this.#registry
    const size = state.settings.rule_index
    return { size, time: timeAsRead(clockCorrections(state), (await readEntry(store, size)).entry.at, size) }
  }

  async #take({ events, leaders, mark }: Page): Promise<void> {
    for (const change of leaders) await this.#leaders.record(change, this.#length)
    this.#length++
    if (mark) this.#reach(mark)
    else for (const { id } of events) this.#unmarked.add(id)
  }

  #reach(mark: Mark): void {
    this.#mark = mark
    this.#unmarked.clear()
    this.watchlist.forget(mark.size)
  }

  /** False if another replica wrote a page first. */
  async #publish(from: Mark): Promise<boolean> {
    const { state, store, time: now } = this.#registry
    const changes = await this.#leaders.changes()
    // Time lags, since another replica may yet log a report that keeps an outage open. It goes back only with the clock.
    const lagging = now - LIMITS.clockSkewMs
    const mark = {
      size: state.size,
      time: from.time > now + LIMITS.clockSkewMs ? lagging : Math.max(from.time, lagging),
    }
    const found = [...this.watchlist.eventsSince(from, mark.time), ...changes.map(({ event }) => event)]
    for await (const slice of search(store, [topicKey('other', WHOLE_LOG)], { from: from.size, to: mark.size }))
      found.push(...slice.flatMap((logged) => entryEvent(state, logged) ?? []))
    const events = found.filter(({ id }) => !this.#unmarked.has(id)).sort(inOrder)
    if (events.length === 0 && this.#unmarked.size === 0) {
      this.#reach(mark)
      return true
    }
    do {
      const taken = events.splice(0, PAGE_EVENTS)
      const leaders = changes.filter(({ event }) => taken.includes(event)).map(({ leaderChange }) => leaderChange)
      const page: Page = { size: mark.size, events: taken, leaders, mark: events.length === 0 ? mark : undefined }
      if ((await this.#pages.update(String(this.#length), (known) => (known ? undefined : page))) !== page) return false
      await this.#take(page)
    } while (events.length > 0)
    return true
  }
}

function inOrder(a: RegistryEvent, b: RegistryEvent): number {
  if (a.timestamp !== b.timestamp) return a.timestamp < b.timestamp ? -1 : 1
  return (a.data.log_index ?? -1) - (b.data.log_index ?? -1)
}

const feeds = new WeakMap<Registry, Feed>()

/** Made on first use, so a registry that nobody watches pays nothing for it. */
export function feedOf(registry: Registry): Feed {
  const feed = feeds.get(registry) ?? new Feed(registry)
  feeds.set(registry, feed)
  return feed
}
