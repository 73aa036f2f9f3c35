// A rotation on each host: PostgreSQL replicas that restart in turn, a copy from SQLite, and the Worker.

import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { copyToPostgres } from '../../src/hosts/node/copy-to-postgres.ts'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { auditFolder, exported, quietly } from '../audit/support.ts'
import { PLANNED, populate, REFUSED, scene } from '../rotation/support.ts'
import { builtWorker } from '../support/built-worker.ts'
import { commandLine } from '../support/cli.ts'
import { claim, scratchFolder, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { adminKey, describePostgres, replica, SETTINGS, secret, UNAVAILABLE } from './support.ts'

const NEW = '6f'.repeat(32)
const BOTH = `${NEW},${secret}`

describePostgres('on PostgreSQL', (postgres) => {
  test('replicas take the new secret one by one, and one that was missed serves nothing wrong', async () => {
    const url = await postgres.createDatabase()
    const [one, two, missed] = [await replica(url), await replica(url), await replica(url)]
    const { router, lab, oldKey } = await populate(one)
    for (const next of [one, two]) {
      await next.restart({ secret: BOTH })
      for (const each of [one, two, missed]) await each.as(router.apiKey).decide({ skill: 'code' })
    }
    await rotateSecret(one.as(), { terms: PLANNED, keys: '', secret: BOTH })
    await two.as(lab.apiKey).attest(claim('fixer', 0.9))
    const { api_key } = await two.as(router.apiKey).replaceApiKey({ id: 'router' })
    await one.as(api_key).decide({ skill: 'code' })
    for (const ask of ['health', 'whoami', 'checkpoint', 'jwks']) {
      await expect(missed.as(api_key)[ask]()).rejects.toMatchObject(UNAVAILABLE)
    }
    await missed.restart({ secret: BOTH })
    await missed.as(api_key).whoami()
    await auditFolder(await exported(missed), { logKey: oldKey })
  })

  test('replicas that share a keys folder need no restart', async () => {
    const url = await postgres.createDatabase()
    const shared = { secret: undefined, keys: join(scratchFolder(), 'keys') }
    const [one, two] = [await replica(url, shared), await replica(url, shared)]
    const { router, oldKey } = await populate(one)
    const terms = { leaked_since: new Date().toISOString() }
    const { admin_key } = await rotateSecret(one.as(), { terms, keys: shared.keys })
    for (const key of [router.apiKey, adminKey]) await expect(two.as(key).whoami()).rejects.toMatchObject(REFUSED)
    await auditFolder(await exported({ admin: two.as(admin_key) }), { logKey: oldKey })
  })

  test('a copy goes on with the overlap', async () => {
    const [s, databaseUrl] = await Promise.all([scene(), postgres.createDatabase()])
    const { admin } = await s.rotate()
    await s.registry.stop()
    await copyToPostgres(s.registry.settings.data, databaseUrl, quietly)
    await s.registry.restart({ databaseUrl })
    await s.router.decide({ skill: 'code' })
    await auditFolder(await exported({ admin }), { logKey: s.oldKey })
  })
})

test('the Worker recovers from a leak', async () => {
  const [build, data] = [await builtWorker(), scratchFolder()]
  let worker = await startWorker(build, { data, secrets: SETTINGS })
  onTestFinished(() => worker.close())
  async function deploy(VOUCHLOG_SECRET) {
    await worker.close()
    worker = await startWorker(build, { data, secrets: { ...SETTINGS, VOUCHLOG_SECRET } })
  }
  const registry = users(() => worker.url, adminKey)
  const { router, decision, oldKey } = await populate(registry)
  await deploy(BOTH)
  const terms = { leaked_since: new Date().toISOString() }
  const admin = registry.as((await rotateSecret(registry.as(), { terms, keys: '', secret: BOTH })).admin_key)
  await deploy(NEW)
  for (const old of [router, registry.admin]) await expect(old.whoami()).rejects.toMatchObject(REFUSED)
  expect((await admin.verify({ jws: decision.receipt })).valid).toBe(true)
  await auditFolder(await exported({ admin }), { logKey: oldKey })
  await deploy(secret)
  await expect(admin.whoami()).rejects.toThrow('retired')
})

test('a server that is killed during rotations starts again with every key working', async () => {
  const cli = commandLine()
  let server = await cli.serve()
  const { lab, oldKey } = await populate(server)
  for (const delay of [0, 4, 8, 16, 32, 200]) {
    const killing = server
    const killSoon = (url, init) => {
      if (init.method === 'POST') setTimeout(delay).then(() => killing.stop('SIGKILL'))
      return fetch(url, init)
    }
    const client = createClient({ url: server.url, retries: 0, fetch: killSoon })
    const answered = await rotateSecret(client, { terms: PLANNED, keys: join(cli.home, 'keys') }).catch(() => undefined)
    await killing.stop('SIGKILL')
    server = await cli.serve()
    if (answered) expect((await server.admin.logKey()).trim()).toBe(answered.log_key)
    const { jws } = await server.as(lab.apiKey).attest(claim('fixer', 0.5))
    expect((await server.admin.verify({ jws })).valid).toBe(true)
  }
  await auditFolder(await exported(server), { logKey: oldKey })
})
