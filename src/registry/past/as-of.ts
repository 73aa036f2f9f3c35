// Finds the state that a request is about, present or past. Handlers get rankings only from here, already warm.
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { dayOf, toInstant, toTime } from '../../protocol/values.ts'
import type { Ranker } from '../../ranking/rule.ts'
import { clockCorrections, timeAsRead } from '../../state/log-time.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { readEntry, sizeAtTime } from '../archive/entries.ts'
import { readCursor } from '../archive/paging.ts'
import type { Call } from '../call.ts'
import type { RankedState } from '../ranked-state.ts'
import type { Registry } from '../registry.ts'
import { yieldToEventLoop } from '../scheduling/slices.ts'

export interface AsOf {
  time: number
  size: number
}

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
  return read(
    size === registry.state.size ? registry.state : (await registry.past.stateAt(caller.id, size, skill)).state,
  )
}

/** The same, for rankings. Another day's come from a separate state, so that the live ranker stays on today. */
export async function withRankings<T>(
  registry: Registry,
  skill: string,
  asker: Party,
  when: AsOfQuery,
  read: (ranked: RankedState, asOf: AsOf) => T,
): Promise<T> {
  const { live, ledger, past } = registry
  const asOf = isPresent(when) ? asOfNow(registry) : await resolveAsOf(registry, asker, when)
  const isLive = asOf.size === live.state.size && dayOf(asOf.time) === dayOf(ledger.now())
  if (isLive) registry.prepareNextDay(asOf.time)
  const ranked = isLive ? live : await past.stateAt(asker.id, asOf.size, skill)
  for (;;) {
    const warming = ranked.warm(skill, asOf.time, asker)
    if (!warming) return read(ranked, asOf)
    await warming
    // Entries may have been logged during the wait, so the present is resolved again.
    if (isLive) return withRankings(registry, skill, asker, when, read)
  }
}

/** The live ranker, for a write that will rank when its batch is planned. */
export async function warmRanker(registry: Registry, skill: string, asker: Party): Promise<Ranker> {
  registry.prepareNextDay(registry.time)
  const warming = registry.live.warm(skill, registry.time, asker)
  if (warming) await warming
  return registry.live.ranker
}

/** A skill's rankings at a later size than the last call's, for `time` or else for the time of that size's last entry. */
export type RankingsAt = (size: number, time?: number) => Promise<RankedState>

/** Lets `work` compare rankings at several past sizes for the cost of one replay. */
export function replayRankings<T>(
  { registry, caller }: Call,
  skill: string,
  work: (at: RankingsAt) => Promise<T>,
): Promise<T> {
  return registry.past.replay(caller.id, skill, (advanceTo) =>
    work(async (size, time) => {
      const ranked = await advanceTo(size)
      await ranked.warm(skill, time ?? ranked.state.at, caller)
      await yieldToEventLoop()
      return ranked
    }),
  )
}

/** Where a page of a ranking begins, and as of when. A cursor overrides what was asked for. */
export function pageOfRanking(cursor: string | undefined, asked: AsOfQuery = {}): { offset: number; when: AsOfQuery } {
  if (cursor === undefined) return { offset: 0, when: asked }
  const [offset, log_size, time] = readCursor(cursor, 3) as [number, number, number]
  return { offset, when: { as_of: toTime(time), log_size } }
}

/** The cursor pins the size and the time, so that later pages are of the same ranking. */
export const cursorAfter = (end: number, total: number, { size, time }: AsOf): string | null =>
  end < total ? `${end}.${size}.${time}` : null
