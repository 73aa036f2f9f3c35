// One synchronous store for better-sqlite3 and for a Durable Object.
import type { Head, KeptAnswer, Plan, Posting, SnapshotPart, Store } from '../../registry/ports.ts'
import { type Database, prepareQueries } from './queries.ts'

/** Keeps one parameter well under a Durable Object's limit of 2 MB. */
const POSTINGS_PER_STATEMENT = 20_000

const list = (values: unknown[]): { list: string } => ({ list: JSON.stringify(values) })

export interface SqliteHooks {
  /** Called after a commit that erased annexes, to clear the copies that the engine keeps. */
  afterErasure?(): void
  close?(): void
}

export class SqliteStore implements Store {
  readonly shared = false
  readonly #db: Database
  readonly #queries: ReturnType<typeof prepareQueries>
  readonly #hooks: SqliteHooks

  constructor(db: Database, hooks: SqliteHooks = {}) {
    this.#db = db
    this.#queries = prepareQueries(db)
    this.#hooks = hooks
  }

  async head(): Promise<Head> {
    const row = this.#queries.head.get()
    return row ? { size: row.index + 1, last: row.leaf } : { size: 0 }
  }

  async append(makePlan: (head: Head) => Promise<Plan | undefined>): Promise<void> {
    const plan = await makePlan(await this.head())
    if (!plan) return
    // Synchronous on purpose: this driver would commit at the first `await`.
    this.#db.transaction(() => this.#apply(plan), { behavior: 'immediate' })
    if (plan.erased.length > 0) this.#hooks.afterErasure?.()
  }

  #apply(plan: Plan): void {
    const queries = this.#queries
    // If the head has moved, the first insert breaks the primary key.
    for (const [place, leaf] of plan.entries.entries()) queries.addEntry.run({ index: plan.from + place, leaf })
    for (const [index, annex] of plan.annexes) queries.addAnnex.run({ index, annex })
    if (plan.erased.length > 0) queries.eraseAnnexes.run(list(plan.erased))
    for (const tile of plan.tiles) queries.addTile.run({ ...tile })
    for (let start = 0; start < plan.postings.length; start += POSTINGS_PER_STATEMENT) {
      // A JSON object may repeat a name, and SQLite walks one several times faster than a list of pairs.
      const members = plan.postings
        .slice(start, start + POSTINGS_PER_STATEMENT)
        .map(([term, index]) => `"${term}":${index}`)
      queries.addPostings.run({ postings: `{${members}}` })
    }
    if (plan.answers.length > 0) queries.forgetAnswers.run({ before: plan.forgetAnswersBefore })
    for (const answer of plan.answers) queries.addAnswer.run({ ...answer })
  }

  async entries(from: number, to: number): Promise<string[]> {
    return this.#queries.entries.values({ from, to }).map(([leaf]) => leaf as string)
  }

  async entriesAt(indexes: number[]): Promise<Map<number, string>> {
    return new Map(this.#queries.entriesAt.values(list(indexes)) as [number, string][])
  }

  async annexesAt(indexes: number[]): Promise<Map<number, string>> {
    return new Map(this.#queries.annexesAt.values(list(indexes)) as [number, string][])
  }

  async annexes(from: number, to: number, limit: number): Promise<[number, string][]> {
    return this.#queries.annexes.values({ from, to, limit }) as [number, string][]
  }

  async tile(level: number, index: number): Promise<Uint8Array | undefined> {
    return this.#queries.tile.get({ level, index })?.hashes
  }

  async tileRoots(level: number, from: number, to: number): Promise<Uint8Array[]> {
    return this.#queries.tileRoots.all({ level, from, to }).map(({ root }) => root)
  }

  async lookUp(terms: number[]): Promise<Posting[]> {
    return this.#queries.lookUp.values(list(terms)) as Posting[]
  }

  async scan(term: number, { newestFirst, ...range }: Parameters<Store['scan']>[1]): Promise<number[]> {
    const query = newestFirst ? this.#queries.newestFirst : this.#queries.oldestFirst
    return query.values({ term, ...range }).flat() as number[]
  }

  async scanTerms(from: number, to: number, limit: number): Promise<number[]> {
    return this.#queries.scanTerms.values({ from, to, limit }).flat() as number[]
  }

  async answers(keys: string[]): Promise<KeptAnswer[]> {
    return this.#queries.answers.all(list(keys))
  }

  async saveSnapshotPart(part: SnapshotPart, data: Uint8Array): Promise<void> {
    this.#queries.addSnapshotPart.run({ ...part, data })
  }

  async snapshotPart(part: SnapshotPart): Promise<Uint8Array | undefined> {
    return this.#queries.snapshotPart.get({ ...part })?.data
  }

  async saveSnapshot(size: number, version: number, manifest: string): Promise<void> {
    this.#queries.addSnapshot.run({ size, version, manifest })
  }

  async latestSnapshot(size: number, version: number): Promise<{ size: number; manifest: string } | undefined> {
    return this.#queries.latestSnapshot.get({ size, version })
  }

  async close(): Promise<void> {
    this.#hooks.close?.()
  }
}
