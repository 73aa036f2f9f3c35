// One connection, to a primary only. Behind a pooler, each transaction may run in another server process or on another
// server, so a pooled session keeps no settings or prepared statements, and checks the server in every transaction.
import pg from 'pg'
import type { Parameters } from './address.ts'

/** PostgreSQL takes the head lock away from a replica that has been silent for this long. */
export const SILENCE_MS = 10_000

const settings = (scope: 'session' | 'local', timeoutMs: number): string => `
  select set_config('synchronous_commit', 'on', ${scope === 'local'})
    where current_setting('synchronous_commit') <> 'remote_apply';
  set ${scope} statement_timeout = ${timeoutMs};
  set ${scope} lock_timeout = 0;
  set ${scope} idle_in_transaction_session_timeout = ${SILENCE_MS};
  -- Every query has an index. A plan cached while a table was tiny must not go on scanning it.
  set ${scope} enable_seqscan = off;
  set ${scope} jit = off`

const BEGIN = 'begin isolation level read committed'
const SERVER = `select pg_backend_pid() as pid, pg_is_in_recovery() as standby,
  current_setting('transaction_read_only') = 'on' as read_only`

export class Session extends pg.Client {
  readonly #timeoutMs: number
  readonly #mustBeWritable: boolean
  #greetingPid: number | undefined
  #isPooled = false

  constructor(config: pg.ClientConfig, parameters: Parameters, timeoutMs: number) {
    // The server's own timeout cannot be heard through a dead network.
    super({ ...config, pipeline: true, query_timeout: timeoutMs })
    this.#timeoutMs = timeoutMs
    this.#mustBeWritable = parameters.target_session_attrs === 'read-write'
    // A broken connection fails its queries and leaves the pool. Without a listener, the event would end the process.
    this.on('error', () => {})
    this.connection.once('backendKeyData', ({ processID }) => {
      this.#greetingPid = processID
    })
    if (parameters.channel_binding === 'require') requireChannelBinding(this.connection, Boolean(config.ssl))
  }

  /** Must be called before any other use. */
  async setUp(withinMs: number): Promise<void> {
    const result = await this.query({ text: SERVER, query_timeout: withinMs } as pg.QueryConfig)
    this.#requirePrimary(result)
    // A pooler greets its client with a process id of its own making.
    this.#isPooled = result.rows[0].pid !== this.#greetingPid
    if (this.#isPooled) return
    await this.query(`set default_transaction_isolation = 'read committed'; ${settings('session', this.#timeoutMs)}`)
  }

  /** Begins a transaction with `statements`, and gives the result of the last. */
  async begin(statements: string): Promise<pg.QueryResult> {
    const start = this.#isPooled ? `${BEGIN}; ${SERVER}; ${settings('local', this.#timeoutMs)}` : BEGIN
    const results = (await this.query(`${start}; ${statements}`)) as unknown as pg.QueryResult[]
    if (this.#isPooled) this.#requirePrimary(results[1] as pg.QueryResult)
    return results.at(-1) as pg.QueryResult
  }

  /** Sends `queries` with the COMMIT behind them, which rolls back if one has failed. */
  async commit(queries: pg.QueryConfig[]): Promise<pg.QueryResult[]> {
    // Corking sends them in one packet, which wakes the server once.
    const { stream } = this.connection
    stream.cork()
    const sent = queries.map((query) => this.query(this.#isPooled ? { ...query, name: undefined } : query))
    sent.push(this.query('commit'))
    stream.uncork()
    const results = await Promise.all(sent)
    if (results.pop()?.command !== 'COMMIT') throw new Error('PostgreSQL rolled the transaction back')
    return results
  }

  /** One statement by itself, in one round trip. */
  async run(query: pg.QueryConfig): Promise<pg.QueryResult> {
    if (!this.#isPooled) return this.query(query)
    const [, [result]] = await Promise.all([this.begin(''), this.commit([query])])
    return result as pg.QueryResult
  }

  /** A standby may lag. Its log would lack acknowledged writes, and look as if it had been rolled back. */
  #requirePrimary({ rows: [server] }: pg.QueryResult): void {
    if (server.standby) throw new Error('it is a standby, and every replica must use the primary')
    if (server.read_only && this.#mustBeWritable) throw new Error('it is read-only')
  }
}

/** pg binds the channel where the server offers to, but does not insist. This hangs up before any password is sent. */
function requireChannelBinding(connection: pg.Connection, isEncrypted: boolean): void {
  let isProved = false
  const hangUp = (): void => {
    connection.emit(
      'error',
      new Error('channel_binding=require needs TLS and SCRAM-SHA-256-PLUS, which it did not offer'),
    )
    connection.stream.destroy()
  }
  connection
    .on('authenticationCleartextPassword', hangUp)
    .on('authenticationMD5Password', hangUp)
    .on(
      'authenticationSASL',
      ({ mechanisms }) => (isEncrypted && mechanisms.includes('SCRAM-SHA-256-PLUS')) || hangUp(),
    )
    .on('authenticationSASLFinal', () => {
      isProved = true
    })
    .once('readyForQuery', () => isProved || hangUp())
}
