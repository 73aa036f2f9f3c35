// The whole registry in one SQLite Durable Object, which is its one sequencer.
import { drizzle } from 'drizzle-orm/durable-sqlite'
import { migrate } from 'drizzle-orm/durable-sqlite/migrator'
import type { Hono } from 'hono'
import migrations from '../../../migrations/sqlite/migrations.js'
import { createApp } from '../../http/app.ts'
import { describeError, Logger, readLevel } from '../../http/logger.ts'
import { problem } from '../../http/problem.ts'
import { fail, LdpError, ldpError } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { Keyring } from '../../registry/access/keyring.ts'
import { readSecrets } from '../../registry/access/secret.ts'
import { openRegistry } from '../../registry/open.ts'
import { SqliteStore } from '../../store/sqlite/store.ts'
import { isLocal, originOf, readAdminKey, readPublicUrl, secretWarnings } from '../settings.ts'
import type { Env, ObjectState } from './bindings.ts'
import { checkpointRecord } from './checkpoint-object.ts'

const MIB = 1024 * 1024

// An object has 128 MB. A body takes about six times its length while it is handled, so these leave room for the state.
const CAPACITY = { openBytes: 10 * MIB, openBytesPerParty: 8.5 * MIB }
const CACHES = { tiles: 256, credentialBytes: 4 * MIB, answerBytes: 2 * MIB }
// One party must not fill the object, which could then not even start for an export.
const QUOTAS = { attestationsPerIssuer: 40_000, recordsPerRouter: 20_000, reservationsPerParty: 2 ** 16 }

function toConsole(line: string): boolean {
  console.log(line)
  return true
}

function secretOf(env: Env, name: 'VOUCHLOG_SECRET' | 'VOUCHLOG_ADMIN_KEY'): string {
  return env[name] || fail('INVALID_KEY', `${name} is not set: openssl rand -hex 32 | npx wrangler secret put ${name}`)
}

/** Credentials must name one address, whichever of the Worker's addresses wakes the object. */
function firstAddress({ kv }: ObjectState['storage'], reachedAt: URL): string {
  if (isLocal(reachedAt.origin)) return reachedAt.origin
  if (!kv.get('address')) kv.put('address', `https://${reachedAt.hostname}`)
  return kv.get('address') as string
}

/** A registry that cannot open is never the caller's fault, so the status is always 500 or more. */
export function cannotServe(thrown: unknown): Response {
  new Logger('error', toConsole).log('error', 'cannot serve', () => describeError(thrown))
  if (thrown instanceof LdpError && thrown.status >= 500) return problem(thrown)
  const cause = thrown instanceof LdpError ? thrown.message : "try again; the Worker's log has the cause"
  return problem(ldpError('UNAVAILABLE', `the registry cannot serve: ${cause}`))
}

export class RegistryObject {
  readonly #state: ObjectState
  readonly #env: Env
  #app: Promise<Hono> | undefined

  constructor(state: ObjectState, env: Env) {
    this.#state = state
    this.#env = env
    Object.assign(LIMITS, QUOTAS)
  }

  async fetch(request: Request): Promise<Response> {
    // Every request waits for the one opening, and a failed one is tried again by the next.
    this.#app ??= this.#open(new URL(request.url))
    const response = await this.#app.then(
      (app) => app.fetch(request),
      (error) => {
        this.#app = undefined
        return cannotServe(error)
      },
    )
    // The runtime drops the connection if a refusal leaves the forwarded body unread.
    if (!request.body?.locked) await request.body?.pipeTo(new WritableStream()).catch(() => {})
    return response
  }

  async #open(reachedAt: URL): Promise<Hono> {
    const env = this.#env
    const keyring = new Keyring(readSecrets(secretOf(env, 'VOUCHLOG_SECRET'), 'VOUCHLOG_SECRET'))
    const adminKey = readAdminKey(secretOf(env, 'VOUCHLOG_ADMIN_KEY'), { exposed: true })
    const publicUrl = readPublicUrl(env.VOUCHLOG_PUBLIC_URL)
    const logger = new Logger(readLevel(env.VOUCHLOG_LOG_LEVEL), toConsole)
    const { storage } = this.#state
    const db = drizzle(storage)
    await migrate(db, migrations)
    const registry = await openRegistry({
      store: new SqliteStore(db, undefined, {
        read: () => storage.kv.get('sweep'),
        write: (sweep) => storage.kv.put('sweep', sweep),
      }),
      keyring,
      adminKey,
      record: checkpointRecord(env.CHECKPOINTS, keyring),
      clock: Date.now,
      publicUrl: publicUrl ?? firstAddress(storage, reachedAt),
      origin: originOf(publicUrl),
      // An object hibernates after ten idle seconds, so it starts often and its tail is kept short.
      snapshotEvery: 5000,
      caches: CACHES,
      onUpgrade: (upgrade) => logger.log('warn', 'moved to a new ranking rule', () => ({ ...upgrade })),
      onError: (error) => logger.log('error', 'background work failed', () => describeError(error)),
    })
    for (const warning of secretWarnings(registry)) logger.log('warn', warning)
    return createApp(registry, { logger, capacity: CAPACITY, public: String(env.VOUCHLOG_PUBLIC) === 'true' })
  }
}
