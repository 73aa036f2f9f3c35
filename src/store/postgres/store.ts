// The store that any number of replicas share. Commits are in writer.ts.
import pg from 'pg'
import type { TileContents } from '../../log/tiles.ts'
import type { Head, KeptAnswer, Plan, Posting, RelayRecord, SnapshotPart, Store } from '../../registry/ports.ts'
import { entriesAmong, entriesBetween, type Stored } from '../bundles.ts'
import type { Address } from './address.ts'
import { Connections, orUnavailable } from './connections.ts'
import { SILENCE_MS } from './session.ts'
import { append, HEAD, headOf } from './writer.ts'

const SCAN = 'select log_index from vouchlog.postings where term = $1 and log_index >= $2 and log_index < $3'
const ROWS = 'select log_index, entry, null::bytea from vouchlog.entries where'
const BUNDLES = 'select last_index, null, data from vouchlog.bundles where'
const bundleOf = (index: string): string =>
  `(select min(last_index) from vouchlog.bundles where last_index >= ${index})`

/** Each is prepared under its name, once for each connection. */
const STATEMENTS = {
  head: HEAD,
  entries: `${ROWS} log_index >= $1 and log_index < $2 union all
    ${BUNDLES} last_index >= $1 and last_index <= coalesce(${bundleOf('$2 - 1')}, $2)`,
  entriesAt: `${ROWS} log_index = any($1) union all
    ${BUNDLES} last_index = any(array(select ${bundleOf('wanted')} from unnest($1::bigint[]) as wanted))`,
  annexesAt: 'select log_index, annex from vouchlog.annexes where log_index = any($1)',
  annexesIn: `select log_index, annex from vouchlog.annexes where log_index >= $1 and log_index < $2
    order by log_index limit $3`,
  tile: 'select hashes, nodes from vouchlog.tiles where level = $1 and tile_index = $2',
  tileRoots: `select root from vouchlog.tiles where level = $1 and tile_index >= $2 and tile_index < $3
    order by tile_index`,
  lookUp: 'select term, log_index from vouchlog.postings where term = any($1)',
  oldestFirst: `${SCAN} order by log_index limit $4`,
  newestFirst: `${SCAN} order by log_index desc limit $4`,
  scanKeys: 'select log_index from vouchlog.postings where term >= $1 and term < $2 limit $3',
  answersTo: 'select key, digest, at, answer from vouchlog.answers where key = any($1)',
  snapshotPart: 'select data from vouchlog.snapshot_parts where log_size = $1 and table_name = $2 and part = $3',
  addSnapshotPart: `insert into vouchlog.snapshot_parts (log_size, table_name, part, data) values ($1, $2, $3, $4)
    on conflict do nothing`,
  latestSnapshot: `select log_size as size, manifest from vouchlog.snapshots where log_size <= $1 and version = $2
    order by log_size desc limit 1`,
  addSnapshot:
    'insert into vouchlog.snapshots (log_size, version, manifest) values ($1, $2, $3) on conflict do nothing',
  relayTopic: 'select topic, key, revision, value from vouchlog.relay_records where topic = $1',
  relayRecord: 'select topic, key, revision, value from vouchlog.relay_records where topic = $1 and key = $2',
  saveRelayRecord: `insert into vouchlog.relay_records as stored (topic, key, revision, value) values ($1, $2, $3, $4)
    on conflict (topic, key) do update set revision = excluded.revision, value = excluded.value
    where stored.revision = excluded.revision - 1`,
}
type Statement = keyof typeof STATEMENTS

// pg reads a bigint as text, in case it is too large for a number. Ours never are.
const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.INT8, Number)

export class PostgresStore implements Store {
  readonly shared = true
  /** With separate pools, no crowd of readers delays the head, and the lock's holder never waits for a connection. */
  readonly #pools: Record<'head' | 'readers' | 'writer', Connections>

