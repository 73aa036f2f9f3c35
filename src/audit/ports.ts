// What a host gives the auditor.
import type { TileAddress } from '../log/tiles.ts'

/** A log to read: a registry, or an export. Nothing that it returns is trusted. */
export interface LogSource {
  /** The latest signed checkpoint. */
  checkpoint(): Promise<string>
  tile(address: TileAddress): Promise<Uint8Array>
  /** By log index, the annexes of the entries from `from` up to `to`, which lie in one bundle. */
  annexes(from: number, to: number): Promise<ReadonlyMap<number, string>>
}

export interface ScratchReport {
  index: number
  /** The same for the reports of one task, and for no others. */
  task: string
  reporter: string
  delegate: string
  isCorrection: boolean
  leaf: string
}

export type ScratchRow = Pick<ScratchReport, 'index' | 'task' | 'leaf'>

/** The observations replayed so far, kept out of memory. */
export interface Scratch {
  /** Called in log order. */
  add(report: ScratchReport): void
  /** The reports before entry `before` with this reporter, or about this delegate. */
  newestFirst(side: 'reporter' | 'delegate', id: string, before: number): Iterable<ScratchRow>
  /** The reports of every task that has several, or a correction: a task at a time, each in log order. */
  repeatedTasks(): Iterable<ScratchRow>
}
