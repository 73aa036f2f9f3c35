// What a host gives the auditor.
import type { TileAddress } from '../log/tiles.ts'
import type { EntryOf } from '../protocol/entries.ts'
import type { DecisionTerms } from '../state/reports.ts'

/** A log to read: a registry, or an export. Nothing that it returns is trusted. */
export interface LogSource {
  /** The latest signed checkpoint. */
  checkpoint(): Promise<string>
  tile(address: TileAddress): Promise<Uint8Array>
  /** By log index, the annexes of the entries from `from` up to `to`, which lie in one bundle. */
  annexes(from: number, to: number): Promise<ReadonlyMap<number, string>>
}

export interface ScratchRow {
  index: number
  leaf: string
}

/** The observations and decisions replayed so far, kept out of memory. */
export interface Scratch {
  /** Called in log order. */
  add(index: number, entry: EntryOf<'observation'>, leaf: string): void
  addDecision(index: number, terms: DecisionTerms): void
  /** Nothing, if the entry at `index` is not a decision. */
  decisionAt(index: number): DecisionTerms | undefined
  /** The reports before entry `before` in which `member` is `id`. */
  newestFirst(member: 'by' | 'delegate_id', id: string, before: number): Iterable<ScratchRow>
  /**
   * At least the reports of every task that has several, or a correction: a task at a time, each in log order.
   * A task is the same `by`, `task_id`, `delegate_id` and `skill`.
   */
  repeatedTasks(): Iterable<ScratchRow>
}
