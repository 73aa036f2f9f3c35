// Connections to whichever host is the primary. They give up in bounded time, and their errors tell nothing of the data.
import pg from 'pg'
import { unavailable } from '../../registry/ledger/unavailable.ts'
import { type Address, describeHost, type Host, type Parameters } from './address.ts'
import { Session } from './session.ts'
import { attemptsOn, tlsOptions, wantsOtherTransport } from './tls.ts'

const CONNECT_MS = 3000

/** A host, with TLS or without. */
interface Target {
  host: Host
  pool: pg.Pool
  /** The target that must have been turned down before this one is tried. */
  after?: Target
}

function openPool(host: Host, useTls: boolean, parameters: Parameters, max: number, timeoutMs: number): pg.Pool {
  const connectMs = 1000 * Number(parameters.connect_timeout ?? 0) || CONNECT_MS
  const config = {
    ...host,
    database: parameters.dbname,
    user: parameters.user,
    password: parameters.password,
    options: parameters.options,
    application_name: parameters.application_name ?? 'vouchlog',
    sslnegotiation: useTls && parameters.sslnegotiation === 'direct' ? 'direct' : 'postgres',
    enableChannelBinding: useTls && (parameters.channel_binding ?? 'disable') !== 'disable',
  } as const
  let ssl = useTls && tlsOptions(parameters)
  class Client extends Session {
    constructor() {
      try {
        // Certificates are renewed, so each connection reads them again. If that fails, the previous ones are used.
        ssl &&= tlsOptions(parameters)
      } catch {}
      super({ ...config, ssl }, parameters, timeoutMs)
    }
  }
  return new pg.Pool({
    Client,
    max,
    connectionTimeoutMillis: connectMs,
    idleTimeoutMillis: 60_000,
    allowExitOnIdle: true,
    onConnect: (client) => (client as Session).setUp(connectMs),
  }).on('error', () => {})
}

export class Connections {
  readonly #targets: Target[] = []
  #current: Target

  constructor({ hosts, parameters }: Address, max: number, timeoutMs: number) {
    for (const host of hosts) {
      let after: Target | undefined
      for (const useTls of attemptsOn(host, parameters)) {
        after = { host, pool: openPool(host, useTls, parameters, max, timeoutMs), after }
        this.#targets.push(after)
      }
    }
    this.#current = this.#targets[0] as Target
  }

  /** The target that last answered has failed, so this tries the others in order. */
  async #failOver(failed: Target, cause: Error): Promise<pg.PoolClient> {
    const failures = new Map<Target, NodeJS.ErrnoException>([[failed, cause]])
    for (const target of this.#targets) {
      if (failures.has(target)) continue
      if (target.after && !wantsOtherTransport(failures.get(target.after) as Error)) continue
      try {
        const session = await target.pool.connect()
        this.#current = target
        return session
      } catch (error) {
        failures.set(target, error as Error)
      }
    }
    const causes = [...failures].map(([{ host }, { message, code }]) => `${describeHost(host)}: ${message || code}`)
    throw unavailable(new Error([...new Set(causes)].join('; ')))
  }

  /** Lends `work` a session. Only the failure to get one is turned into a 503. */
  async lend<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const target = this.#current
    const session = await target.pool.connect().catch((error) => this.#failOver(target, error))
    try {
      const result = await work(session as Session & pg.PoolClient)
      session.release()
      return result
    } catch (error) {
      // Closing the connection rolls back, and needs no answer from a server that may be gone.
      session.release(true)
      throw error
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#targets.map(({ pool }) => pool.end()))
  }
}

/** Whatever goes wrong with the database, the caller may try again: 503. */
export function orUnavailable<T>(query: Promise<T>): Promise<T> {
  return query.catch((error) => {
    throw unavailable(error)
  })
}
