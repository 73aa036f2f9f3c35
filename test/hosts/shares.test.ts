// What one party's requests can cost the others.
import { once } from 'node:events'
import { request } from 'node:http'
import pg from 'pg'
import { expect, onTestFinished, test, vi } from 'vitest'
import { READS_PER_PARTY } from '../../src/http/admission.ts'
import { createApp } from '../../src/http/app.ts'
import { query } from '../support/postgres.ts'
import { reports, startRegistry } from '../support/registry.ts'
import { describePostgres, replica } from './support.ts'

const MIB = 1024 * 1024
const capacity = { openBytes: 8 * MIB, openBytesPerParty: 4 * MIB }

/** Begins requests whose bodies never end. */
function stall(url, count, headers) {
  const stalled = Array.from({ length: count }, () => request(url, { method: 'POST', headers, agent: false }))
  for (const each of stalled) each.on('error', () => {}).write('{')
  onTestFinished(() => stalled.forEach((each) => void each.destroy()))
  return stalled
}

/** Takes all the room that a caller can get, down to the last small request. */
async function fill(url, headers, lengths = [MIB / 2, 60_000, 2], count = 16) {
  for (const length of lengths) {
    const stalled = stall(url, count, { ...headers, 'content-length': length })
    const [refusal] = await Promise.any(stalled.map((each) => once(each, 'response')))
    expect(refusal.statusCode).toBe(429)
  }
}

const bearer = ({ apiKey }) => ({ authorization: `Bearer ${apiKey}` })

test("parties that take all they can leave room for another's full batch", async () => {
  const registry = await startRegistry({ capacity })
  await registry.delegate('a')
  for (const id of ['one', 'two', 'three']) {
    await fill(`${registry.url()}/v1/observations`, bearer(await registry.enrol(id, 'router')))
  }
  expect(await registry.admin.observe({ observations: reports('a', 1000, 1) })).toMatchObject({ accepted: 1000 })
})

test('visitors that fill their share fail no probe, and hide no checkpoint', async () => {
  const registry = await startRegistry({ capacity, public: true })
  const url = `${registry.url()}/v1/verifications`
  const [refusal] = await once(stall(url, 1, { 'content-length': MIB })[0], 'response')
  expect(refusal.statusCode).toBe(413)
  await fill(url, {}, [40_000, 2], 80)
  const statusOf = async (path) => (await fetch(registry.url() + path)).status
  await expect.poll(() => statusOf('/v1/skills')).toBe(429)
  expect(await Promise.all(['/livez', '/healthz', '/log/checkpoint'].map(statusOf))).toEqual([200, 200, 200])
})

test('a body of undeclared length counts as what has arrived', async () => {
  const registry = await startRegistry({ capacity })
  const stalled = stall(`${registry.url()}/v1/principals`, 20, bearer(registry.admin))
  const [large, ...small] = stalled.map(async (each) => (await once(each, 'response'))[0].statusCode)
  for (const [n, each] of stalled.slice(1).entries()) each.end(`"id": "router-${n}", "role": "router"}`)
  expect(new Set(await Promise.all(small))).toEqual(new Set([201]))
  stalled[0].write(' '.repeat(capacity.openBytesPerParty))
  expect(await large).toBe(503)
})

test("a party's slow readers hold no more than its share, and only its own long replies wait", async () => {
  const registry = await startRegistry({ capacity })
  await registry.delegate('a')
  const evidence = Array(100).fill({ source: 's', kind: 'k', summary: 's'.repeat(4000) })
  await registry.admin.observe({ observations: reports('a', 10, 1, { provenance: { evidence } }) })
  const loud = await registry.enrol('loud', 'auditor')
  // Asked of the app itself, since a loopback connection's buffers would take a whole reply.
  const app = createApp(registry.server().registry, { capacity })
  const ask = (party, path = '/log/annexes?from=0&to=14') => app.request(path, { headers: bearer(party) })
  const unread = await Promise.all(Array.from({ length: 10 }, () => ask(loud)))
  expect(unread.map(({ status }) => status).sort()).toEqual([200, ...Array(9).fill(429)])
  expect((await ask(loud, '/v1/me')).status).toBe(200)
  expect(await (await ask(registry.admin)).json()).toEqual(await registry.admin.annexes({ from: 0, to: 14 }))
  await unread.find(({ ok }) => ok).body.cancel()

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => vi.useRealTimers())
  const stalled = await ask(loud)
  expect([stalled.status, (await ask(loud)).status]).toEqual([200, 429])
  vi.advanceTimersByTime(60_000)
  await expect(stalled.text()).rejects.toThrow(/stalled/)
  expect((await (await ask(loud)).json()).annexes).toHaveLength(11)
})

describePostgres('on PostgreSQL', (postgres) => {
  test("one party's slow reads leave connections for the others' reads and writes", async () => {
    const url = await postgres.createDatabase()
    const registry = await replica(url)
    await registry.delegate('a')
    const [loud, quiet] = [await registry.enrol('loud', 'auditor'), await registry.enrol('quiet', 'router')]
    const blocker = new pg.Client(url)
    await blocker.connect()
    await blocker.query('begin; lock vouchlog.annexes')

    const flood = Array.from({ length: 200 }, () => loud.annexes({ from: 0, to: 10 }))
    const blocked = async () => (await query(url, 'select from pg_locks where not granted')).length
    await expect.poll(blocked, { timeout: 8000 }).toBeGreaterThanOrEqual(READS_PER_PARTY)
    const written = await quiet.observe({ observations: reports('a', 1, 1) })
    expect((await quiet.rank({ skill: 'code' })).log_size).toBe(written.log_index + 1)
    expect(await blocked()).toBe(READS_PER_PARTY)
    await blocker.end()
    expect(await Promise.all(flood)).toHaveLength(200)
  })
})
