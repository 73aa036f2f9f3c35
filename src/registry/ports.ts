// What a host gives the registry.
import type { FullTile } from '../log/frontier.ts'
import type { TileContents } from '../log/tiles.ts'

/** Milliseconds since 1970. */
export type Clock = () => number

/** The end of the log. Entries are salted, so the last one also tells a log from a fork of the same size. */
export interface Head {
  size: number
  last?: string
}

/** A key of the search index, and an entry that has it. */
export type Posting = [key: number, index: number]

/** The answer to a request that carried an Idempotency-Key. It holds no secret and no free text. */
export interface KeptAnswer {
  key: string
  digest: string
  at: number
  answer: string
}

/** One transaction, as plain data. */
export interface Plan {
  /** The index of the first entry. The commit fails if that is no longer the log's size. */
  from: number
  entries: string[]
  annexes: [index: number, annex: string][]
  erased: number[]
  tiles: FullTile[]
  /** Two lists of the same length. Pairs would give the garbage collector 200 more bytes to copy for each report. */
  postings: { keys: number[]; indexes: number[] }
  answers: KeptAnswer[]
  forgetAnswersBefore: number
}

export interface SnapshotPart {
  size: number
  table: string
  part: number
}

/** Something that the relay keeps at the registry. It is not logged, and the relay can make it again. */
export interface RelayRecord {
  topic: string
  key: string
  /** 1 at the first save, and one more at each after it. */
  revision: number
  value: string
}

/** Thin queries, with no rule of the registry in them. Ranges include `from` and exclude `to`. */
export interface Store {
  /** Whether other processes append too, so that every request must look at the head. */
  readonly shared: boolean
  head(): Promise<Head>
  /** Locks the head, asks for a plan, and commits it. When this resolves, the plan is durable. */
  append(plan: (head: Head) => Promise<Plan | undefined>): Promise<void>
  entries(from: number, to: number): Promise<string[]>
  entriesAt(indexes: number[]): Promise<Map<number, string>>
  annexesAt(indexes: number[]): Promise<Map<number, string>>
  /** The first `limit` annexes of a range, in order. */
  annexes(from: number, to: number, limit: number): Promise<[index: number, annex: string][]>
  tile(level: number, index: number): Promise<TileContents | undefined>
  tileRoots(level: number, from: number, to: number): Promise<Uint8Array[]>
  /** The postings of these keys, in any order. */
  lookUp(keys: number[]): Promise<Posting[]>
  /** The entries that have one key, in log order or its reverse. */
  scan(key: number, range: { from: number; to: number; limit: number; newestFirst: boolean }): Promise<number[]>
  /** Up to `limit` entries that have any key of a range, in any order. */
  scanKeys(from: number, to: number, limit: number): Promise<number[]>
  answers(keys: string[]): Promise<KeptAnswer[]>
  /** Saving a part or a manifest that is already there changes nothing. */
  saveSnapshotPart(part: SnapshotPart, data: Uint8Array): Promise<void>
  snapshotPart(part: SnapshotPart): Promise<Uint8Array | undefined>
  saveSnapshot(size: number, version: number, manifest: string): Promise<void>
  latestSnapshot(atMost: number, version: number): Promise<{ size: number; manifest: string } | undefined>
  /** All of a topic's records in any order, or the one with `key`. */
  relayRecords(topic: string, key?: string): Promise<RelayRecord[]>
  /** Changes nothing if another revision than the one before is stored. */
  saveRelayRecord(record: RelayRecord): Promise<void>
  close(): Promise<void>
}

/** The last checkpoint released, kept outside the database so that a restored backup is noticed. */
export interface CheckpointRecord {
  read(): Promise<string | undefined>
  /** Durable when it resolves. */
  write(note: string): Promise<void>
}
