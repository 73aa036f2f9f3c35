// The SQLite store in a folder, through better-sqlite3.
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { drizzle } from 'drizzle-orm/better-sqlite3'
import { migrate } from 'drizzle-orm/better-sqlite3/migrator'
import { fail } from '../../protocol/errors.ts'
import { migrationsFolder, requireAllMigrations } from '../migrations-folder.ts'
import { lockFile } from './lock.ts'
import { SqliteStore } from './store.ts'
import { DURABLE, WriterThread } from './writer-thread.ts'

export const databasePath = (folder: string): string => join(folder, 'vouchlog.db')

/** A second server would answer from stale memory. */
function lockFolder(folder: string): { close(): void } {
  const refusal = `another vouchlog is using ${folder}: stop it, choose another --data folder, or use PostgreSQL for replicas`
  return lockFile(join(folder, 'server.lock'), 2000, refusal)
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

/** Migrates nothing, so that a backup stays fit for the release that made it. */
export function openSqliteReadOnly(folder: string): SqliteStore {
  if (!existsSync(databasePath(folder))) fail('NOT_FOUND', `${folder} holds no database: point --data at a backup`)
  const lock = lockFolder(folder)
  let sqlite: Sqlite.Database | undefined
  const close = (): void => {
    sqlite?.close()
    lock.close()
  }
  try {
    // A connection that is opened read-only would leave its -wal and -shm files behind.
    sqlite = new Sqlite(databasePath(folder))
    sqlite.pragma('query_only = ON')
    const applied = sqlite.prepare('select count(*) from __drizzle_migrations').pluck().get() as number
    requireAllMigrations('sqlite', applied, folder)
    return new SqliteStore(drizzle(sqlite), { commit: () => fail('FORBIDDEN', `${folder} is open read-only`), close })
  } catch (error) {
    close()
    throw error
  }
}
