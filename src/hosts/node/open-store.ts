import type { Store } from '../../registry/ports.ts'
import { requireNotMoved } from './moved.ts'

export interface StoreLocation {
  /** The folder of the SQLite database, used where there is no `databaseUrl`. */
  data: string
  databaseUrl?: string
}

/** Opens and migrates the database. Only the driver in use is loaded. */
export async function openStore({ data, databaseUrl }: StoreLocation): Promise<Store> {
  if (databaseUrl) return (await import('../../store/postgres/open.ts')).openPostgresStore(databaseUrl)
  await requireNotMoved(data)
  return (await import('../../store/sqlite/file.ts')).openSqliteStore(data)
}

/** Where the data is, with no password in it. */
export async function describeStore({ data, databaseUrl }: StoreLocation): Promise<string> {
  return databaseUrl ? (await import('../../store/postgres/open.ts')).describeDatabase(databaseUrl) : data
}
