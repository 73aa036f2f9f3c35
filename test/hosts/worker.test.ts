// What is particular to a Durable Object: little memory, frequent sleep, and several addresses.
import { once } from 'node:events'
import { request } from 'node:http'
import { json } from 'node:stream/consumers'
import { decodeJwt } from 'jose'
import { beforeAll, expect, test } from 'vitest'
import { MAX_VALUES } from '../../src/http/json-values.ts'
import { builtWorker } from '../support/built-worker.ts'
import { startCappedWorker } from '../support/capped-workerd.ts'
import { claim, reports, scratchFolder, users } from '../support/registry.ts'
import { adminKey, SETTINGS } from './support.ts'

/** Of an object's 128 MB, the rest is for buffers and for the state of a real pool. */
const HEAP_MEGABYTES = 80

let build: Awaited<ReturnType<typeof builtWorker>>
beforeAll(async () => {
  build = await builtWorker()
})

async function start(secrets = SETTINGS) {
  const options = { data: scratchFolder(), secrets, heapMegabytes: HEAP_MEGABYTES }
  let worker = await startCappedWorker(build, options)
  return {
    ...users(() => worker.url, adminKey),
    url: () => worker.url,
    rowsRead: () => worker.rowsRead(),
    async sleep() {
      await worker.stop()
      worker = await startCappedWorker(build, options)
    },
  }
}

const hop = (n) => ({ delegate_id: `hop-${n}-${'d'.repeat(70)}`, model_version: 'v'.repeat(40), step: 's'.repeat(36) })
const LONG_LINEAGE = { provenance: { lineage: Array.from({ length: 32 }, (_, n) => hop(n)) } }

test('batches of 6.5 MB that come at once are logged or told to wait', async () => {
  const worker = await start()
  await worker.delegate('a')
  const routers = [await worker.enrol('one', 'router'), await worker.enrol('two', 'router')]
  const size = await worker.size()
  const body = JSON.stringify({ observations: reports('a', 1000, 1, LONG_LINEAGE) })
  const send = (n) => worker.raw('POST', '/v1/observations', body, { authorization: `Bearer ${routers[n % 2].apiKey}` })
  const answers = await Promise.all(Array.from({ length: 10 }, (_, n) => send(n)))
  const refused = answers.filter(({ status }) => status !== 200)
  expect(refused.filter(({ headers }) => headers.get('retry-after') !== '1')).toEqual([])
  expect(await worker.size()).toBeGreaterThanOrEqual(size + 1000)

  const { entries, next_cursor } = await worker.admin.delegateHistory({ id: 'a', limit: 1000, proofs: false })
  expect([entries.length < 1000, next_cursor]).toEqual([true, String(entries.at(-1).log_index + 1)])
})

test('bodies that swell when they are parsed or checked are refused', async () => {
  const { raw } = await start()
  const empties = (count) => `{"observations":[${'{},'.repeat(count)}{}]}`
  const faults = { violations: Array(100).fill(0), provenance: { evidence: Array(100).fill({}) } }
  const statuses = []
  for (const body of [
    empties(2_700_000),
    empties(MAX_VALUES / 2 - 9),
    { observations: reports('a', 1000, 1, faults) },
  ]) {
    statuses.push((await raw('POST', '/v1/observations', body)).status)
  }
  expect(statuses).toEqual([413, 400, 400])
})

test("one reporter's long annexes are read back in pages that fit", async () => {
  const worker = await start()
  const { log_index } = await worker.delegate('a')
  // One character outside Latin-1 doubles the memory of each.
  const evidence = Array(100).fill({ source: '模', kind: 'k', summary: 's'.repeat(4000) })
  for (let n = 0; n < 6; n++)
    await worker.admin.observe({ observations: reports('a', 15, 1, { provenance: { evidence } }) })
  const { annexes, to } = await worker.admin.annexes({ from: log_index + 1, to: 1000 })
  expect([annexes.length, to]).toEqual([11, log_index + 12])
  const query = { id: 'a', kind: 'observation', order: 'newest', proofs: false }
  const first = await worker.admin.delegateHistory(query)
  const second = await worker.admin.delegateHistory({ ...query, cursor: first.next_cursor })
  const read = [...first.entries, ...second.entries].map((entry) => [entry.log_index, entry.annex.evidence.length])
  expect(read).toEqual(Array.from({ length: 22 }, (_, n) => [log_index + 90 - n, 100]))
})

test('a router is refused more records than the object has room for', async () => {
  const worker = await start()
  const skills = Array.from({ length: 50 }, (_, n) => `s${n}`)
  const report = async (id) => {
    await worker.admin.enrol({ id, role: 'delegate', skills })
    const records = reports(id, 1000, 1).map((one, n) => ({ ...one, skill: skills[n % 50], model_version: `${n}` }))
    return worker.admin.observe({ observations: records })
  }
  for (let n = 0; n < 20; n++) await report(`d${n}`)
  await expect(report('last')).rejects.toMatchObject({ status: 413, message: expect.stringMatching(/20000 records/) })
  expect((await worker.admin.rank({ skill: 's0' })).total).toBe(21)
})

test('waking reads a short tail of the log, and its first write reads little more', async () => {
  const worker = await start()
  await worker.delegate('a')
  for (let n = 0; n < 7; n++) await worker.admin.observe({ observations: reports('a', 1000, 1) })
  await worker.sleep()
  await worker.admin.health()
  const toWake = await worker.rowsRead()
  await worker.admin.observe({ observations: reports('a', 1, 1) })
  expect(toWake).toBeLessThan(5000)
  expect((await worker.rowsRead()) - toWake).toBeLessThan(20)
})

test('with no public URL, credentials name the first address, whichever wakes the object', async () => {
  const worker = await start({ ...SETTINGS, VOUCHLOG_PUBLIC_URL: '' })
  const wakeAs = async (host) =>
    json((await once(request(`${worker.url()}/healthz`, { headers: { host } }).end(), 'response'))[0])
  await wakeAs('trust.example.com')
  await worker.sleep()
  await wakeAs('other.example.com')
  await worker.delegate('a')
  const { jws } = await (await worker.issuer('lab')).attest(claim('a', 0.8))
  expect(decodeJwt(jws).credentialStatus.statusListCredential).toMatch(/^https:\/\/trust\.example\.com\/v1\//)
})
