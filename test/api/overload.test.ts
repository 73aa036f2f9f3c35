import { once } from 'node:events'
import { request } from 'node:http'
import { expect, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.ts'
import { reports, startRegistry } from '../support/registry.ts'

test('a party that floods is told to wait, and a quiet one goes ahead of its backlog', async () => {
  let open = Promise.resolve()
  const wrapStore = (store) => {
    const append = store.append.bind(store)
    return Object.assign(store, { append: (plan) => open.then(() => append(plan)) })
  }
  const registry = await startRegistry({ wrapStore })
  await registry.delegate('a')
  const [loud, quiet] = [await registry.enrol('loud', 'router'), await registry.enrol('quiet', 'router')]
  const start = await registry.size()

  let release = () => {}
  open = new Promise((resolve) => {
    release = resolve
  })
  const send = () =>
    registry.raw(
      'POST',
      '/v1/observations',
      { observations: reports('a', 1000, 1) },
      { authorization: `Bearer ${loud.apiKey}` },
    )
  const flood = Array.from({ length: LIMITS.waitingItemsPerParty / 1000 + 1 }, send)
  const refused = await Promise.race(flood)
  expect([refused.status, refused.headers.get('retry-after'), refused.body.retryable]).toEqual([429, '1', true])
  const patient = quiet.observe({ observations: reports('a', 1, 1) })
  await expect.poll(() => registry.server().registry.ledger.waiting).toBe(LIMITS.waitingItemsPerParty + 1)
  release()

  expect((await patient).log_index - start).toBeLessThanOrEqual(1000)
  const statuses = (await Promise.all(flood)).map(({ status }) => status)
  expect(statuses.filter((status) => status !== 200)).toEqual([429])
  expect(await registry.size()).toBe(start + LIMITS.waitingItemsPerParty + 1)
})

test('the bodies that one party has in progress are bounded, and others are still served', async () => {
  const registry = await startRegistry()
  const loud = await registry.enrol('loud', 'router')
  const headers = { authorization: `Bearer ${loud.apiKey}`, 'content-length': LIMITS.bodyBytes }
  const stalled = Array.from({ length: LIMITS.openBytesPerParty / LIMITS.bodyBytes }, () =>
    request(`${registry.url()}/v1/observations`, { method: 'POST', headers, agent: false }).on('error', () => {}),
  )
  for (const each of stalled) each.write('{')
  const [refusal] = await Promise.any(stalled.map((each) => once(each, 'response')))
  expect(refusal.statusCode).toBe(429)
  expect((await registry.admin.whoami()).id).toBe('admin')

  for (const each of stalled) each.destroy()
  const big = { observations: [], padding: ' '.repeat(LIMITS.bodyBytes - 100) }
  const status = async () =>
    (await registry.raw('POST', '/v1/observations', big, { authorization: headers.authorization })).status
  await expect.poll(status, { timeout: 20_000 }).toBe(400)
})
