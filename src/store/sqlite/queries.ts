// Prepared statements. Lists go in as one JSON parameter: a Durable Object allows only 100 parameters.
import { and, asc, desc, eq, gte, lt, lte, type Placeholder, type SQL, sql } from 'drizzle-orm'
import type { BaseSQLiteDatabase, SQLiteColumn } from 'drizzle-orm/sqlite-core'
import { annexes, answers, entries, postings, snapshotParts, snapshots, tiles } from './schema.ts'

export type Database = BaseSQLiteDatabase<'sync', unknown>

const p = (name: string): Placeholder => sql.placeholder(name)
const inList = (column: SQLiteColumn): SQL => sql`${column} in (select value from json_each(${p('list')}))`
const inRange = (column: SQLiteColumn): SQL | undefined => and(gte(column, p('from')), lt(column, p('to')))

// The return type is drizzle's own description of each statement, and is left to be inferred.
export function prepareQueries(db: Database) {
  const scan = (order: typeof asc) =>
    db
      .select({ index: postings.index })
      .from(postings)
      .where(and(eq(postings.term, p('term')), inRange(postings.index)))
      .orderBy(order(postings.index))
      .limit(p('limit'))
      .prepare()
  return {
    head: db.select().from(entries).orderBy(desc(entries.index)).limit(1).prepare(),
    entries: db
      .select({ leaf: entries.leaf })
      .from(entries)
      .where(inRange(entries.index))
      .orderBy(entries.index)
      .prepare(),
    entriesAt: db.select().from(entries).where(inList(entries.index)).prepare(),
    addEntry: db
      .insert(entries)
      .values({ index: p('index'), leaf: p('leaf') })
      .prepare(),

    annexes: db.select().from(annexes).where(inRange(annexes.index)).orderBy(annexes.index).limit(p('limit')).prepare(),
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
      .select({ hashes: tiles.hashes })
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
      .values({ level: p('level'), index: p('index'), root: p('root'), hashes: p('hashes') })
      .prepare(),

    lookUp: db.select().from(postings).where(inList(postings.term)).prepare(),
    oldestFirst: scan(asc),
    newestFirst: scan(desc),
    scanTerms: db
      .select({ index: postings.index })
      .from(postings)
      .where(inRange(postings.term))
      .limit(p('limit'))
      .prepare(),
    // Takes an object of log indexes by term. `where true` keeps SQLite from reading `on conflict` as a join's.
    addPostings: db
      .insert(postings)
      .select(sql`select cast(key as integer), value from json_each(${p('postings')}) where true`)
      .onConflictDoNothing()
      .prepare(),

    answers: db.select().from(answers).where(inList(answers.key)).prepare(),
    addAnswer: db
      .insert(answers)
      .values({ key: p('key'), digest: p('digest'), at: p('at'), answer: p('answer') })
      .prepare(),
    forgetAnswers: db
      .delete(answers)
      .where(lt(answers.at, p('before')))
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
  }
}
