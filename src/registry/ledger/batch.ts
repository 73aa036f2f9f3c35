// Turns waiting writes into one plan. Nothing here touches the committed state.
import type { Frontier } from '../../log/frontier.ts'
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { Draft } from '../../state/draft.ts'
import type { State } from '../../state/state.ts'
import { type Logged, readEntries } from '../archive/entries.ts'
import type { KeptAnswer, Plan, Store } from '../ports.ts'
import { readContracts } from '../search/contract-index.ts'
import { ENTRIES_PER_WRITE, readTaskEntries } from '../search/task-entries.ts'
import { addPosting, addToPlan, emptyPlan } from './plan.ts'
import type { Write } from './queue.ts'
import { addFound, type Found, NONE, type Sources, Transaction } from './transaction.ts'

export type Outcome = { value: unknown } | { error: unknown }

export interface Batch {
  plan: Plan
  draft: Draft
  frontier: Frontier
  outcomes: Outcome[]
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
  const batch: Batch = { plan, draft, frontier: committed.frontier.clone(), outcomes: [] }
  const sources: Sources = { found, trails: (reporter, tasks) => readTaskEntries(store, draft, plan, reporter, tasks) }

  for (const write of writes) {
    const transaction = new Transaction(draft, write.by, at, sources)
    try {
      if (write.keyId !== undefined && draft.parties.get(write.by)?.key_ids.at(-1) !== write.keyId) {
        fail('UNAUTHENTICATED', 'this API key has been replaced')
      }
      const earlier = write.idempotency && kept.get(write.idempotency.key)
      if (earlier) {
        batch.outcomes.push({ value: replay(earlier, write) })
        continue
      }
      const pending = write.apply(transaction)
      const value = pending instanceof Promise ? await pending : pending
      if (write.idempotency) {
        const answer = {
          key: write.idempotency.key,
          digest: write.idempotency.digest,
          at,
          answer: JSON.stringify(value),
        }
        kept.set(answer.key, answer)
        plan.answers.push(answer)
      }
      batch.outcomes.push({ value })
    } catch (error) {
      transaction.rollBack()
      batch.outcomes.push({ error })
      continue
    }
    draft.keep()
    for (const staged of transaction.staged) addToPlan(plan, batch.frontier, staged)
    for (const [term, index] of transaction.postings) addPosting(plan, term, index)
  }
  return batch
}

function replay(earlier: KeptAnswer, write: Write<unknown>): unknown {
  if (earlier.digest === write.idempotency?.digest) return JSON.parse(earlier.answer)
  return fail('IDEMPOTENCY_KEY_REUSED', 'this Idempotency-Key was used for a different request: use a new one for each')
}

async function lookUp(store: Store, writes: Write<unknown>[]): Promise<Found> {
  const found: Found = new Map()
  for (const write of writes) for (const term of write.lookUp ?? []) found.set(term, NONE)
  if (found.size === 0) return found
  const all = await store.lookUp([...found.keys()])
  if (all.length === 0) return found
  // Nothing limits the decisions for one task, and reading them all would hold up every other write.
  const counts = new Map<number, number>()
  for (const [term] of all) counts.set(term, (counts.get(term) ?? 0) + 1)
  for (const [term, count] of counts) if (count > LIMITS.postingsPerTask) found.delete(term)
  for (const { lookUp = [] } of writes) {
    let total = 0
    for (const term of new Set(lookUp)) {
      if (found.has(term)) total += counts.get(term) ?? 0
      if (total > ENTRIES_PER_WRITE) found.delete(term)
    }
  }
  const postings = all.filter(([term]) => found.has(term)).sort((a, b) => a[1] - b[1])
  const entries = await readEntries(
    store,
    postings.map(([, index]) => index),
  )
  for (const [place, [term]] of postings.entries()) addFound(found, term, entries[place] as Logged)
  return found
}

/** A correction comes under the contract of the report before it. */
function contractsNamed(writes: Write<unknown>[], found: Found): string[] {
  const ids = writes.flatMap(({ contracts = [] }) => contracts)
  for (const filed of found.values()) {
    for (const { entry } of filed) if (entry.kind === 'observation' && entry.contract_id) ids.push(entry.contract_id)
  }
  return ids
}

async function keptAnswers(store: Store, writes: Write<unknown>[], since: number): Promise<Map<string, KeptAnswer>> {
  const keys = writes.flatMap(({ idempotency }) => idempotency?.key ?? [])
  const answers = keys.length > 0 ? await store.answers(keys) : []
  return new Map(answers.filter(({ at }) => at >= since).map((answer) => [answer.key, answer]))
}
