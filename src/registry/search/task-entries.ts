// A reporter's entries for whole tasks, as a write sees them: those in the store, and those that its batch has planned.

import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Logged } from '../../state/observations/logged.ts'
import type { State } from '../../state/state.ts'
import { readEntries } from '../archive/entries.ts'
import { unavailable } from '../ledger/unavailable.ts'
import type { Plan, Store } from '../ports.ts'
import { currentIndexKeys, firstKeyLike } from './index-keys.ts'
import { scanTask } from './task-index.ts'

/** By task id, oldest first. Index keys can collide, so a list may also hold the entries of others. */
export type TaskEntries = Map<string, Logged[]>

/** The most entries that one write may read: a full batch of tasks, each corrected as often as is allowed. */
export const ENTRIES_PER_WRITE = LIMITS.batchItems * LIMITS.reportsPerTask
/** More would only queue for a connection, ahead of other requests' reads. */
const SCANS_AT_ONCE = 8

export function failCrowded(taskId: string): never {
  return fail('TOO_LARGE', `too many decisions and reports name the task ${quote(taskId)}: give each task its own id`)
}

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
    if (count > ENTRIES_PER_WRITE) {
      fail('TOO_LARGE', 'too many decisions and reports name these tasks: report fewer at a time')
    }
  }
  return found
}

export async function readTaskEntries(
  store: Store,
  state: State,
  plan: Plan,
  reporter: string,
  tasks: string[],
): Promise<TaskEntries> {
  try {
    const found = await storedIndexes(store, state, reporter, tasks)
    const stored = await readEntries(store, [...new Set(found.flat())])
    const entries = new Map<number, Logged>(stored.map((logged) => [logged.index, logged]))

    const firstKeys = tasks.map((task) => currentIndexKeys(state).task(task, reporter)[0])
    const planned = new Map<number, number[]>(firstKeys.map((key) => [key, []]))
    for (const [place, key] of plan.postings.keys.entries()) {
      const indexes = planned.get(firstKeyLike(key))
      if (!indexes) continue
      const index = plan.postings.indexes[place] as number
      indexes.push(index)
      entries.set(index, { index, entry: JSON.parse(plan.entries[index - plan.from] as string) })
    }
    return new Map(
      tasks.map((task, place) => {
        const indexes = new Set([...(found[place] ?? []), ...(planned.get(firstKeys[place] as number) ?? [])])
        return [task, [...indexes].sort((a, b) => a - b).map((index) => entries.get(index) as Logged)]
      }),
    )
  } catch (error) {
    throw unavailable(error)
  }
}
