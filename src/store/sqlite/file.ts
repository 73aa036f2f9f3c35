// The SQLite store in a folder, through better-sqlite3.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { drizzle } from 'drizzle-orm/better-sqlite3'
import { migrate } from 'drizzle-orm/better-sqlite3/migrator'
import { fail } from '../../protocol/errors.ts'
import { migrationsFolder } from '../migrations-folder.ts'
import { SqliteStore } from './store.ts'
import { DURABLE, WriterThread } from './writer-thread.ts'

export const databasePath = (folder: string): string => join(folder, 'vouchlog.db')

/** Holds a lock that the system releases however the process ends. A second server would answer from stale memory. */
function lockFolder(folder: string): Sqlite.Database {
  const lock = new Sqlite(join(folder, 'server.lock'), { timeout: 2000 })
  try {
    return lock.exec('BEGIN EXCLUSIVE')
  } catch (error) {
    lock.close()
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error
    return fail(
      'CONFLICT',
      `another vouchlog is using ${folder}: stop it, choose another --data folder, or use PostgreSQL for replicas`,
    )
  }
}

export function openSqliteStore(folder: string): SqliteStore {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const lock = lockFolder(folder)
  try {
    const sqlite = new Sqlite(databasePath(folder))
    for (const pragma of DURABLE) sqlite.pragma(pragma)
    const db = drizzle(sqlite)
    migrate(db, { migrationsFolder: migrationsFolder('sqlite') })
    const writer = new WriterThread(databasePath(folder))
    return new SqliteStore(db, {
      commit: (steps, erases) => writer.commit(steps, erases),
      async close() {
        await writer.close()
        sqlite.close()
        lock.close()
      },
    })
  } catch (error) {
    lock.close()
    throw error
  }
}
