import { drizzle } from 'drizzle-orm/node-postgres'
import { migrate } from 'drizzle-orm/node-postgres/migrator'
import { fail, LdpError } from '../../protocol/errors.ts'
import { migrationsFolder } from '../migrations-folder.ts'
import { driverError, openPool } from './connections.ts'
import { SCHEMA } from './schema.ts'
import { PostgresStore } from './store.ts'
import { LOCKS } from './writer.ts'

const MIGRATION_MS = 600_000

/** The address for people to read: no user, password or parameters. */
export function describeDatabase(url: string): string {
  // pg allows `user@/database`, for a Unix socket that a parameter names.
  const readable = url.replace('@/', '@localhost/')
  const parsed = /^postgres(ql)?:\/\//.test(url) && URL.canParse(readable) ? new URL(readable) : undefined
  // An unescaped /, ? or # ends the host early, and the rest of the password would be shown as a path.
  if (!parsed || parsed.hash || parsed.pathname.includes('@') || (!parsed.username && /^[^=]*@/.test(parsed.search))) {
    fail(
      'INVALID_REQUEST',
      'VOUCHLOG_DATABASE_URL must be like postgres://user:password@host:5432/database, with any / ? # or % in the password percent-encoded',
    )
  }
  return `postgres://${parsed.host}${parsed.pathname}`
}

export async function openPostgresStore(url: string): Promise<PostgresStore> {
  const address = describeDatabase(url)
  try {
    await prepareDatabase(url, address)
  } catch (error) {
    if (error instanceof LdpError) throw error
    const { message, code } = driverError(error) as NodeJS.ErrnoException
    fail('UNAVAILABLE', `cannot use PostgreSQL at ${address} (${message || code}): check VOUCHLOG_DATABASE_URL`)
  }
  return new PostgresStore(url)
}

async function prepareDatabase(url: string, address: string): Promise<void> {
  const pool = openPool(url, 1, MIGRATION_MS)
  const client = await pool.connect()
  try {
    const { rows } = await client.query('select current_setting($1) as encoding, pg_is_in_recovery() as standby', [
      'server_encoding',
    ])
    if (rows[0].encoding !== 'UTF8') {
      fail('INVALID_REQUEST', `${address} has the encoding ${rows[0].encoding}: create it with ENCODING 'UTF8'`)
    }
    if (rows[0].standby) fail('INVALID_REQUEST', `${address} is a standby: every replica must use the primary`)
    // Replicas that start together migrate one after another. The lock goes with the connection.
    await client.query(`select pg_advisory_lock(${LOCKS.migration})`)
    await migrate(drizzle(client), { migrationsFolder: migrationsFolder('postgres'), migrationsSchema: SCHEMA })
  } finally {
    client.release(true)
  }
}
