// The feed of events on replicas and after an upgrade.
import { expect, test } from 'vitest'
import { FIXTURE_SETTINGS } from '../audit/fixture.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'
import { releasedSqlite } from '../rule1/released.ts'
import { describePostgres, replica } from './support.ts'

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

test('a registry from 0.1.0 announces none of its history', async () => {
  const { admin } = await startRegistry({ ...FIXTURE_SETTINGS, data: releasedSqlite() })
  expect((await admin.listAttestations({ status: 'revoked' })).attestations).not.toEqual([])
  expect((await admin.listEvents({})).events).toEqual([])
})
