// Each address is given to psql too, so that libpq itself says what is right.
import { execFile } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { openStore } from '../../src/hosts/node/open-store.ts'
import { authority } from '../support/certificates.ts'
import { PASSWORD, postgresFolder, query, startPostgres } from '../support/postgres.ts'
import { order, scratchFolder } from '../support/registry.ts'
import { clusterForSuite, describeWith, replica } from './support.ts'

// Each database is named for how it may be reached.
const ACCESS = {
  tls: 'hostssl tls all 127.0.0.1/32 scram-sha-256',
  plain: 'hostnossl plain all 127.0.0.1/32 scram-sha-256',
  cert: 'hostssl cert all 127.0.0.1/32 cert',
  cleartext: 'hostssl cleartext all 127.0.0.1/32 password',
  open: 'hostssl open all 127.0.0.1/32 trust',
  postgres: 'host postgres all 127.0.0.1/32 scram-sha-256',
}

describeWith(['postgresql', 'openssl'], 'PostgreSQL over TLS', () => {
  const files = {}
  const addressOf = (rest, port = postgres.port) =>
    `postgres://vouchlog:${PASSWORD}@${rest.replace('/', `:${port}/`).replace(/[A-Z]{3,}/g, (name) => files[name])}`

  const postgres = clusterForSuite(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'vouchlog-test-'))
    const [ours, other] = [authority(folder, 'ours'), authority(folder, 'other')]
    const [server, client] = [ours.issue('localhost'), ours.issue('vouchlog')]
    Object.assign(files, {
      folder,
      OURS: ours.certFile,
      OTHER: other.certFile,
      CERT: client.certFile,
      KEY: client.keyFile,
    })
    const hba = Object.values(ACCESS).join('\n')
    const cluster = await startPostgres(
      { ssl: 'on', ssl_ca_file: 'root.crt' },
      { files: { 'server.crt': server.cert, 'server.key': server.key, 'root.crt': ours.cert, 'pg_hba.conf': hba } },
    )
    for (const name of Object.keys(ACCESS).slice(0, -1)) {
      await query(addressOf('127.0.0.1/postgres', cluster.port), `create database ${name}`)
    }
    return cluster
  })
  afterAll(() => files.folder && rmSync(files.folder, { recursive: true }))
  beforeEach(() => {
    vi.stubEnv('HOME', scratchFolder())
    onTestFinished(vi.unstubAllEnvs)
  })

  /** With no `cause`, both must connect. */
  async function expectLikePsql(rest, cause) {
    const databaseUrl = addressOf(rest)
    const psql = promisify(execFile)(join(postgresFolder, 'psql'), ['-Xw', databaseUrl, '-c', 'select'])
    const ours = openStore({ databaseUrl }).then((store) => store.head().finally(() => store.close()))
    const [theirs, mine] = await Promise.allSettled([psql, ours])
    expect(theirs.status).toBe(cause ? 'rejected' : 'fulfilled')
    expect(mine.reason?.message).toEqual(cause && expect.stringMatching(cause))
    expect(mine.reason?.message ?? '').not.toContain(PASSWORD)
  }

  test.each([
    ['127.0.0.1/tls'],
    ['127.0.0.1/plain'],
    ['127.0.0.1/tls?sslmode=allow'],
    ['127.0.0.1/tls?sslmode=disable', /no encryption/],
    ['127.0.0.1/tls?sslmode=require'],
    ['127.0.0.1/plain?sslmode=require', /SSL encryption/],
    ['127.0.0.1/plain?ssl=true', /SSL encryption/],
    ['127.0.0.1/tls?sslmode=require&sslrootcert=OURS'],
    ['127.0.0.1/tls?sslmode=require&sslrootcert=OTHER', /certificate/],
    ['127.0.0.1/tls?sslmode=verify-ca', /needs sslrootcert/],
    ['127.0.0.1/tls?sslmode=verify-ca&sslrootcert=OURS'],
    ['127.0.0.1/tls?sslmode=verify-ca&sslrootcert=OURS.gone', /sslrootcert that cannot be read/],
    ['127.0.0.1/tls?sslmode=verify-full&sslrootcert=OURS', /does not match certificate/],
    ['localhost/tls?sslmode=verify-full&sslrootcert=OURS'],
    ['localhost/tls?sslmode=verify-full', /certificate/],
    ['127.0.0.1/cert?sslmode=require', /client certificate/],
    ['127.0.0.1/cert?sslmode=require&sslcert=CERT&sslkey=KEY'],
    ['127.0.0.1/tls?channel_binding=require'],
    ['127.0.0.1/plain?channel_binding=require', /channel_binding/],
    ['127.0.0.1/cleartext?channel_binding=require', /channel_binding/],
    ['127.0.0.1/open?channel_binding=require', /channel_binding/],
    ['127.0.0.1/tls?sslmode=required', /sslmode to be one of/],
    ['127.0.0.1/tls?ssl_mode=require', /parameter "ssl_mode"/],
  ])('%s', (rest, cause) => expectLikePsql(rest, cause))

  test("libpq's variables and its root.crt count", async () => {
    vi.stubEnv('PGSSLMODE', 'require')
    await expectLikePsql('127.0.0.1/plain', /SSL encryption/)
    mkdirSync(join(process.env.HOME, '.postgresql'))
    copyFileSync(files.OTHER, join(process.env.HOME, '.postgresql/root.crt'))
    await expectLikePsql('127.0.0.1/tls', /certificate/)
    vi.stubEnv('PGSSLROOTCERT', files.OURS)
    await expectLikePsql('127.0.0.1/tls')
  })

  test('a registry is served over it, and prefers it', async () => {
    const url = addressOf('127.0.0.1/postgres')
    const registry = await replica(url)
    await registry.delegate('a')
    expect(order(await registry.admin.rank({ skill: 'code' }))).toEqual(['a'])
    const ours =
      "select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid) where application_name = 'vouchlog'"
    expect(await query(url, ours)).toEqual([{ ssl: true }])
  })
})
