// Which state, at which time, a question is about.
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { dayOf, toInstant, toTime } from '../../protocol/values.ts'
import { clockCorrections, timeAsRead } from '../../state/log-time.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { readEntry, sizeAtTime } from '../archive/entries.ts'
import { readCursor } from '../archive/paging.ts'
import type { Call } from '../call.ts'
import type { RankedState } from '../ranked-state.ts'
import type { Registry } from '../registry.ts'

export interface AsOf {
  time: number
  size: number
}

/** What a question says of its moment. */
export interface AsOfQuery {
  as_of?: string
  log_size?: number
}

export const isPresent = ({ as_of, log_size }: AsOfQuery): boolean => as_of === undefined && log_size === undefined

export function asOfNow({ ledger, state }: Registry): AsOf {
  return { time: ledger.now(), size: state.size }
}

/** Either of `as_of` and `log_size` implies the other. */
export function resolveAsOf(registry: Registry, asker: Party, asked: AsOfQuery): AsOf | Promise<AsOf> {
  return isPresent(asked) ? asOfNow(registry) : registry.past.searches.run(asker.id, () => search(registry, asked))
}

async function search(registry: Registry, asked: AsOfQuery): Promise<AsOf> {
  const { store, state } = registry
  const present = asOfNow(registry)
  const time = asked.as_of === undefined ? undefined : toInstant(asked.as_of)
  const corrections = clockCorrections(state)
  // Answers that were given under a clock that was ahead have its dates, and can still be asked for again.
  const { log_size = -1 } = asked
  const wasAhead = corrections.some(({ first_index, log_index }) => first_index <= log_size && log_size <= log_index)
  if (time !== undefined && time > present.time + LIMITS.clockSkewMs && !wasAhead) {
    fail('INVALID_REQUEST', `as_of: ${asked.as_of} is in the future; it is now ${toTime(present.time)}`)
  }
  if (asked.log_size === undefined) {
    if (time === undefined || time >= present.time) return { ...present, time: time ?? present.time }
    const size = await sizeAtTime(store, state, time, present.size)
    if (size > 0) return { time, size }
    const start = timeAsRead(corrections, (await readEntry(store, 0)).entry.at, 0)
    return fail('INVALID_REQUEST', `as_of: the log begins at ${toTime(start)}, after ${asked.as_of}`)
  }
  const size = asked.log_size
  if (size < 1 || size > present.size)
    fail('INVALID_REQUEST', `log_size: must be from 1 to ${present.size} (got ${size})`)
  const { at } = (await readEntry(store, size - 1)).entry
  if (time !== undefined && time < at) {
    fail('INVALID_REQUEST', `as_of: the log did not have ${size} entries until ${toTime(at)}; give either alone`)
  }
  return { time: time ?? at, size }
}

/** Calls `read` with the state of `size` entries. The live state moves on, so `read` must not wait before it reads. */
export async function withState<T>(
  { registry, caller }: Call,
  size: number,
  skill: string,
  read: (state: State) => T,
): Promise<T> {
  return read(size === registry.state.size ? registry.state : (await registry.past.view(caller.id, size, skill)).state)
}

/** The same for rankings. Another day's are made apart, so that the live ones stay today's. */
export async function withRankings<T>(
  registry: Registry,
  skill: string,
  asker: Party,
  when: AsOfQuery,
  read: (view: RankedState, moment: AsOf) => T,
): Promise<T> {
  const { live, ledger, past } = registry
  const moment = isPresent(when) ? asOfNow(registry) : await resolveAsOf(registry, asker, when)
  const isLive = moment.size === live.state.size && dayOf(moment.time) === dayOf(ledger.now())
  const view = isLive ? live : await past.view(asker.id, moment.size, skill)
  for (;;) {
    const warming = view.warm(skill, moment.time, asker)
    if (!warming) return read(view, moment)
    await warming
    // The present has moved on meanwhile.
    if (isLive) return withRankings(registry, skill, asker, when, read)
  }
}

/** Where the page of a ranking begins, and of which moment: the cursor's, or else the one that was asked for. */
export function pageOfRanking(cursor: string | undefined, asked: AsOfQuery = {}): { offset: number; when: AsOfQuery } {
  if (cursor === undefined) return { offset: 0, when: asked }
  const [offset, log_size, time] = readCursor(cursor, 3) as [number, number, number]
  return { offset, when: { as_of: toTime(time), log_size } }
}

/** The cursor pins the moment, so that later pages are of the same ranking. */
export const cursorAfter = (end: number, total: number, { size, time }: AsOf): string | null =>
  end < total ? `${end}.${size}.${time}` : null
