// The store that any number of replicas share.
import type { TileContents } from '../../log/tiles.ts'
import type { Head, KeptAnswer, Plan, Posting, SnapshotPart, Store } from '../../registry/ports.ts'
import type { Address } from './address.ts'
import { Connections, orUnavailable } from './connections.ts'
import { prepareQueries } from './queries.ts'
import { SILENCE_MS } from './session.ts'
import { append, headOf } from './writer.ts'

type Queries = ReturnType<typeof prepareQueries>
type Rows<Name extends keyof Queries> = ReturnType<Queries[Name]['execute']>

export class PostgresStore implements Store {
  readonly shared = true
  /** Apart, so that no crowd of readers delays the head, and the lock's holder never waits for those who want it. */
  readonly #pools: Record<'head' | 'readers' | 'writer', Connections>
  readonly #queries: Queries

  constructor(address: Address) {
    this.#pools = {
      // Every request begins here, so this is how soon a hung database is noticed.
      head: new Connections(address, 1, 3000),
      readers: new Connections(address, 8, 10_000),
      // Long enough to outlast a frozen replica that holds the lock.
      writer: new Connections(address, 1, SILENCE_MS + 5000),
    }
    this.#queries = prepareQueries(this.#pools.readers.db, this.#pools.head.db)
  }

  #run<Name extends keyof Queries>(name: Name, values?: Record<string, unknown>): Rows<Name> {
    return orUnavailable<unknown>(this.#queries[name].execute(values)) as Rows<Name>
  }

  async head(): Promise<Head> {
    return headOf((await this.#run('head'))[0])
  }

  append(makePlan: (head: Head) => Promise<Plan | undefined>): Promise<void> {
    return this.#pools.writer.lend((session) => append(session, makePlan))
  }

  async entries(from: number, to: number): Promise<string[]> {
    return (await this.#run('entries', { from, to })).map(({ leaf }) => leaf)
  }

  async entriesAt(list: number[]): Promise<Map<number, string>> {
    return new Map((await this.#run('entriesAt', { list })).map(({ index, leaf }) => [index, leaf]))
  }

  async annexesAt(list: number[]): Promise<Map<number, string>> {
    return new Map((await this.#run('annexesAt', { list })).map(({ index, annex }) => [index, annex]))
  }

  async annexes(from: number, to: number, limit: number): Promise<[number, string][]> {
    return (await this.#run('annexes', { from, to, limit })).map(({ index, annex }) => [index, annex])
  }

  async tile(level: number, index: number): Promise<TileContents | undefined> {
    return (await this.#run('tile', { level, index }))[0]
  }

  async tileRoots(level: number, from: number, to: number): Promise<Uint8Array[]> {
    return (await this.#run('tileRoots', { level, from, to })).map(({ root }) => root)
  }

  async lookUp(terms: number[]): Promise<Posting[]> {
    return (await this.#run('lookUp', { list: `{${terms}}` })).map(({ term, index }) => [term, index])
  }

  async scan(term: number, { newestFirst, ...range }: Parameters<Store['scan']>[1]): Promise<number[]> {
    return (await this.#run(newestFirst ? 'newestFirst' : 'oldestFirst', { term, ...range })).map(({ index }) => index)
  }

  async scanTerms(from: number, to: number, limit: number): Promise<number[]> {
    return (await this.#run('scanTerms', { from, to, limit })).map(({ index }) => index)
  }

  answers(list: string[]): Promise<KeptAnswer[]> {
    return this.#run('answers', { list })
  }

  async saveSnapshotPart(part: SnapshotPart, data: Uint8Array): Promise<void> {
    await this.#run('addSnapshotPart', { ...part, data })
  }

  async snapshotPart(part: SnapshotPart): Promise<Uint8Array | undefined> {
    return (await this.#run('snapshotPart', { ...part }))[0]?.data
  }

  async saveSnapshot(size: number, version: number, manifest: string): Promise<void> {
    await this.#run('addSnapshot', { size, version, manifest })
  }

  async latestSnapshot(size: number, version: number): Promise<{ size: number; manifest: string } | undefined> {
    return (await this.#run('latestSnapshot', { size, version }))[0]
  }

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#pools).map((pool) => pool.close()))
  }
}
