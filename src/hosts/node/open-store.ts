import type { Store } from '../../registry/ports.ts'
import { requireNotMoved } from './moved.ts'

export interface StoreLocation {
  /** The folder of the SQLite database, used where there is no `databaseUrl`. */
  data: string
  databaseUrl?: string
  /** For a copy, such as a backup: neither it nor the keys folder is changed. */
  readOnly?: boolean
}

/** Opens the database, and migrates it unless it is read-only. Only the driver in use is loaded. */
export async function openStore({ data, databaseUrl, readOnly }: StoreLocation): Promise<Store> {
  if (databaseUrl) return (await import('../../store/postgres/open.ts')).openPostgresStore(databaseUrl, readOnly)
  if (!readOnly) await requireNotMoved(data)
  return (await import('../../store/sqlite/file.ts')).openSqliteStore(data, readOnly)
}

/** Where the data is, with no password in it. */
export async function describeStore({ data, databaseUrl }: StoreLocation): Promise<string> {
  return databaseUrl ? (await import('../../store/postgres/open.ts')).describeDatabase(databaseUrl) : data
}
