// The feed of events, and what needs attention now.
import type { Command } from 'commander'
import type { Client } from '../../../client/client.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { EventFilters, FeedEvent, RegistryEvent } from '../../../protocol/routes/events.ts'
import { eventInWords, NO_ALERTS, NO_EVENTS } from '../../../protocol/text/events.ts'
import { addCommand, asCount, collect, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { untilStopped } from '../../node/stopping.ts'
import { asUtc, note, print, show, table } from '../../output.ts'

interface Options extends JsonOption {
  type?: EventFilters['events']
  skill?: string[]
  delegate?: string
  issuer?: string
  cursor?: string
  limit?: number
  follow?: boolean
}

const HEADER = ['TIME (UTC)', 'EVENT', 'WHAT']
const POLL_MS = 1000

const filtersOf = ({ type, skill, delegate, issuer }: Options): EventFilters => ({
  events: type,
  skills: skill,
  delegate_id: delegate,
  issuer,
})

const rowOf = (event: RegistryEvent): string[] => [asUtc(event.timestamp), event.type, eventInWords(event)]

async function follow(client: Client, options: Options): Promise<void> {
  const [{ sleep }, { isRegistryDown }] = await Promise.all([
    import('../../../client/waiting.ts'),
    import('../../../client/client.ts'),
  ])
  const stop = new AbortController()
  const { signal } = stop
  untilStopped().then(() => stop.abort())
  for (
    let cursor = options.cursor ?? 'now', left = options.limit ?? Number.POSITIVE_INFINITY;
    left > 0 && !signal.aborted;
  ) {
    const asked = { ...filtersOf(options), cursor, limit: Math.min(LIMITS.pageItems, left) }
    const page = await client.listEvents(asked, { signal }).catch((error): undefined => {
      if (signal.aborted) return
      if (cursor === 'now' || !isRegistryDown(error)) throw error
      note(`${error.message}; trying again`)
    })
    for (const event of page?.events ?? []) print(options.json ? JSON.stringify(event) : rowOf(event).join('  '))
    left -= page?.events.length ?? 0
    cursor = page?.next_cursor ?? cursor
    if (left > 0 && !page?.has_more) await sleep(POLL_MS, signal)
  }
}

async function listEvents(options: Options): Promise<void> {
  const client = await connect()
  if (options.follow) return follow(client, options)
  const { limit = Number.POSITIVE_INFINITY } = options
  const events: FeedEvent[] = []
  for (let { cursor } = options, hasMore = true; hasMore && events.length < limit; ) {
    const page = await client.listEvents({
      ...filtersOf(options),
      cursor,
      limit: Math.min(LIMITS.pageItems, limit - events.length),
    })
    events.push(...page.events)
    ;[cursor, hasMore] = [page.next_cursor, page.has_more]
  }
  show(options, events, () => table(HEADER, events.map(rowOf), NO_EVENTS))
}

async function listAlerts(options: Options): Promise<void> {
  const found = await (await connect()).listAlerts({ ...filtersOf(options), limit: options.limit })
  const omitted = found.total - found.alerts.length
  show(
    options,
    found,
    () => table(HEADER, found.alerts.map(rowOf), NO_ALERTS),
    omitted > 0 && `There are ${omitted} more: add a filter, or raise --limit.`,
  )
}

const withFilters = (command: Command): Command =>
  command
    .option('--type <event>', 'only this type, such as delegate.degraded; may be repeated', collect)
    .option('--skill <skill>', 'only this skill; may be repeated', collect)
    .option('--delegate <id>', 'only those about this delegate')
    .option('--issuer <id>', "only those about this issuer's attestations and keys")
    .option('--limit <n>', 'at most this many', asCount)

export function addEventCommands(program: Command): void {
  withFilters(
    addCommand(program, 'alerts', 'show what needs attention now: falls, outages and expiries', [
      'vouchlog alerts',
      'vouchlog alerts --skill code-repair',
    ]),
  ).action(listAlerts)
  withFilters(
    addCommand(program, 'events', 'list events, or follow them as they happen', [
      'vouchlog events --delegate fixer',
      'vouchlog events --type reply.filed --follow',
    ]),
  )
    .option('--cursor <cursor>', 'only those after the event that has this cursor')
    .option('--follow', 'print new events until stopped, one on each line')
    .action(listEvents)
}
