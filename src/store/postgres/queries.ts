// Prepared statements for everything but a commit.
import { and, asc, desc, eq, gte, lt, lte, type Placeholder, type SQL, sql } from 'drizzle-orm'
import type { NodePgDatabase } from 'drizzle-orm/node-postgres'
import type { PgColumn } from 'drizzle-orm/pg-core'
import { annexes, answers, entries, postings, snapshotParts, snapshots, tiles } from './schema.ts'

const p = (name: string): Placeholder => sql.placeholder(name)
const inList = (column: PgColumn): SQL => sql`${column} = any(${p('list')})`
const inRange = (column: PgColumn): SQL | undefined => and(gte(column, p('from')), lt(column, p('to')))

// The return type is drizzle's own description of each statement, and is left to be inferred.
export function prepareQueries(db: NodePgDatabase, headDb: NodePgDatabase) {
  const indexes = (where: SQL | undefined) =>
    db.select({ index: postings.index }).from(postings).where(where).limit(p('limit'))
  const ofTerm = and(eq(postings.term, p('term')), inRange(postings.index))
  const part = { size: p('size'), table: p('table'), part: p('part') }
  return {
    head: headDb.select().from(entries).orderBy(desc(entries.index)).limit(1).prepare('head'),
    entries: db
      .select({ leaf: entries.leaf })
      .from(entries)
      .where(inRange(entries.index))
      .orderBy(entries.index)
      .prepare('entries'),
    entriesAt: db.select().from(entries).where(inList(entries.index)).prepare('entries at'),

    annexesAt: db.select().from(annexes).where(inList(annexes.index)).prepare('annexes at'),
    annexes: db
      .select()
      .from(annexes)
      .where(inRange(annexes.index))
      .orderBy(annexes.index)
      .limit(p('limit'))
      .prepare('annexes'),

    tile: db
      .select({ hashes: tiles.hashes, nodes: tiles.nodes })
      .from(tiles)
      .where(and(eq(tiles.level, p('level')), eq(tiles.index, p('index'))))
      .prepare('tile'),
    tileRoots: db
      .select({ root: tiles.root })
      .from(tiles)
      .where(and(eq(tiles.level, p('level')), inRange(tiles.index)))
      .orderBy(tiles.index)
      .prepare('tile roots'),

    lookUp: db.select().from(postings).where(inList(postings.term)).prepare('look up'),
    oldestFirst: indexes(ofTerm).orderBy(asc(postings.index)).prepare('oldest first'),
    newestFirst: indexes(ofTerm).orderBy(desc(postings.index)).prepare('newest first'),
    scanTerms: indexes(inRange(postings.term)).prepare('scan terms'),

    answers: db.select().from(answers).where(inList(answers.key)).prepare('answers'),

    snapshotPart: db
      .select({ data: snapshotParts.data })
      .from(snapshotParts)
      .where(
        and(eq(snapshotParts.size, part.size), eq(snapshotParts.table, part.table), eq(snapshotParts.part, part.part)),
      )
      .prepare('snapshot part'),
    addSnapshotPart: db
      .insert(snapshotParts)
      .values({ ...part, data: p('data') })
      .onConflictDoNothing()
      .prepare('add snapshot part'),
    latestSnapshot: db
      .select()
      .from(snapshots)
      .where(and(eq(snapshots.version, p('version')), lte(snapshots.size, p('size'))))
      .orderBy(desc(snapshots.size))
      .limit(1)
      .prepare('latest snapshot'),
    addSnapshot: db
      .insert(snapshots)
      .values({ version: p('version'), size: p('size'), manifest: p('manifest') })
      .onConflictDoNothing()
      .prepare('add snapshot'),
  }
}
