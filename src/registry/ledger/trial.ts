// A write that is planned as any other, but on a copy of the state, and never committed.
import type { Entry } from '../../protocol/stored/entries.ts'
import { copyOf } from '../../state/copy.ts'
import type { Draft } from '../../state/draft.ts'
import type { State } from '../../state/state.ts'
import { parseLeaf } from '../archive/entries.ts'
import type { Registry } from '../registry.ts'
import { inSlices } from '../scheduling/slices.ts'
import { planBatch } from './batch.ts'
import type { Write } from './queue.ts'

export interface Trial {
  /** The trial's own copy. */
  before: State
  /** It lies over `before`. */
  after: Draft
  at: number
  /** Each is parsed when it is reached. */
  entries(): Generator<Entry>
  /** What `apply` returned. It may hold a signed credential, or a key's id. */
  value: unknown
}

/** Throws the write's refusal, if it has one. */
export async function tryWrite(registry: Registry, write: Write<unknown>): Promise<Trial> {
  const { ledger, store } = registry
  ledger.requireOpenTo(write)
  const before = await inSlices(copyOf(ledger.state))
  const at = registry.time
  const { draft, plan, results } = await planBatch(store, { state: before, frontier: ledger.frontier }, [write], at)
  const result = results[0] as (typeof results)[number]
  if ('error' in result) throw result.error
  function* entries(): Generator<Entry> {
    for (const leaf of plan.entries) yield parseLeaf(leaf)
  }
  return { before, after: draft, at, entries, value: result.value }
}
