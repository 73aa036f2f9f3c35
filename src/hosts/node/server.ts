// The registry on Node: the only place, with the Worker, that wires the parts together.
import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { signatureCheckWith } from '../../credentials/jws.ts'
import { createApp } from '../../http/app.ts'
import { problem } from '../../http/problem.ts'
import { sodiumSigner, startVerifierPool } from '../../platform/sodium.ts'
import { fail, ldpError } from '../../protocol/errors.ts'
import { Keyring } from '../../registry/keyring.ts'
import type { Clock, Store } from '../../registry/ports.ts'
import { Registry } from '../../registry/registry.ts'
import { openSqliteStore } from '../../store/sqlite/file.ts'
import { writePrivately } from './files.ts'
import { adminKeyPath } from './home.ts'
import { checkpointFile, loadSecret } from './keys-folder.ts'

export interface ServerOptions {
  host: string
  port: number
  data: string
  keys: string
  secret?: string
  adminKey?: string
  publicUrl?: string
  public?: boolean
  clock?: Clock
  snapshotEvery?: number
  /** Wraps the store, as tests of storage faults do. */
  wrapStore?: (store: Store) => Store
  onError?: (error: unknown) => void
}

export interface RunningServer {
  url: string
  registry: Registry
  /** Stops listening, finishes the requests in progress, and signs a last checkpoint. */
  close(): Promise<void>
}

const DRAIN_MS = 10_000

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  let answer = (_request: Request): Response | Promise<Response> =>
    problem(ldpError('UNAVAILABLE', 'the registry is starting'))
  const server = createServer(getRequestListener((request) => answer(request)))
  // Longer than load balancers keep an idle connection, so that they never reuse one that is closing.
  server.keepAliveTimeout = 65_000
  const url = await listen(server, options)
  const verifiers = startVerifierPool()
  let store: Store | undefined
  try {
    store = openSqliteStore(options.data)
    store = options.wrapStore?.(store) ?? store
    const keyring = new Keyring(
      await loadSecret(options.keys, options.secret, (await store.head()).size > 0),
      sodiumSigner,
    )
    const saveAdminKey = adminKeySaver(options.keys)
    const registry = await Registry.open({
      ...options,
      store,
      keyring,
      record: checkpointFile(options.keys, keyring),
      clock: options.clock ?? Date.now,
      publicUrl: options.publicUrl ?? url,
      origin: options.publicUrl && `${options.publicUrl.replace(/^\w+:\/\/|\/+$/g, '')}/log`,
      checkSignature: signatureCheckWith(verifiers.check),
      onGrowth: (grown) => saveAdminKey(grown).catch(options.onError),
    })
    await saveAdminKey(registry)
    answer = createApp(registry, options).fetch
    const close = async (): Promise<void> => {
      await drain(server)
      await registry.close().finally(verifiers.close)
    }
    return { url, registry, close }
  } catch (error) {
    await Promise.all([drain(server), verifiers.close(), store?.close()])
    throw error
  }
}

async function listen(server: Server, { host, port }: ServerOptions): Promise<string> {
  try {
    await once(server.listen(port, host), 'listening')
  } catch (error) {
    fail(
      'UNAVAILABLE',
      `cannot listen on ${host} port ${port} (${(error as NodeJS.ErrnoException).code}): stop what is using it, or choose another --port`,
    )
  }
  const { address, port: bound } = server.address() as AddressInfo
  const reachable = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${bound}`
}

async function drain(server: Server): Promise<void> {
  // A kept-alive connection only becomes idle once its last answer has gone.
  const sweep = setInterval(() => server.closeIdleConnections(), 20)
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS)
  await new Promise((closed) => server.close(closed))
  clearInterval(sweep)
  clearTimeout(deadline)
}

/** Keeps the copy that local commands use up to date when the admin's key is replaced. */
function adminKeySaver(folder: string): (registry: Registry) => Promise<void> {
  let saved: string | undefined
  let saving = Promise.resolve()
  return ({ adminKey }) => {
    if (adminKey !== undefined && adminKey !== saved) {
      saved = adminKey
      saving = writePrivately(adminKeyPath(folder), `${adminKey}\n`)
    }
    return saving
  }
}
