// Only `entries`, `bundles` and `annexes` are the record. Every other table can be rebuilt from them, or done without.
import { blob, index, integer, primaryKey, sqliteTable, text } from 'drizzle-orm/sqlite-core'

export const entries = sqliteTable('entries', {
  index: integer('log_index').primaryKey(),
  /** Release 0.1.0 knows it as `leaf`. It would rank on by rule 1, and under this name can neither read nor write. */
  leaf: text('entry').notNull(),
})

/** See ../bundles.ts. */
export const bundles = sqliteTable('bundles', {
  last: integer('last_index').primaryKey(),
  data: blob('data', { mode: 'buffer' }).notNull(),
})

export const annexes = sqliteTable('annexes', {
  index: integer('log_index').primaryKey(),
  annex: text('annex').notNull(),
})

export const tiles = sqliteTable(
  'tiles',
  {
    level: integer('level').notNull(),
    index: integer('tile_index').notNull(),
    root: blob('root', { mode: 'buffer' }).notNull(),
    hashes: blob('hashes', { mode: 'buffer' }).notNull(),
    nodes: blob('nodes', { mode: 'buffer' }),
  },
  (table) => [primaryKey({ columns: [table.level, table.index] })],
)

/** Their migration adds WITHOUT ROWID, which drizzle-kit cannot express: the key is the whole row. */
const postingsTable = (name: string) =>
  sqliteTable(name, { term: integer('term').notNull(), index: integer('log_index').notNull() }, (table) => [
    primaryKey({ columns: [table.term, table.index] }),
  ])

/** The search index is in two parts: see postings.ts. */
export const postings = postingsTable('postings')
export const recentPostings = postingsTable('recent_postings')

export const answers = sqliteTable(
  'answers',
  {
    key: text('key').primaryKey(),
    digest: text('digest').notNull(),
    at: integer('at').notNull(),
    answer: text('answer').notNull(),
  },
  (table) => [index('answers_at').on(table.at)],
)

export const snapshots = sqliteTable(
  'snapshots',
  { version: integer('version').notNull(), size: integer('log_size').notNull(), manifest: text('manifest').notNull() },
  (table) => [primaryKey({ columns: [table.version, table.size] })],
)

export const snapshotParts = sqliteTable(
  'snapshot_parts',
  {
    size: integer('log_size').notNull(),
    table: text('table_name').notNull(),
    part: integer('part').notNull(),
    data: blob('data', { mode: 'buffer' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.size, table.table, table.part] })],
)

export const relayRecords = sqliteTable(
  'relay_records',
  {
    topic: text('topic').notNull(),
    key: text('key').notNull(),
    revision: integer('revision').notNull(),
    value: text('value').notNull(),
  },
  ({ topic, key }) => [primaryKey({ columns: [topic, key] })],
)
