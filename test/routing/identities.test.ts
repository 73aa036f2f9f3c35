import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { startDelegate } from '../../examples/ldp-delegate.ts'
import { startGateway } from '../../src/cli/commands/contracts/gateway-server.ts'
import { LdpCaller, pages } from '../../src/client/index.ts'
import { cliPath } from '../support/cli.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { commandsFor, scene } from './support.ts'

const qualityOf = (card) => card.capabilities[0].quality

test('a card has attested figures, and a boast is gone', async () => {
  const { registry, router } = await scene()
  const boast = {
    quality_score: 1,
    latency_p50_ms: 1,
    latency_p99_ms: 1,
    cost_per_call_usd: 0,
    claim_type: 'issuer_attested',
  }
  await registry.delegate('new', {
    capabilities: [{ name: 'code', quality: boast }],
    context_window: 'vast',
    metadata: { n: 1 },
  })
  const cards = []
  for await (const page of pages(router.ldpIdentities, { skill: 'code', limit: 2 })) cards.push(...page.cards)
  const [{ trust_score }] = (await router.rank({ skill: 'code' })).delegates
  expect(cards.map(qualityOf)).toMatchObject([
    { quality_score: trust_score, latency_p50_ms: 4001, cost_per_call_usd: 0.5, claim_type: 'externally_benchmarked' },
    { latency_p50_ms: 200 },
    {
      quality_score: null,
      latency_p50_ms: null,
      latency_p99_ms: null,
      cost_per_call_usd: null,
      claim_type: 'self_claimed',
    },
  ])
  expect(cards[2]).toMatchObject({ name: 'new', model_family: 'unspecified', context_window: 0, endpoint: '' })
  expect(await router.ldpIdentity({ id: 'new' })).toEqual(cards[2])
  await registry.admin.setStatus({ id: 'a', status: 'suspended', reason: 'under review' })
  expect((await router.ldpIdentity({ id: 'a' })).capabilities).toEqual([])
})

describeShared("the SDK's cards", () => {
  const shapeOf = (card) => [card, card.trust_domain, card.capabilities[0], qualityOf(card)].map(Object.keys)

  test('ours have exactly their fields', async () => {
    const { registry } = await scene()
    const [stock, hints] = ['identity-card', 'identity-card-hints'].map((name) => sharedJson(`ldp-wire/${name}.json`))
    for (const card of [stock, hints]) await registry.admin.putCard(card)
    for (const id of [stock.delegate_id, hints.delegate_id, 'new']) {
      expect(shapeOf(await registry.admin.ldpIdentity({ id }))).toEqual(shapeOf(stock))
    }
    Object.assign(qualityOf(stock), { quality_score: null, latency_p50_ms: null, cost_per_call_usd: null })
    expect(await registry.admin.ldpIdentity({ id: stock.delegate_id })).toEqual(stock)
  })
})

test('a router that takes the highest quality_score picks well through the gateway', async () => {
  const { registry, router } = await scene()
  for (const [delegate_id, quality_score] of Object.entries({ a: 0.5, 'org/boaster': 1 })) {
    const card = { delegate_id, model_version: 'v1', capabilities: [{ name: 'code', quality: { quality_score } }] }
    const running = await startDelegate({ card, handle: () => ({ output: delegate_id }) })
    onTestFinished(running.close)
    await registry.admin.putCard(running.card)
  }
  const child = spawn(
    process.execPath,
    [cliPath(), 'gateway', 'code', '--port', '0', '--json'],
    commandsFor(registry, router),
  )
  onTestFinished(() => child.kill())
  const { addresses } = JSON.parse((await once(child.stdout, 'data'))[0])
  expect(addresses).toHaveLength(2)

  // What the SDK's router does: a card from each address, a missing score as 0, and the task to that same address.
  const found = []
  for (const url of addresses.reverse()) {
    found.push({ url, score: qualityOf(await (await fetch(`${url}/ldp/identity`)).json()).quality_score ?? 0 })
  }
  const [best] = found.sort((one, other) => other.score - one.score)
  expect((await new LdpCaller().submit(best.url, { skill: 'code', input: {} })).output).toBe('a')
  expect((await fetch(`${best.url}/ldp/identity`, { headers: { origin: 'https://page.example' } })).status).toBe(403)
})

test('the gateway passes on a reply of up to 8 MiB, and gives an error for a larger one', async () => {
  const { registry, router } = await scene()
  // It answers with as many bytes as the message asks for.
  const delegate = createServer(async (request, response) => response.end(Buffer.alloc(await json(request), ' ')))
  await once(delegate.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => delegate.close().closeAllConnections())
  await registry.delegate('wordy', { endpoint: `http://127.0.0.1:${delegate.address().port}` })
  const gateway = await startGateway(router, 0)
  onTestFinished(gateway.close)
  const ask = (bytes) => fetch(`${gateway.addressOf('wordy')}/ldp/messages`, { method: 'POST', body: String(bytes) })

  const limit = 8 * 1024 * 1024
  expect((await (await ask(limit)).arrayBuffer()).byteLength).toBe(limit)
  const refused = await ask(limit + 1)
  expect(refused.status).toBe(500)
  expect(await refused.json()).toMatchObject({
    code: 'INVALID_REPLY',
    message: expect.stringContaining(`${limit} bytes`),
  })
})
