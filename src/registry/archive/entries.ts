// Reading entries back from the store.

import type { LRUCache } from 'lru-cache'
import { fail } from '../../protocol/errors.ts'
import type { Entry } from '../../protocol/stored/entries.ts'
import { requireKnownEntry } from '../../protocol/stored/versions.ts'
import { clockCorrections, timeAsRead } from '../../state/log-time.ts'
import type { Logged } from '../../state/observations/logged.ts'
import type { State } from '../../state/state.ts'
import type { Store } from '../ports.ts'
import { yieldToEventLoop } from '../scheduling/slices.ts'

export interface Stored<E extends Entry = Entry> extends Logged<E> {
  /** The text that was hashed. */
  leaf: string
}

export interface Range {
  from: number
  to: number
  newestFirst?: boolean
}

const CHUNK = 500

/** For an entry that this process has not folded yet, which a later release may have written. */
export function parseLeaf(leaf: string): Entry {
  const entry = JSON.parse(leaf)
  requireKnownEntry(entry)
  return entry
}

const stored = (index: number, leaf: string | undefined): Stored => ({
  index,
  leaf: leaf ?? fail('LOG_INCONSISTENT', `entry ${index} is missing from the database`),
  entry: JSON.parse(leaf as string),
})

export async function readEntries(store: Store, indexes: number[]): Promise<Stored[]> {
  if (indexes.length === 0) return []
  const leaves = await store.entriesAt(indexes)
  return indexes.map((index) => stored(index, leaves.get(index)))
}

export async function readEntry(store: Store, index: number): Promise<Stored> {
  return (await readEntries(store, [index]))[0] as Stored
}

/** What `extract` makes of the entry at each index. Entries never change, so only those that `cache` lacks are read. */
export async function readThrough<T extends object | string>(
  store: Store,
  cache: LRUCache<number, T>,
  indexes: number[],
  extract: (stored: Stored) => T | Promise<T>,
): Promise<Map<number, T>> {
  const found = new Map<number, T>()
  const missing: number[] = []
  for (const index of indexes) {
    const value = cache.get(index)
    if (value) found.set(index, value)
    else missing.push(index)
  }
  const add = async (stored: Stored): Promise<void> => {
    const value = await extract(stored)
    cache.set(stored.index, value)
    found.set(stored.index, value)
  }
  await Promise.all((await readEntries(store, missing)).map(add))
  return found
}

export async function readLeaves(store: Store, from: number, to: number): Promise<string[]> {
  const leaves = await store.entries(from, to)
  if (leaves.length !== to - from)
    fail('LOG_INCONSISTENT', `entries between ${from} and ${to} are missing from the database`)
  return leaves
}

/** The text of every entry of a range, a slice at a time. */
export async function* leavesOf(store: Store, from: number, to: number): AsyncGenerator<string[]> {
  for (let start = from; start < to; start += CHUNK) {
    if (start > from) await yieldToEventLoop()
    yield await readLeaves(store, start, Math.min(to, start + CHUNK))
  }
}

/** The entries of a range that have any of the index `keys`, or all if none are given, in order and in slices. */
export async function* search(
  store: Store,
  keys: number[] | undefined,
  range: Range,
  firstSlice = CHUNK,
): AsyncGenerator<Stored[]> {
  let { from, to } = range
  const newestFirst = range.newestFirst ?? false
  for (let limit = firstSlice; from < to; limit = CHUNK) {
    const found = keys
      ? (await Promise.all(keys.map((key) => store.scan(key, { from, to, limit, newestFirst })))).flat()
      : Array.from({ length: Math.min(limit, to - from) }, (_, step) => (newestFirst ? to - 1 - step : from + step))
    const indexes = found.sort((a, b) => (newestFirst ? b - a : a - b)).slice(0, limit)
    yield await readEntries(store, indexes)
    if (indexes.length < limit) return
    if (newestFirst) to = indexes.at(-1) as number
    else from = (indexes.at(-1) as number) + 1
    await yieldToEventLoop()
  }
}

/** How many of the first `size` entries were logged at or before `time`, as their clock corrections read them. */
export async function sizeAtTime(store: Store, state: State, time: number, size: number): Promise<number> {
  const corrections = clockCorrections(state, size)
  let [low, high] = [0, size]
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    if (timeAsRead(corrections, (await readEntry(store, middle)).entry.at, middle) <= time) low = middle + 1
    else high = middle
  }
  return low
}
