// Prepared statements. Lists go in as one JSON parameter: a Durable Object allows only 100 parameters.
import { and, desc, eq, gt, gte, lt, lte, type Placeholder, type SQL, sql } from 'drizzle-orm'
import type {
  BaseSQLiteDatabase,
  PreparedQueryConfig,
  SQLiteColumn,
  SQLitePreparedQuery,
} from 'drizzle-orm/sqlite-core'
import { LIMITS } from '../../protocol/limits.ts'
import { annexes, answers, bundles, entries, relayRecords, snapshotParts, snapshots, tiles } from './schema.ts'

export type Database = BaseSQLiteDatabase<'sync', unknown>

/** One statement, and its parameters for each time that it runs. */
export interface Step {
  query: Pick<SQLitePreparedQuery<PreparedQueryConfig & { type: 'sync' }>, 'run' | 'getQuery'>
  rows: Record<string, unknown>[]
}

export const list = (values: unknown[]): { list: string } => ({ list: JSON.stringify(values) })
export const p = (name: string): Placeholder => sql.placeholder(name)
// SQLite plans a statement afresh on every run if its limit is a bare parameter.
export const LIMIT = sql`${p('limit')} + 0` as unknown as Placeholder
export const inList = (column: SQLiteColumn): SQL => sql`${column} in (select value from json_each(${p('list')}))`
export const inRange = (column: SQLiteColumn): SQL | undefined => and(gte(column, p('from')), lt(column, p('to')))

/** The last index of the bundle that holds an entry, or null if the entry is a row. */
const bundleOf = (index: SQL): SQL => sql`(select min(last_index) from bundles where last_index >= ${index})`

// The return type is drizzle's own description of each statement, and is left to be inferred.
export function prepareQueries(db: Database) {
  const stored = (rows: SQL | undefined, bundled: SQL | undefined) =>
    db
      .select({ last: entries.index, entry: sql`${entries.leaf}`, data: sql`null` })
      .from(entries)
      .where(rows)
      .unionAll(
        db
          .select({ last: bundles.last, entry: sql`null`, data: sql`${bundles.data}` })
          .from(bundles)
          .where(bundled),
      )
      .prepare()
  return {
    // One statement, since starting a read costs more than either half.
    head: db
      .select({ index: entries.index, leaf: entries.leaf, bundled: sql`(select max(${bundles.last}) from ${bundles})` })
      .from(entries)
      .orderBy(desc(entries.index))
      .limit(1)
      .prepare(),
    entries: stored(
      inRange(entries.index),
      and(gte(bundles.last, p('from')), lte(bundles.last, sql`coalesce(${bundleOf(sql`${p('to')} - 1`)}, ${p('to')})`)),
    ),
    entriesAt: stored(
      inList(entries.index),
      sql`${bundles.last} in (select ${bundleOf(sql`value`)} from json_each(${p('list')}))`,
    ),
    // If the head has moved, this repeats its row, and so breaks the primary key.
    requireHead: db
      .insert(entries)
      .select(sql`select log_index, entry from entries where log_index >= ${p('from')}`)
      .prepare(),
    addBundle: db
      .insert(bundles)
      .values({ last: p('last'), data: p('data') })
      .prepare(),
    dropBundled: db
      .delete(entries)
      .where(lte(entries.index, p('last')))
      .prepare(),
    addEntry: db
      .insert(entries)
      .values({ index: p('index'), leaf: p('leaf') })
      .prepare(),

    annexes: db.select().from(annexes).where(inRange(annexes.index)).orderBy(annexes.index).limit(LIMIT).prepare(),
    annexesAt: db.select().from(annexes).where(inList(annexes.index)).prepare(),
    addAnnex: db
      .insert(annexes)
      .values({ index: p('index'), annex: p('annex') })
      .prepare(),
    eraseAnnex: db
      .delete(annexes)
      .where(eq(annexes.index, p('index')))
      .prepare(),

    tile: db
      .select({ hashes: tiles.hashes, nodes: tiles.nodes })
      .from(tiles)
      .where(and(eq(tiles.level, p('level')), eq(tiles.index, p('index'))))
      .prepare(),
    tileRoots: db
      .select({ root: tiles.root })
      .from(tiles)
      .where(and(eq(tiles.level, p('level')), inRange(tiles.index)))
      .orderBy(tiles.index)
      .prepare(),
    addTile: db
      .insert(tiles)
      .values({ level: p('level'), index: p('index'), root: p('root'), hashes: p('hashes'), nodes: p('nodes') })
      .prepare(),

    answers: db.select().from(answers).where(inList(answers.key)).prepare(),
    addAnswer: db
      .insert(answers)
      .values({ key: p('key'), digest: p('digest'), at: p('at'), answer: p('answer') })
      .onConflictDoUpdate({
        target: answers.key,
        set: { digest: sql`excluded.digest`, at: sql`excluded.at`, answer: sql`excluded.answer` },
      })
      .prepare(),
    answersAfter: db
      .select()
      .from(answers)
      .where(gt(answers.key, p('key')))
      .orderBy(answers.key)
      .limit(LIMIT)
      .prepare(),
    // This counts back from the newest expired answer, not from now, so a clock that jumps ahead deletes nothing.
    forgetAnswers: db
      .delete(answers)
      .where(sql`at < (select max(at) from answers where at < ${p('before')}) - ${LIMITS.idempotencyMs}`)
      .prepare(),

    snapshotPart: db
      .select({ data: snapshotParts.data })
      .from(snapshotParts)
      .where(
        and(eq(snapshotParts.size, p('size')), eq(snapshotParts.table, p('table')), eq(snapshotParts.part, p('part'))),
      )
      .prepare(),
    addSnapshotPart: db
      .insert(snapshotParts)
      .values({ size: p('size'), table: p('table'), part: p('part'), data: p('data') })
      .onConflictDoNothing()
      .prepare(),
    latestSnapshot: db
      .select()
      .from(snapshots)
      .where(and(eq(snapshots.version, p('version')), lte(snapshots.size, p('size'))))
      .orderBy(desc(snapshots.size))
      .limit(1)
      .prepare(),
    addSnapshot: db
      .insert(snapshots)
      .values({ version: p('version'), size: p('size'), manifest: p('manifest') })
      .onConflictDoNothing()
      .prepare(),

    relayKeys: db.select({ topic: relayRecords.topic, key: relayRecords.key }).from(relayRecords).prepare(),
    relayTopic: db
      .select()
      .from(relayRecords)
      .where(eq(relayRecords.topic, p('topic')))
      .prepare(),
    relayRecord: db
      .select()
      .from(relayRecords)
      .where(and(eq(relayRecords.topic, p('topic')), eq(relayRecords.key, p('key'))))
      .prepare(),
    saveRelayRecord: db
      .insert(relayRecords)
      .values({ topic: p('topic'), key: p('key'), revision: p('revision'), value: p('value') })
      .onConflictDoUpdate({
        target: [relayRecords.topic, relayRecords.key],
        set: { revision: sql`excluded.revision`, value: sql`excluded.value` },
        setWhere: sql`${relayRecords.revision} = excluded.revision - 1`,
      })
      .prepare(),
  }
}
