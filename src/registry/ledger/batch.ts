// Turns waiting writes into one plan. Nothing here touches the committed state.

import type { Frontier } from '../../log/frontier.ts'
import { fail } from '../../protocol/errors.ts'
import { extended } from '../../protocol/extended.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { Draft } from '../../state/draft.ts'
import type { Logged } from '../../state/observations/logged.ts'
import type { State } from '../../state/state.ts'
import { requireWorkingKey } from '../access/api-keys.ts'
import { readEntries } from '../archive/entries.ts'
import type { KeptAnswer, Plan, Store } from '../ports.ts'
import { readContracts } from '../search/contract-index.ts'
import { ENTRIES_PER_WRITE, readKeyedEntries, readTaskEntries } from '../search/task-entries.ts'
import { addPosting, addToPlan, emptyPlan } from './plan.ts'
import type { Write } from './queue.ts'
import { addFound, type Found, type LogReads, NONE, Transaction } from './transaction.ts'

export interface Batch {
  plan: Plan
  draft: Draft
  frontier: Frontier
  /** One for each write, in order. */
  results: ({ value: unknown } | { error: unknown })[]
}

/** Each write sees those before it. One that is refused fails alone. */
export async function planBatch(
  store: Store,
  committed: { state: State; frontier: Frontier },
  writes: Write<unknown>[],
  at: number,
): Promise<Batch> {
  const forgetAnswersBefore = at - LIMITS.idempotencyMs
  const [found, kept] = await Promise.all([lookUp(store, writes), keptAnswers(store, writes, forgetAnswersBefore)])
  const draft = new Draft(committed.state)
  draft.contracts = await readContracts(store, committed.state, contractsNamed(writes, found))
  const plan = emptyPlan(draft.size, forgetAnswersBefore)
  const batch: Batch = { plan, draft, frontier: committed.frontier.clone(), results: [] }
  const reads: LogReads = {
    found,
    tasks: (reporter, ids) => readTaskEntries(store, draft, plan, reporter, ids),
    keys: (keys) => readKeyedEntries(store, draft, plan, keys),
  }

  for (const write of writes) {
    const transaction = new Transaction(draft, write.by, at, reads)
    try {
      if (write.keyId !== undefined) requireWorkingKey(draft, draft.parties.get(write.by), write.keyId, at)
      const earlier = write.idempotency && kept.get(write.idempotency.key)
      if (earlier) {
        batch.results.push({ value: answerAgain(earlier, write) })
        continue
      }
      const pending = write.apply(transaction)
      const value = pending instanceof Promise ? await pending : pending
      if (write.idempotency) {
        const answer = extended(write.idempotency, { at, answer: JSON.stringify(value) })
        kept.set(answer.key, answer)
        plan.answers.push(answer)
      }
      batch.results.push({ value })
    } catch (error) {
      transaction.rollBack()
      batch.results.push({ error })
      continue
    }
    draft.keep()
    for (const staged of transaction.staged) addToPlan(plan, batch.frontier, staged)
    for (const [key, index] of transaction.postings) addPosting(plan, key, index)
  }
  return batch
}

function answerAgain(earlier: KeptAnswer, write: Write<unknown>): unknown {
  if (earlier.digest === write.idempotency?.digest) return JSON.parse(earlier.answer)
  return fail('IDEMPOTENCY_KEY_REUSED', 'this Idempotency-Key was used for a different request: use a new one for each')
}

async function lookUp(store: Store, writes: Write<unknown>[]): Promise<Found> {
  const found: Found = new Map()
  for (const write of writes) for (const key of write.lookUp ?? []) found.set(key, NONE)
  const all = found.size > 0 ? await store.lookUp([...found.keys()]) : []
  if (all.length === 0) return found
  // Nothing limits the decisions for one task, and reading them all would hold up every other write.
  const counts = new Map<number, number>()
  for (const [key] of all) counts.set(key, (counts.get(key) ?? 0) + 1)
  for (const [key, count] of counts) if (count > LIMITS.postingsPerTask) found.delete(key)
  for (const { lookUp = [] } of writes) {
    let total = 0
    for (const key of new Set(lookUp)) {
      if (found.has(key)) total += counts.get(key) ?? 0
      if (total > ENTRIES_PER_WRITE) found.delete(key)
    }
  }
  const postings = all.filter(([key]) => found.has(key)).sort((a, b) => a[1] - b[1])
  const indexes = postings.map(([, index]) => index)
  const entries = await readEntries(store, indexes)
  for (const [place, [key]] of postings.entries()) addFound(found, key, entries[place] as Logged)
  return found
}

/** Includes the contracts of the reports that were found, since a correction inherits its report's contract. */
function contractsNamed(writes: Write<unknown>[], found: Found): string[] {
  const ids = writes.flatMap(({ contracts = [] }) => contracts)
  for (const entries of found.values()) {
    for (const { entry } of entries) if (entry.kind === 'observation' && entry.contract_id) ids.push(entry.contract_id)
  }
  return ids
}

async function keptAnswers(store: Store, writes: Write<unknown>[], since: number): Promise<Map<string, KeptAnswer>> {
  const keys = writes.flatMap(({ idempotency }) => idempotency?.key ?? [])
  const answers = keys.length > 0 ? await store.answers(keys) : []
  return new Map(answers.filter(({ at }) => at >= since).map((answer) => [answer.key, answer]))
}
