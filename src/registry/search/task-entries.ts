// A reporter's entries for whole tasks, as a write sees them: those in the store, and those that its batch has planned.

import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { isReport, type Logged } from '../../state/observations/logged.ts'
import type { RegisteredContract } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { readEntries } from '../archive/entries.ts'
import { unavailable } from '../ledger/unavailable.ts'
import type { Plan, Store } from '../ports.ts'
import { readContracts } from './contract-index.ts'
import { currentIndexKeys, firstKeyLike } from './index-keys.ts'
import { scanTask } from './task-index.ts'

/** By task id, oldest first. Index keys can collide, so a list may also hold the entries of others. */
export type TaskEntries = Map<string, Logged[]>

/** The same, by index key. */
export type KeyedEntries = Map<number, Logged[]>

/** The most entries that one write may read: a full batch of tasks, each corrected as often as is allowed. */
export const ENTRIES_PER_WRITE = LIMITS.batchItems * LIMITS.reportsPerTask
/** More would only queue for a connection, ahead of other requests' reads. */
const SCANS_AT_ONCE = 8

export function failCrowded(taskId: string): never {
  return fail('TOO_LARGE', `too many decisions and reports name the task ${quote(taskId)}: give each task its own id`)
}

const failTooMany = (): never =>
  fail('TOO_LARGE', 'too many decisions and reports name these tasks: report fewer at a time')

async function storedIndexes(store: Store, state: State, reporter: string, tasks: string[]): Promise<number[][]> {
  const found: number[][] = []
  const scan = { reporter, withoutSubtasks: true, limit: LIMITS.postingsPerTask + 1 }
  let count = 0
  for (let start = 0; start < tasks.length; start += SCANS_AT_ONCE) {
    const some = tasks.slice(start, start + SCANS_AT_ONCE)
    for (const indexes of await Promise.all(some.map((task) => scanTask(store, state, task, scan)))) {
      if (indexes.length > LIMITS.postingsPerTask) failCrowded(tasks[found.length] as string)
      found.push(indexes)
      count += indexes.length
    }
    if (count > ENTRIES_PER_WRITE) failTooMany()
  }
  return found
}

/** A correction inherits its report's contract, so the draft must hold those of the reports that a write has read. */
async function holdContracts(store: Store, draft: State, entries: Logged[]): Promise<void> {
  const named = entries.filter(isReport).flatMap(({ entry }) => entry.contract_id ?? [])
  const lacking = named.filter((id) => !draft.contracts?.get(id))
  for (const [id, contract] of (await readContracts(store, draft, lacking)) as Map<string, RegisteredContract>) {
    draft.contracts?.set(id, contract)
  }
}

/** For each of `keys`, the entries at its `stored` indexes, and then the planned ones whose key `groupOf` maps to it. */
async function readGroups(
  store: Store,
  draft: State,
  plan: Plan,
  groups: { keys: number[]; stored: number[][]; groupOf: (key: number) => number },
): Promise<Logged[][]> {
  const stored = await readEntries(store, [...new Set(groups.stored.flat())])
  const entries = new Map<number, Logged>(stored.map((logged) => [logged.index, logged]))
  await holdContracts(store, draft, stored)

  const planned = new Map<number, number[]>(groups.keys.map((key) => [key, []]))
  const { keys, indexes } = plan.postings
  for (let place = 0; place < keys.length; place++) {
    const group = planned.get(groups.groupOf(keys[place] as number))
    if (!group) continue
    const index = indexes[place] as number
    group.push(index)
    entries.set(index, { index, entry: JSON.parse(plan.entries[index - plan.from] as string) })
  }
  return groups.keys.map((key, place) => {
    const all = new Set([...(groups.stored[place] ?? []), ...(planned.get(key) ?? [])])
    return [...all].sort((a, b) => a - b).map((index) => entries.get(index) as Logged)
  })
}

export async function readTaskEntries(
  store: Store,
  draft: State,
  plan: Plan,
  reporter: string,
  tasks: string[],
): Promise<TaskEntries> {
  try {
    const stored = await storedIndexes(store, draft, reporter, tasks)
    const keys = tasks.map((task) => currentIndexKeys(draft).task(task, reporter)[0])
    const found = await readGroups(store, draft, plan, { keys, stored, groupOf: firstKeyLike })
    return new Map(tasks.map((task, place) => [task, found[place] as Logged[]]))
  } catch (error) {
    throw unavailable(error)
  }
}

/** `keys` has no repeats. */
export async function readKeyedEntries(store: Store, draft: State, plan: Plan, keys: number[]): Promise<KeyedEntries> {
  try {
    const postings = await store.lookUp(keys)
    if (postings.length > ENTRIES_PER_WRITE) failTooMany()
    const byKey = new Map<number, number[]>(keys.map((key) => [key, []]))
    for (const [key, index] of postings) byKey.get(key)?.push(index)
    const found = await readGroups(store, draft, plan, { keys, stored: [...byKey.values()], groupOf: (key) => key })
    return new Map(keys.map((key, place) => [key, found[place] as Logged[]]))
  } catch (error) {
    throw unavailable(error)
  }
}
