// The tables of ../sqlite/schema.ts, in a schema of their own so that they can share a database.
import { bigint, customType, index, integer, pgSchema, primaryKey, text } from 'drizzle-orm/pg-core'

export const SCHEMA = 'vouchlog'

// Not exported, so that no migration creates it: the migrator does, for its own journal.
const { table } = pgSchema(SCHEMA)
const bytes = customType<{ data: Uint8Array }>({ dataType: () => 'bytea' })
const NUMBER = { mode: 'number' } as const

export const entries = table('entries', {
  index: bigint('log_index', NUMBER).primaryKey(),
  /** Release 0.1.0 knows it as `leaf`. It would rank on by rule 1, and under this name can neither read nor write. */
  leaf: text('entry').notNull(),
})

export const bundles = table('bundles', {
  last: bigint('last_index', NUMBER).primaryKey(),
  data: bytes('data').notNull(),
})

export const annexes = table('annexes', {
  index: bigint('log_index', NUMBER).primaryKey(),
  annex: text('annex').notNull(),
})

export const tiles = table(
  'tiles',
  {
    level: integer('level').notNull(),
    index: bigint('tile_index', NUMBER).notNull(),
    root: bytes('root').notNull(),
    hashes: bytes('hashes').notNull(),
    nodes: bytes('nodes'),
  },
  ({ level, index }) => [primaryKey({ columns: [level, index] })],
)

export const postings = table(
  'postings',
  { term: bigint('term', NUMBER).notNull(), index: bigint('log_index', NUMBER).notNull() },
  ({ term, index }) => [primaryKey({ columns: [term, index] })],
)

export const answers = table(
  'answers',
  {
    key: text('key').primaryKey(),
    digest: text('digest').notNull(),
    at: bigint('at', NUMBER).notNull(),
    answer: text('answer').notNull(),
  },
  ({ at }) => [index('answers_at').on(at)],
)

export const snapshots = table(
  'snapshots',
  {
    version: integer('version').notNull(),
    size: bigint('log_size', NUMBER).notNull(),
    manifest: text('manifest').notNull(),
  },
  ({ version, size }) => [primaryKey({ columns: [version, size] })],
)

export const snapshotParts = table(
  'snapshot_parts',
  {
    size: bigint('log_size', NUMBER).notNull(),
    table: text('table_name').notNull(),
    part: integer('part').notNull(),
    data: bytes('data').notNull(),
  },
  ({ size, table, part }) => [primaryKey({ columns: [size, table, part] })],
)

export const relayRecords = table(
  'relay_records',
  {
    topic: text('topic').notNull(),
    key: text('key').notNull(),
    revision: bigint('revision', NUMBER).notNull(),
    value: text('value').notNull(),
  },
  ({ topic, key }) => [primaryKey({ columns: [topic, key] })],
)
