// Which state, at which time, a question is about.
import { fail } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { toInstant, toTime } from '../protocol/values.ts'
import { dayOf } from '../state/standings.ts'
import { readEntry, sizeAtTime } from './ledger/archive.ts'
import { type View, warm } from './ledger/past.ts'
import type { Registry } from './registry.ts'

export interface Moment {
  time: number
  size: number
}

export function presentMoment({ ledger, state }: Registry): Moment {
  return { time: ledger.now(), size: state.size }
}

/** Either of `as_of` and `log_size` implies the other. */
export async function findMoment(registry: Registry, asked: { as_of?: string; log_size?: number }): Promise<Moment> {
  const { store } = registry
  const present = presentMoment(registry)
  const time = asked.as_of === undefined ? undefined : toInstant(asked.as_of)
  if (time !== undefined && time > present.time + LIMITS.clockSkewMs) {
    fail('INVALID_REQUEST', `as_of: ${asked.as_of} is in the future; it is now ${toTime(present.time)}`)
  }
  if (asked.log_size === undefined) {
    if (time === undefined || time >= present.time) return { ...present, time: time ?? present.time }
    const size = await sizeAtTime(store, time, present.size)
    if (size > 0) return { time, size }
    const { entry } = await readEntry(store, 0)
    return fail('INVALID_REQUEST', `as_of: the log begins at ${toTime(entry.at)}, after ${asked.as_of}`)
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
export async function withView<T>(
  registry: Registry,
  size: number,
  skill: string,
  read: (view: View) => T,
): Promise<T> {
  return read(size === registry.state.size ? registry : await registry.past.view(size, skill))
}

/** The same for rankings. Another day's are made apart, so that the live ranker keeps today's. */
export async function withRanker<T>(
  registry: Registry,
  { size, time }: Moment,
  skill: string,
  read: (view: View) => T,
): Promise<T> {
  if (size === registry.state.size && dayOf(time) === dayOf(registry.ledger.now())) return read(registry)
  const view = await registry.past.view(size, skill)
  await warm(view.ranker, skill, time)
  return read(view)
}
