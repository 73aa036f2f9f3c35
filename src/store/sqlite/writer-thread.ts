// Commits run on a thread with a connection of its own, so that requests are read and answered while the disk works.
import { fillPlaceholders } from 'drizzle-orm'
import type { Piscina } from 'piscina'
import { threadPool } from '../../platform/threads.ts'
import type { Commit } from './commit-thread.js'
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
  // This overwrites an erased annex in the file, where deleting its row would leave the text.
  'secure_delete = ON',
]

const SCRUB_AGAIN_MS = 2000

export class WriterThread implements Writer {
  readonly #thread: Piscina<Commit | 'close', boolean>
  #closed = false

  constructor(path: string) {
    this.#thread = threadPool(new URL('./commit-thread.js', import.meta.url), {
      maxThreads: 1,
      resourceLimits: { maxYoungGenerationSizeMb: 12 },
      workerData: { path, pragmas: PRAGMAS },
    })
  }

  async commit(steps: Step[], erases: boolean): Promise<void> {
    // The pool would start a new thread, which would write after the folder's lock has been released.
    if (this.#closed) throw new Error('the database is closed')
    const statements = steps.map(({ query, rows }): Commit['statements'][number] => {
      const { sql, params } = query.getQuery()
      return [sql, rows.map((row) => fillPlaceholders(params, row))]
    })
    const blocked = await this.#thread.run({ statements, erases })
    // A backup that is reading keeps erased text in place. Writes must not wait for it, so this is tried again.
    if (blocked) setTimeout(() => this.commit([], true).catch(() => {}), SCRUB_AGAIN_MS).unref()
  }

  async close(): Promise<void> {
    this.#closed = true
    if (this.#thread.threads.length > 0) await this.#thread.run('close').finally(() => this.#thread.destroy())
  }
}
