import type { Frontier } from '../../log/frontier.ts'
import { leafHash } from '../../log/merkle.ts'
import type { Plan } from '../ports.ts'
import type { Staged } from './transaction.ts'

export function emptyPlan(from: number, forgetAnswersBefore = 0): Plan {
  const postings = { keys: [], indexes: [] }
  return { from, entries: [], annexes: [], erased: [], tiles: [], postings, answers: [], forgetAnswersBefore }
}

export function addPosting({ postings }: Plan, key: number, index: number): void {
  postings.keys.push(key)
  postings.indexes.push(index)
}

/** Adds an entry and everything that is derived from it, and moves `frontier` past it. */
export function addToPlan(plan: Plan, frontier: Frontier, { index, entry, leaf, annex, keys }: Staged): void {
  plan.entries.push(leaf)
  if (annex) plan.annexes.push([index, annex])
  if (entry.kind === 'erasure') plan.erased.push(entry.erased_index)
  for (const key of keys) addPosting(plan, key, index)
  for (const tile of frontier.append(leafHash(leaf))) plan.tiles.push(tile)
}
