import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest'
import { commandLine } from '../support/cli.ts'
import { postgresFolder, startPostgres } from '../support/postgres.ts'
import { findProgram } from '../support/programs.ts'
import { startRegistry } from '../support/registry.ts'

export const secret = '5e'.repeat(32)
export const adminKey = 'an-admin-key-that-is-long-enough'
export const publicUrl = 'https://trust.example.com'
export const SETTINGS = { VOUCHLOG_SECRET: secret, VOUCHLOG_ADMIN_KEY: adminKey, VOUCHLOG_PUBLIC_URL: publicUrl }

/** A suite that needs these Debian packages. Without one it says that it is skipped, except in CI, where it fails. */
export function describeWith(packages, name, suite) {
  const missing = packages.filter((each) => !(each === 'postgresql' ? postgresFolder : findProgram(each)))
  describe(name, (it) => {
    if (missing.length === 0 || process.env.CI) suite()
    else it(`needs ${missing.join(', ')}`, ({ skip }) => skip(`not installed: Debian's ${missing.join(', ')}`))
  })
}

/** A cluster for the suite that calls this. */
export function clusterForSuite(start = startPostgres) {
  const postgres = {}
  beforeAll(async () => {
    Object.assign(postgres, await start())
  })
  afterAll(() => postgres.close?.())
  return postgres
}

export function describePostgres(name, suite, settings = {}) {
  describeWith(['postgresql'], name, () => suite(clusterForSuite(() => startPostgres(settings))))
}

/** A replica in this process, with a keys folder of its own. */
export const replica = (databaseUrl, options = {}) =>
  startRegistry({ databaseUrl, secret, adminKey, publicUrl, ...options })

/** A replica in a process of its own. */
export const replicaProcess = (databaseUrl) =>
  commandLine().serve([], { ...SETTINGS, VOUCHLOG_DATABASE_URL: databaseUrl })

export const UNAVAILABLE = { code: 'UNAVAILABLE', status: 503, retryable: true }

export const outcome = (promise) => promise.catch((error) => error)

/**
 * A loopback proxy before our own cluster. `fault(text)` sees what a client sends, and may answer `drop` (cut the
 * connection instead), `mute` (deliver it, and cut the connection at the reply) or `stall` (deliver nothing more).
 * `moveTo(port)` cuts every connection, and sends later ones there.
 */
export async function faultyLink(databaseUrl) {
  const url = new URL(databaseUrl)
  let { port } = url
  const link = { fault: () => undefined }
  const sockets = new Set()
  const server = createServer((client) => {
    const database = connect(port, '127.0.0.1')
    let mode: string | undefined
    const cut = () => [client.destroy(), database.destroy()]
    for (const socket of [client, database]) sockets.add(socket.setNoDelay().on('error', cut).on('close', cut))
    client.on('data', (chunk) => {
      mode ??= link.fault(chunk.toString('latin1'))
      if (mode === 'drop') cut()
      else if (mode !== 'stall') database.write(chunk)
    })
    database.on('data', (chunk) => {
      if (mode !== 'mute') client.write(chunk)
      else if (chunk.includes('COMMIT')) cut()
    })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  function moveTo(next) {
    port = next
    for (const socket of sockets) socket.destroy()
  }
  onTestFinished(() => {
    server.close()
    moveTo(port)
  })
  url.port = server.address().port
  return Object.assign(link, { url: url.href, moveTo })
}

/** Does `fault` to the first message that holds `text`. */
export function firstTime(text, fault) {
  let done = false
  return (sent) => {
    if (done || !sent.includes(text)) return undefined
    done = true
    return fault
  }
}
