// The feed of events on replicas, on the Worker and after an upgrade.
import { expect, onTestFinished, test } from 'vitest'
import { FIXTURE_SETTINGS } from '../audit/fixture.ts'
import { releasedSqlite } from '../rule1/released.ts'
import { builtWorker } from '../support/built-worker.ts'
import { claim, reports, scratchFolder, startRegistry, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { adminKey, describePostgres, replica, secret } from './support.ts'

describePostgres('on PostgreSQL', (postgres) => {
  test('replicas that are read at once serve one feed', async () => {
    const url = await postgres.createDatabase()
    const replicas = [await replica(url), await replica(url)]
    const lab = await replicas[0].issuer('lab')
    await replicas[0].delegate('fixer')
    const read = () => Promise.all(replicas.map(async ({ admin }) => (await admin.listEvents({ limit: 1000 })).events))
    const valid_until = new Date(Date.now() + 86_400_000).toISOString()
    const claims = Array.from({ length: 220 }, (_, n) => claim('fixer', 0.7, { benchmark: `b${n}`, valid_until }))
    await lab.attestBatch({ claims })
    for (let round = 0; round < 9; round++) {
      const observations = reports('fixer', 100, round % 2 ? 0 : 0.9)
      await Promise.all([read(), replicas[round % 2].admin.observe({ observations }).then(read)])
    }
    const [first, second] = await read()
    expect(second).toEqual(first)
    expect([first.length, new Set(first.map(({ id }) => id)).size]).toEqual([228, 228])
  })
})

test('the Worker keeps a feed too', async () => {
  const secrets = { VOUCHLOG_SECRET: secret, VOUCHLOG_ADMIN_KEY: adminKey }
  const build = await builtWorker()
  const worker = await startWorker(build, { data: scratchFolder(), secrets })
  onTestFinished(worker.close)
  const { admin, delegate } = users(() => worker.url, adminKey)
  await delegate('fixer')
  for (const rate of [0.9, 0, 0.9]) await admin.observe({ observations: reports('fixer', 100, rate) })
  expect((await admin.listEvents({})).events.map(({ type }) => type)).toEqual([
    'delegate.degraded',
    'delegate.recovered',
  ])
  expect(await admin.metrics()).toContain('vouchlog_trust_score{skill="code",delegate="fixer"}')
})

test('a registry from 0.1.0 announces none of its history', async () => {
  const { admin } = await startRegistry({ ...FIXTURE_SETTINGS, data: releasedSqlite() })
  expect((await admin.listAttestations({ status: 'revoked' })).attestations).not.toEqual([])
  expect((await admin.listEvents({})).events).toEqual([])
})
