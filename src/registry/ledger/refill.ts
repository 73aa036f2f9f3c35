// Puts entries that were logged elsewhere into a store, byte for byte: for a restore, or a move to another database.
import { fail } from '../../protocol/errors.ts'
import { parseLeaf, readEntry } from '../archive/entries.ts'
import { loadFrontier } from '../archive/tree.ts'
import type { Store } from '../ports.ts'
import { keyedIndex, UNKEYED_INDEX } from '../search/index-keys.ts'
import { addToPlan, emptyPlan } from './plan.ts'

export interface Run {
  from: number
  leaves: string[]
  annexes: ReadonlyMap<number, string>
}

/** Appends runs that go on from the store's head, a commit for each. The caller has checked that they belong there. */
export async function refill(store: Store, runs: AsyncIterable<Run>): Promise<void> {
  const frontier = await loadFrontier(store, (await store.head()).size)
  let indexKeys = frontier.size < 2 ? UNKEYED_INDEX : keyedIndex((await readEntry(store, 1)).entry.salt)
  for await (const { from, leaves, annexes } of runs) {
    await store.append(async ({ size }) => {
      if (size !== from || size !== frontier.size)
        fail('CONFLICT', `the database has ${size} entries where ${from} were expected: is a server using it?`)
      const plan = emptyPlan(from)
      for (const [place, leaf] of leaves.entries()) {
        const entry = parseLeaf(leaf)
        const index = from + place
        if (index === 1) indexKeys = keyedIndex(entry.salt)
        addToPlan(plan, frontier, { index, entry, leaf, annex: annexes.get(index), keys: indexKeys.of(entry) })
      }
      return plan
    })
  }
}
