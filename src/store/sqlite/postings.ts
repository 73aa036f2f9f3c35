// The search index. Terms are random, so in one large table each new posting would rewrite a page of its own.
// They go to a small table instead, and a sweep moves them on in term order, many to a page.
import { and, asc, count, desc, eq, gt, lte, max, type SQL, sql } from 'drizzle-orm'
import { unionAll } from 'drizzle-orm/sqlite-core'
import type { Plan, Posting, Store } from '../../registry/ports.ts'
import { type Database, inList, inRange, LIMIT, list, p, type Step } from './queries.ts'
import { postings, recentPostings as recent } from './schema.ts'

/** With more recent rows each commit writes more pages, and with fewer the sweep does. */
const RECENT_ROWS = 300_000
const LEAST_MOVED = 4096
/** Keeps one parameter well under a Durable Object's limit of 2 MB. */
const POSTINGS_PER_STATEMENT = 20_000
const BEFORE_EVERY_TERM = Number.MIN_SAFE_INTEGER

/** Where the sweep has got to, and about how many rows are recent. If this is lost, the rows are just counted again. */
export interface Sweep {
  after: number
  held?: number
}

/** Keeps the sweep's position for a host that starts too often to count the rows each time. */
export interface SweepRecord {
  read(): Sweep | undefined
  write(sweep: Sweep): void
}

// The return type is drizzle's own description of each statement, and is left to be inferred.
function prepare(db: Database) {
  const inBoth = (where: (table: typeof postings) => SQL | undefined) =>
    unionAll(db.select().from(postings).where(where(postings)), db.select().from(recent).where(where(recent)))
  const scan = (order: typeof asc) =>
    inBoth(({ term, index }) => and(eq(term, p('term')), inRange(index)))
      .orderBy(order(sql`log_index`))
      .limit(LIMIT)
      .prepare()
  const ahead = db
    .select({ term: recent.term })
    .from(recent)
    .where(gt(recent.term, p('after')))
    .orderBy(recent.term)
    .limit(LIMIT)
    .as('ahead')
  const swept = and(gt(recent.term, p('after')), lte(recent.term, p('through')))
  return {
    lookUp: inBoth(({ term }) => inList(term)).prepare(),
    oldestFirst: scan(asc),
    newestFirst: scan(desc),
    scanKeys: inBoth(({ term }) => inRange(term))
      .limit(LIMIT)
      .prepare(),
    // Takes an object of log indexes by term. `where true` keeps SQLite from reading `on conflict` as a join's.
    add: db
      .insert(recent)
      .select(sql`select cast(key as integer), value from json_each(${p('postings')}) where true`)
      .onConflictDoNothing()
      .prepare(),
    countRecent: db.select({ rows: count() }).from(recent).prepare(),
    nextBatch: db
      .select({ through: max(ahead.term), rows: count() })
      .from(ahead)
      .prepare(),
    copy: db.insert(postings).select(db.select().from(recent).where(swept)).onConflictDoNothing().prepare(),
    clear: db.delete(recent).where(swept).prepare(),
  }
}

const indexOf = (posting: unknown[]): number => posting[1] as number

export class Postings {
  readonly #queries: ReturnType<typeof prepare>
  readonly #recentRows: number
  readonly #record: SweepRecord | undefined
  #sweep: Sweep

  constructor(db: Database, record?: SweepRecord, recentRows = RECENT_ROWS) {
    this.#queries = prepare(db)
    this.#recentRows = recentRows
    this.#record = record
    this.#sweep = record?.read() ?? { after: BEFORE_EVERY_TERM }
  }

  lookUp(keys: number[]): Posting[] {
    return this.#queries.lookUp.values(list(keys)) as Posting[]
  }

  scan(term: number, { from, to, limit, newestFirst }: Parameters<Store['scan']>[1]): number[] {
    const query = newestFirst ? this.#queries.newestFirst : this.#queries.oldestFirst
    return query.values({ term, from, to, limit }).map(indexOf)
  }

  scanKeys(from: number, to: number, limit: number): number[] {
    return this.#queries.scanKeys.values({ from, to, limit }).map(indexOf)
  }

  stepsToAdd({ keys, indexes }: Plan['postings']): Step[] {
    const rows = Array.from({ length: Math.ceil(keys.length / POSTINGS_PER_STATEMENT) }, (_, n) => {
      const first = n * POSTINGS_PER_STATEMENT
      const some = keys.slice(first, first + POSTINGS_PER_STATEMENT)
      // A JSON object may repeat a name, and SQLite walks one several times faster than a list of pairs.
      return { postings: `{${some.map((term, position) => `"${term}":${indexes[first + position]}`)}}` }
    })
    const sweeping = this.#stepsToSweep(keys.length)
    this.#record?.write(this.#sweep)
    return [...sweeping, { query: this.#queries.add, rows }]
  }

  /** Moves about as many as are being added, once the small table is full. */
  #stepsToSweep(adding: number): Step[] {
    const { countRecent, nextBatch, copy, clear } = this.#queries
    const { after } = this.#sweep
    const held = (this.#sweep.held ?? countRecent.get()?.rows ?? 0) + adding
    this.#sweep = { after, held }
    if (held <= this.#recentRows) return []
    const limit = Math.max(Math.ceil(1.25 * adding), Math.min(LEAST_MOVED, this.#recentRows))
    const { through, rows: moved } = nextBatch.get({ after, limit }) as { through: number | null; rows: number }
    // Failed commits make the estimate drift, so each round of the sweep begins with a count.
    this.#sweep = moved < limit ? { after: BEFORE_EVERY_TERM } : { after: through as number, held: held - moved }
    return moved > 0 ? [copy, clear].map((query) => ({ query, rows: [{ after, through }] })) : []
  }
}
