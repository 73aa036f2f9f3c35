// The registry on Node: the only place, with the Worker, that wires the parts together.
import { createServer } from 'node:http'
import { signatureCheckWith } from '../../credentials/jws.ts'
import { type AppOptions, createApp } from '../../http/app.ts'
import { drainerOf, listen } from '../../http/listening.ts'
import { describeError } from '../../http/logger.ts'
import { problem } from '../../http/problem.ts'
import { sodiumSigner, startVerifierPool } from '../../platform/sodium.ts'
import { ldpError } from '../../protocol/errors.ts'
import { ROUTES } from '../../protocol/routes/index.ts'
import { Keyring } from '../../registry/access/keyring.ts'
import { openReadOnly, openRegistry } from '../../registry/open.ts'
import { ALIVE } from '../../registry/operations/service/health.ts'
import type { Clock, Store } from '../../registry/ports.ts'
import type { Registry, RegistryOptions } from '../../registry/registry.ts'
import { originOf, readAdminKey, readPublicUrl, secretWarnings } from '../settings.ts'
import { writePrivately } from './files.ts'
import { adminKeyPath } from './home.ts'
import { checkpointFile, loadSecrets, rereadSecrets } from './keys-folder.ts'
import { type KeysLock, keysLock } from './keys-lock.ts'
import { type Fetch, requestListener, sendDirectly } from './listener.ts'
import { describeStore, openStore, type StoreLocation } from './open-store.ts'
import { requireFinished } from './unfinished.ts'

export interface ServerOptions extends StoreLocation, AppOptions {
  host: string
  port: number
  keys: string
  secret?: string
  adminKey?: string
  publicUrl?: string
  clock?: Clock
  snapshotEvery?: number
  /** Wraps the store, as tests of storage faults do. */
  wrapStore?: (store: Store) => Store
  /** How long a request's headers and body may take to arrive. */
  requestTimeoutMs?: number
}

export interface RunningServer {
  url: string
  registry: Registry
  /** Stops listening, finishes the requests in progress, and signs a last checkpoint. */
  close(): Promise<void>
}

const REQUEST_MS = 60_000

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const publicUrl = readPublicUrl(options.publicUrl)
  let answer: Fetch = whileStarting
  const requestTimeout = options.requestTimeoutMs ?? REQUEST_MS
  const server = createServer(
    {
      requestTimeout,
      headersTimeout: requestTimeout / 2,
      connectionsCheckingInterval: requestTimeout / 10,
      // This is longer than load balancers keep an idle connection, so that they never reuse one that is closing.
      keepAliveTimeout: 65_000,
    },
    requestListener((request, bindings) => answer(request, bindings)),
  )
  const drain = drainerOf(server)
  const { url, exposed } = await listen(server, options)
  const onError = (error: unknown): void => {
    options.logger?.log('error', 'background work failed', () => describeError(error))
    options.onError?.(error)
  }
  const verifiers = startVerifierPool()
  let store: Store | undefined
  let lock: KeysLock | undefined
  try {
    const adminKey = readAdminKey(options.adminKey, { exposed, publicUrl })
    store = await openStore(options)
    await requireFinished(store)
    store = options.wrapStore?.(store) ?? store
    const reread = options.secret === undefined ? () => rereadSecrets(options.keys) : undefined
    const keyring = new Keyring(await secretsFor(store, options), { ed25519: sodiumSigner, reread })
    const parts: RegistryOptions = {
      store,
      keyring,
      adminKey,
      record: checkpointFile(options.keys, keyring),
      clock: options.clock ?? Date.now,
      publicUrl: publicUrl ?? url,
      origin: originOf(publicUrl),
      checkSignature: signatureCheckWith(verifiers.check),
      snapshotEvery: options.snapshotEvery,
      onError,
      onUpgrade: (upgrade) => options.logger?.log('warn', 'moved to a new ranking rule', () => ({ ...upgrade })),
    }
    if (!options.readOnly) lock = keysLock(options.keys, keyring, await describeStore(options), store.shared)
    const registry = await (lock ? openLive(parts, options.keys, lock) : openReadOnly(parts))
    for (const warning of secretWarnings(registry)) options.logger?.log('warn', warning)
    answer = createApp(registry, { ...options, send: sendDirectly }).fetch
    const close = async (): Promise<void> => {
      await drain()
      await registry.close().finally(verifiers.close).finally(lock?.release)
    }
    return { url, registry, close }
  } catch (error) {
    await Promise.all([drain(), verifiers.close(), store?.close()]).finally(lock?.release)
    throw error
  }
}

/** Opens a registry that takes writes, and keeps the copy of the admin's key that local commands use up to date. */
async function openLive(parts: RegistryOptions, keys: string, lock: KeysLock): Promise<Registry> {
  let saved: string | undefined
  let saving = Promise.resolve()
  function saveAdminKey({ adminKey }: Registry): Promise<void> {
    if (adminKey === undefined || adminKey === saved) return saving
    saved = adminKey
    const write = (): Promise<void> => writePrivately(adminKeyPath(keys), `${adminKey}\n`)
    // In turn, so that an older key is never the last one written.
    saving = saving.then(write, write).catch((error) => {
      // The next entry will then try again.
      saved = undefined
      throw error
    })
    return saving
  }
  // A rotation changes the admin's key, and adds a secret to lock.
  const keepUp = async (grown: Registry): Promise<unknown> => Promise.all([saveAdminKey(grown), lock.extend()])
  await lock.extend()
  const registry = await openRegistry({ ...parts, onGrowth: (grown) => keepUp(grown).catch(parts.onError) })
  await saveAdminKey(registry)
  return registry
}

/** Loading a long log takes a while, and a supervisor must not take that for a hang. */
function whileStarting({ url }: Request): Response {
  if (new URL(url).pathname === ROUTES.live.path) return Response.json(ALIVE)
  return problem(ldpError('UNAVAILABLE', 'the registry is starting'))
}

/** This runs under the store's write lock, so that replicas that start together on one keys folder make one secret. */
async function secretsFor(store: Store, { keys, secret, readOnly = false }: ServerOptions): Promise<Uint8Array[]> {
  let secrets: Uint8Array[] = []
  await store.append(async ({ size }) => {
    secrets = await loadSecrets(keys, secret, size > 0 || readOnly)
    return undefined
  })
  return secrets
}
