import { DrizzleQueryError } from 'drizzle-orm'
import { drizzle } from 'drizzle-orm/node-postgres'
import { migrate } from 'drizzle-orm/node-postgres/migrator'
import { fail, LdpError } from '../../protocol/errors.ts'
import { migrationsFolder, requireAllMigrations } from '../migrations-folder.ts'
import { describeAddress, readAddress } from './address.ts'
import { Connections } from './connections.ts'
import { SCHEMA } from './schema.ts'
import type { Session } from './session.ts'
import { PostgresStore } from './store.ts'
import { LOCKS } from './writer.ts'

const MIGRATION_MS = 600_000

// Replicas that start together migrate one after another. Reading a catalogue after the wait drops what this server
// process has cached of it, such as that our schema does not exist.
const LOCK_MIGRATION = `select pg_advisory_xact_lock(${LOCKS.migration});
  select from pg_namespace limit 1;
  select current_setting('server_encoding') as encoding`

export const describeDatabase = (url: string): string => describeAddress(readAddress(url))

/** A read-only database is not migrated, since it may belong to another release. */
export async function openPostgresStore(url: string, readOnly = false): Promise<PostgresStore> {
  const address = readAddress(url)
  const name = describeAddress(address)
  const connections = new Connections(address, 1, MIGRATION_MS)
  try {
    await connections.lend((session) => (readOnly ? requireMigrated : prepareDatabase)(session, name))
  } catch (error) {
    if (error instanceof LdpError && !error.cause) throw error
    const { message } = (error instanceof LdpError || error instanceof DrizzleQueryError ? error.cause : error) as Error
    fail('UNAVAILABLE', `cannot use PostgreSQL at ${name} (${message}): check VOUCHLOG_DATABASE_URL`)
  } finally {
    await connections.close()
  }
  return new PostgresStore(address)
}

async function requireMigrated(session: Session, name: string): Promise<void> {
  const { rowCount } = await session.run({ text: `select from ${SCHEMA}.__drizzle_migrations` })
  requireAllMigrations('postgres', rowCount ?? 0, name)
}

async function prepareDatabase(session: Session, name: string): Promise<void> {
  const [{ encoding }] = (await session.begin(LOCK_MIGRATION)).rows
  if (encoding !== 'UTF8')
    fail('INVALID_REQUEST', `${name} has the encoding ${encoding}: create it with ENCODING 'UTF8'`)
  // The migrator's own transaction merges with this one, so its COMMIT releases the lock.
  await migrate(drizzle(session), { migrationsFolder: migrationsFolder('postgres'), migrationsSchema: SCHEMA })
}
