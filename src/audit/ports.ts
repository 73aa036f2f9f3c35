// What a host gives the auditor.

import type { TileAddress } from '../log/tiles.ts'
import type { EntryOf } from '../protocol/stored/entries.ts'
import type { LoggedDecision } from '../state/observations/logged.ts'
import type { Contracts } from '../state/rows.ts'

/** A log to read: a registry, or an export. Nothing that it returns is trusted. */
export interface LogSource {
  /** The latest signed checkpoint. */
  checkpoint(): Promise<string>
  /** The notes that `/log/successions` serves. Without them, the log must have had only one key. */
  successions?(): Promise<string[]>
  tile(address: TileAddress): Promise<Uint8Array>
  /** By log index, the annexes of the entries from `from` up to `to`, which lie in one bundle. */
  annexes(from: number, to: number): Promise<ReadonlyMap<number, string>>
}

export interface ScratchRow {
  index: number
  leaf: string
}

/** The observations, decisions and contracts replayed so far, kept out of memory. */
export interface Scratch {
  readonly contracts: Contracts
  /** Called in log order. */
  add(index: number, entry: EntryOf<'observation'>, leaf: string): void
  addDecision(index: number, entry: EntryOf<'decision'>): void
  /** Nothing, if the entry at `index` is not a decision. */
  decisionAt(index: number): LoggedDecision | undefined
  /** The reports before entry `before` in which `member` is `id`. */
  newestFirst(member: 'by' | 'delegate_id', id: string, before: number): Iterable<ScratchRow>
  /**
   * At least the reports of every task that has several, or a correction: a task at a time, each in log order.
   * A task is the same `by`, `task_id`, `delegate_id` and `skill`.
   */
  repeatedTasks(): Iterable<ScratchRow>
  /** Notes that a report which was added may be of a fallback. */
  suspect(entry: EntryOf<'observation'>): void
  /**
   * In log order, at least these of the reports after entry `after`: all those of a suspect's task, and those that name
   * no decision and are among the `possibleFallbacks` of one for their task.
   */
  suspects(after: number): Iterable<ScratchRow>
  /** At least the decisions and reports before entry `before` in which `reporter` names the task id, in any order. */
  trail(reporter: string, taskId: string, before: number): ScratchRow[]
  /** Keeps a report or a score under one of its `linksOf`. */
  addLink(link: string, index: number, leaf: string): void
  linked(link: string): ScratchRow[]
  /** Notes that a reporter's task has late scores. */
  noteScored(reporter: string, taskId: string): void
  /** Each task that was noted, once. */
  scoredTasks(): Iterable<[reporter: string, taskId: string]>
}
