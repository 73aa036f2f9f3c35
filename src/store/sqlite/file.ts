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

/** A read-only database is not migrated, so that a backup stays fit for the release that made it. */
export function openSqliteStore(folder: string, readOnly = false): SqliteStore {
  const path = databasePath(folder)
  if (!readOnly) mkdirSync(folder, { recursive: true, mode: 0o700 })
  else if (!existsSync(path)) fail('NOT_FOUND', `${folder} holds no database: point --data at a backup`)
  // A second server on one folder would answer from stale memory.
  const refusal = `another vouchlog is using ${folder}: stop it, choose another --data folder, or use PostgreSQL for replicas`
  const lock = lockFile(join(folder, 'server.lock'), 2000, refusal)
  let sqlite: Sqlite.Database | undefined
  const close = (): void => {
    sqlite?.close()
    lock.close()
  }
  try {
    sqlite = new Sqlite(path)
    const db = drizzle(sqlite)
    if (readOnly) {
      // Opening the connection itself read-only would leave its -wal and -shm files behind.
      sqlite.pragma('query_only = ON')
      const applied = sqlite.prepare('select count(*) from __drizzle_migrations').pluck().get() as number
      requireAllMigrations('sqlite', applied, folder)
      return new SqliteStore(db, { commit: () => fail('FORBIDDEN', `${folder} is open read-only`), close })
    }
    for (const pragma of DURABLE) sqlite.pragma(pragma)
    migrate(db, { migrationsFolder: migrationsFolder('sqlite') })
    const writer = new WriterThread(path)
    return new SqliteStore(db, { commit: writer.commit.bind(writer), close: () => writer.close().finally(close) })
  } catch (error) {
    close()
    throw error
  }
}
