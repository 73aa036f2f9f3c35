// Connections that give up in bounded time, and errors that tell nothing of the address or the data.
import { DrizzleQueryError } from 'drizzle-orm'
import pg from 'pg'
import { unavailable } from '../../registry/ledger/unavailable.ts'

const CONNECT_MS = 3000
/** PostgreSQL takes the head lock away from a replica that has been silent for this long. */
export const SILENCE_MS = 10_000

const sessionSettings = (timeoutMs: number): string => `
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') <> 'remote_apply';
  set default_transaction_isolation = 'read committed';
  set statement_timeout = ${timeoutMs};
  set lock_timeout = 0;
  set idle_in_transaction_session_timeout = ${SILENCE_MS};
  -- Every query has an index. A plan cached while a table was tiny must not go on scanning it.
  set enable_seqscan = off;
  set jit = off`

export function openPool(url: string, max: number, timeoutMs: number, more: pg.PoolConfig = {}): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'vouchlog',
    max,
    connectionTimeoutMillis: CONNECT_MS,
    // The server's own timeout cannot be heard through a dead network.
    query_timeout: timeoutMs,
    idleTimeoutMillis: 60_000,
    allowExitOnIdle: true,
    onConnect(client) {
      // A broken connection fails its queries and leaves the pool. Unheard, the event would also end the process.
      client.on('error', () => {})
      return client.query(sessionSettings(timeoutMs))
    },
    ...more,
  })
  return pool.on('error', () => {})
}

/** Drizzle's own error repeats the parameters, which hold users' text. */
export const driverError = (error: unknown): unknown => (error instanceof DrizzleQueryError ? error.cause : error)

/** Whatever goes wrong with the database, the caller may try again: 503. */
export function orUnavailable<T>(query: Promise<T>): Promise<T> {
  return query.catch((error) => {
    throw unavailable(driverError(error))
  })
}
