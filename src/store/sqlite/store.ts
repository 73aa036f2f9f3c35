import type { TileContents } from '../../log/tiles.ts'
import type { Head, KeptAnswer, Plan, Posting, RelayRecord, SnapshotPart, Store } from '../../registry/ports.ts'
import { entriesAmong, entriesBetween, pack, type Stored } from '../bundles.ts'
import { Postings, type SweepRecord } from './postings.ts'
import { type Database, list, prepareQueries, type Step } from './queries.ts'

/** Runs steps as one durable transaction. After an erasure it also clears the copies that the engine keeps. */
export interface Writer {
  commit(steps: Step[], erases: boolean): void | Promise<void>
  close(): void | Promise<void>
}

function sameThreadWriter(db: Database): Writer {
  return {
    // This must be synchronous, since these drivers would commit at the first `await`.
    commit: (steps) =>
      db.transaction(() => {
        for (const { query, rows } of steps) for (const row of rows) query.run(row)
      }),
    close() {},
  }
}

export class SqliteStore implements Store {
  readonly shared = false
  readonly #queries: ReturnType<typeof prepareQueries>
  readonly #postings: Postings
  readonly #writer: Writer

  constructor(db: Database, writer: Writer = sameThreadWriter(db), sweep?: SweepRecord) {
    this.#queries = prepareQueries(db)
    this.#postings = new Postings(db, sweep)
    this.#writer = writer
  }

  async head(): Promise<Head> {
    return this.#end().head
  }

  /** `firstRow` is the index after the last bundle. */
  #end(): { head: Head; firstRow: number } {
    const [row] = this.#queries.head.values() as [index: number, leaf: string, bundled: number | null][]
    return { head: row ? { size: row[0] + 1, last: row[1] } : { size: 0 }, firstRow: (row?.[2] ?? -1) + 1 }
  }

  async append(makePlan: (head: Head) => Promise<Plan | undefined>): Promise<void> {
    const { head, firstRow } = this.#end()
    const plan = await makePlan(head)
    if (!plan) return
    const { from, entries, erased, answers } = plan
    const queries = this.#queries
    const { bundles, rows } = await pack(plan, firstRow, (from, to) => this.entries(from, to))
    const rowsFrom = from + entries.length - rows.length
    const steps: Step[] = [
      { query: queries.requireHead, rows: [{ from }] },
      { query: queries.addBundle, rows: bundles.map((bundle) => ({ ...bundle })) },
      { query: queries.dropBundled, rows: bundles.slice(-1).map(({ last }) => ({ last })) },
      { query: queries.addEntry, rows: rows.map((leaf, offset) => ({ index: rowsFrom + offset, leaf })) },
      { query: queries.addAnnex, rows: plan.annexes.map(([index, annex]) => ({ index, annex })) },
      { query: queries.eraseAnnex, rows: erased.map((index) => ({ index })) },
      { query: queries.addTile, rows: plan.tiles.map((tile) => ({ ...tile })) },
      ...this.#postings.stepsToAdd(plan.postings),
      { query: queries.forgetAnswers, rows: answers.length > 0 ? [{ before: plan.forgetAnswersBefore }] : [] },
      { query: queries.addAnswer, rows: answers.map((answer) => ({ ...answer })) },
    ]
    const needed = steps.filter(({ rows }) => rows.length > 0)
    await this.#writer.commit(needed, erased.length > 0)
  }

  async entries(from: number, to: number): Promise<string[]> {
    return entriesBetween(this.#queries.entries.values({ from, to }) as Stored[], from, to)
  }

  async entriesAt(indexes: number[]): Promise<Map<number, string>> {
    return entriesAmong(this.#queries.entriesAt.values(list(indexes)) as Stored[], indexes)
  }

  async annexesAt(indexes: number[]): Promise<Map<number, string>> {
    return new Map(this.#queries.annexesAt.values(list(indexes)) as [number, string][])
  }

  async annexes(from: number, to: number, limit: number): Promise<[number, string][]> {
    return this.#queries.annexes.values({ from, to, limit }) as [number, string][]
  }

  async tile(level: number, index: number): Promise<TileContents | undefined> {
    return this.#queries.tile.get({ level, index })
  }

  async tileRoots(level: number, from: number, to: number): Promise<Uint8Array[]> {
    return this.#queries.tileRoots.all({ level, from, to }).map(({ root }) => root)
  }

  async lookUp(keys: number[]): Promise<Posting[]> {
    return this.#postings.lookUp(keys)
  }

  async scan(term: number, range: Parameters<Store['scan']>[1]): Promise<number[]> {
    return this.#postings.scan(term, range)
  }

  async scanKeys(from: number, to: number, limit: number): Promise<number[]> {
    return this.#postings.scanKeys(from, to, limit)
  }

  async answers(keys: string[]): Promise<KeptAnswer[]> {
    return this.#queries.answers.all(list(keys))
  }

  /** In the order of their keys. */
  answersAfter(key: string, limit: number): KeptAnswer[] {
    return this.#queries.answersAfter.all({ key, limit })
  }

  async saveSnapshotPart(part: SnapshotPart, data: Uint8Array): Promise<void> {
    await this.#writer.commit([{ query: this.#queries.addSnapshotPart, rows: [{ ...part, data }] }], false)
  }

  async snapshotPart(part: SnapshotPart): Promise<Uint8Array | undefined> {
    return this.#queries.snapshotPart.get({ ...part })?.data
  }

  async saveSnapshot(size: number, version: number, manifest: string): Promise<void> {
    await this.#writer.commit([{ query: this.#queries.addSnapshot, rows: [{ size, version, manifest }] }], false)
  }

  async latestSnapshot(size: number, version: number): Promise<{ size: number; manifest: string } | undefined> {
    return this.#queries.latestSnapshot.get({ size, version })
  }

  async relayRecords(topic: string, key?: string): Promise<RelayRecord[]> {
    return key === undefined ? this.#queries.relayTopic.all({ topic }) : this.#queries.relayRecord.all({ topic, key })
  }

  relayKeys(): Pick<RelayRecord, 'topic' | 'key'>[] {
    return this.#queries.relayKeys.all()
  }

  async saveRelayRecord(record: RelayRecord): Promise<void> {
    await this.#writer.commit([{ query: this.#queries.saveRelayRecord, rows: [{ ...record }] }], false)
  }

  async close(): Promise<void> {
    await this.#writer.close()
  }
}