  constructor(address: Address) {
    this.#pools = {
      // Every request begins by reading the head, so this timeout is how soon a hung database is noticed.
      head: new Connections(address, 1, 3000),
      readers: new Connections(address, 8, 10_000),
      // This timeout outlasts a frozen replica that holds the lock.
      writer: new Connections(address, 1, SILENCE_MS + 5000),
    }
  }

  async #rows<Row>(name: Statement, values: unknown[], rowMode?: 'array'): Promise<Row[]> {
    const query = { name, text: STATEMENTS[name], values, types, rowMode }
    const pool = name === 'head' ? this.#pools.head : this.#pools.readers
    return (await orUnavailable(pool.lend((session) => session.run(query)))).rows
  }

  async #column<Value>(name: Statement, values: unknown[]): Promise<Value[]> {
    return (await this.#rows<[Value]>(name, values, 'array')).map(([value]) => value)
  }

  async head(): Promise<Head> {
    return headOf(await this.#rows('head', []))
  }

  append(makePlan: (head: Head) => Promise<Plan | undefined>): Promise<void> {
    return this.#pools.writer.lend((session) => append(session, makePlan))
  }

  async entries(from: number, to: number): Promise<string[]> {
    return entriesBetween(await this.#rows<Stored>('entries', [from, to], 'array'), from, to)
  }

  async entriesAt(indexes: number[]): Promise<Map<number, string>> {
    return entriesAmong(await this.#rows<Stored>('entriesAt', [indexes], 'array'), indexes)
  }

  async annexesAt(indexes: number[]): Promise<Map<number, string>> {
    return new Map(await this.#rows<[number, string]>('annexesAt', [indexes], 'array'))
  }

  annexes(from: number, to: number, limit: number): Promise<[number, string][]> {
    return this.#rows('annexesIn', [from, to, limit], 'array')
  }

  async tile(level: number, index: number): Promise<TileContents | undefined> {
    return (await this.#rows<TileContents>('tile', [level, index]))[0]
  }

  tileRoots(level: number, from: number, to: number): Promise<Uint8Array[]> {
    return this.#column('tileRoots', [level, from, to])
  }

  lookUp(keys: number[]): Promise<Posting[]> {
    return this.#rows('lookUp', [`{${keys}}`], 'array')
  }

  scan(term: number, { from, to, limit, newestFirst }: Parameters<Store['scan']>[1]): Promise<number[]> {
    return this.#column(newestFirst ? 'newestFirst' : 'oldestFirst', [term, from, to, limit])
  }

  scanKeys(from: number, to: number, limit: number): Promise<number[]> {
    return this.#column('scanKeys', [from, to, limit])
  }

  answers(keys: string[]): Promise<KeptAnswer[]> {
    return this.#rows('answersTo', [keys])
  }

  async saveSnapshotPart({ size, table, part }: SnapshotPart, data: Uint8Array): Promise<void> {
    await this.#rows('addSnapshotPart', [size, table, part, data])
  }

  async snapshotPart({ size, table, part }: SnapshotPart): Promise<Uint8Array | undefined> {
    return (await this.#column<Uint8Array>('snapshotPart', [size, table, part]))[0]
  }

  async saveSnapshot(size: number, version: number, manifest: string): Promise<void> {
    await this.#rows('addSnapshot', [size, version, manifest])
  }

  async latestSnapshot(size: number, version: number): Promise<{ size: number; manifest: string } | undefined> {
    return (await this.#rows<{ size: number; manifest: string }>('latestSnapshot', [size, version]))[0]
  }

  relayRecords(topic: string, key?: string): Promise<RelayRecord[]> {
    return key === undefined ? this.#rows('relayTopic', [topic]) : this.#rows('relayRecord', [topic, key])
  }

  async saveRelayRecord({ topic, key, revision, value }: RelayRecord): Promise<void> {
    await this.#rows('saveRelayRecord', [topic, key, revision, value])
  }

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#pools).map((pool) => pool.close()))
  }
}
