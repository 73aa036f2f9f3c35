// Commits run on a thread with a connection of its own, so that requests are read and answered while the disk works.
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { type MessagePort, Worker } from 'node:worker_threads'
import type Sqlite from 'better-sqlite3'
import { fillPlaceholders } from 'drizzle-orm'
import type { Step } from './queries.ts'
import type { Writer } from './store.ts'

// A reopened WAL database comes up with synchronous = NORMAL, which can lose the last commits in a power cut.
export const DURABLE = ['journal_mode = WAL', 'synchronous = FULL']

const PRAGMAS = [
  ...DURABLE,
  'busy_timeout = 100',
  'cache_size = -32768',
  'wal_autocheckpoint = 16384',
  'journal_size_limit = 134217728',
  // So that an erased annex leaves the file, and not only the table.
  'secure_delete = ON',
]

const SCRUB_AGAIN_MS = 2000

interface Job {
  statements: [sql: string, rows: unknown[][]][]
  erases: boolean
}

/** The thread runs this function's source text, so it may use only its arguments, and name no inner function. */
function work(port: MessagePort, database: Sqlite.Database, pragmas: string[]): void {
  for (const pragma of pragmas) database.pragma(pragma)
  const prepared = new Map<string, Sqlite.Statement>()
  const transaction = database.transaction((statements: Job['statements']) => {
    for (const [sql, rows] of statements) {
      const statement = prepared.get(sql) ?? database.prepare(sql)
      prepared.set(sql, statement)
      for (const row of rows) statement.run(row)
    }
  })
  port.on('message', (job: Job | null) => {
    if (!job) {
      database.close()
      return port.close()
    }
    try {
      transaction.immediate(job.statements)
      const blocked = job.erases && database.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) !== 0
      port.postMessage({ blocked })
    } catch (error) {
      port.postMessage({ failure: String(error) })
    }
  })
}

const SOURCE = `
  const { parentPort, workerData: { driver, path, pragmas } } = require('node:worker_threads')
  ;(${work})(parentPort, new (require(driver))(path, { fileMustExist: true }), pragmas)
`

export class WriterThread implements Writer {
  readonly #path: string
  /** The thread answers in order. */
  readonly #waiting: { resolve(): void; reject(error: Error): void }[] = []
  #worker: Worker | undefined

  constructor(path: string) {
    this.#path = path
  }

  commit(steps: Step[], erases: boolean): Promise<void> {
    const statements = steps.map(({ query, rows }): Job['statements'][number] => {
      const { sql, params } = query.getQuery()
      return [sql, rows.map((row) => fillPlaceholders(params, row))]
    })
    return new Promise((resolve, reject) => {
      this.#worker ??= this.#start()
      this.#worker.postMessage({ statements, erases } satisfies Job)
      this.#waiting.push({ resolve, reject })
    })
  }

  async close(): Promise<void> {
    if (!this.#worker) return
    this.#worker.postMessage(null)
    await once(this.#worker, 'exit')
  }

  #start(): Worker {
    const driver = createRequire(import.meta.url).resolve('better-sqlite3')
    const worker = new Worker(SOURCE, {
      eval: true,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 12 },
      workerData: { driver, path: this.#path, pragmas: PRAGMAS },
    })
    let cause: unknown
    worker.on('message', ({ failure, blocked }: { failure?: string; blocked?: boolean }) => {
      const commit = this.#waiting.shift()
      if (failure === undefined) commit?.resolve()
      else commit?.reject(new Error(failure))
      // A backup that is reading keeps erased text in place. Writes must not wait for it, so this is tried again.
      if (blocked) setTimeout(() => this.#worker && this.commit([], true).catch(() => {}), SCRUB_AGAIN_MS).unref()
    })
    worker.on('error', (error) => {
      cause = error
    })
    worker.on('exit', () => {
      this.#worker = undefined
      for (const commit of this.#waiting.splice(0)) commit.reject(new Error("the database's thread stopped", { cause }))
    })
    return worker
  }
}
