// The loop while the registry is down or silent, and while the caller's own code hangs.
import { describe, expect, test } from 'vitest'
import { usd } from '../contracts/documents.ts'
import { audit, never, refusal, routed, who } from './support.ts'

const call = () => ({ output: 'done' })
const down = () => Promise.reject(new TypeError('fetch failed'))
const silent = (_, { signal }) =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))

describe('while the registry is down', () => {
  test('tasks go by the last known order with no receipt, and are reported later', async () => {
    const w = await routed({ call, score: (output) => output === 'done' })
    await w.registry.delegate('b', { endpoint: 'https://b.example' })
    const contract = { objective: 'x' }
    expect((await w.route({ contract })).attempts[0].receipt).toEqual(expect.any(String))
    await w.logged()
    await w.registry.stop()

    const failAtA = ({ endpoint }) => (endpoint ? { output: 'done' } : Promise.reject({ status: 404 }))
    const results = [await w.route({ contract }), ...(await w.routeMany(2, { contract, call: failAtA }))]
    expect(results.map(who)).toEqual([['a'], ['a', 'b'], ['b']])
    expect(results.flatMap(({ attempts }) => attempts.map(({ receipt }) => receipt))).toEqual(Array(4).fill(null))

    w.skip(301_000)
    expect(await w.route({ contract })).toMatchObject(refusal('UNREACHABLE'))
    await w.registry.restart()
    expect(await w.logged()).toEqual(['a 1', 'a 1', 'a unavailable', 'b 1', 'b 1'])
    expect((await w.hop(results[0].task_id)).contract_id).toBe(results[0].contract_id)
    expect((await w.route({ contract })).attempts[0].receipt).toEqual(expect.any(String))
    expect((await audit(w.registry)).entries.decision).toBe(2)
  })

  const bounded = { contract: { objective: 'x', trust_bounds: { max_ete: usd(500) } }, damage: 1 }
  test.each([
    ['under an exposure bound', bounded, bounded],
    ['that requires a receipt', {}, { requireReceipt: true }],
    ['with other filters', {}, { min_trust: 0.8 }],
    ['that excludes all who are known', {}, { exclude: ['a', 'b'] }],
  ])('a task %s fails', async (_, before, during) => {
    const w = await routed({ call })
    expect((await w.route(before)).output).toBe('done')
    w.line.fetch = down
    expect(await w.route(during)).toMatchObject(refusal('UNREACHABLE'))
  })

  test('an order that the registry has since overruled is not used', async () => {
    const w = await routed({ call })
    await w.route({ delegates: ['a'] })
    await w.registry.delegate('a', { skill: 'other' })
    expect(await w.route({ delegates: ['a'] })).toMatchObject(refusal('EMPTY_POOL'))
    w.line.fetch = down
    expect(await w.route({ delegates: ['a'] })).toMatchObject(refusal('UNREACHABLE'))
  })

  test("a proxy's 404 in its place loses no task and no report", async () => {
    const w = await routed({ call, score: () => 1 })
    await w.route()
    w.line.fetch = async () => new Response('no such service', { status: 404 })
    expect((await w.route()).output).toBe('done')
    w.line.fetch = fetch
    expect(await w.logged()).toEqual(['a 1', 'a 1'])
  })

  test('a silent one holds up one task, and not the next', async () => {
    const w = await routed({ call, timeoutMs: 50, outbox: { onLost() {} } })
    await w.route()
    let asked = 0
    w.line.fetch = (url, init) => {
      if (url.endsWith('/decisions')) asked++
      return silent(url, init)
    }
    expect([(await w.routeMany(3)).flatMap(who), asked]).toEqual([['a', 'a', 'a'], 1])
  })

  test('a report whose answer was lost is sent again under the same key', async () => {
    const w = await routed({ call, score: () => 1 })
    const keys = []
    w.line.fetch = async (url, init) => {
      const response = await fetch(url, init)
      if (!url.endsWith('/observations') || keys.push(init.headers['idempotency-key']) > 1) return response
      await w.report({ score: 0 })
      return down()
    }
    await w.route({ task_id: 't' })
    expect([await w.logged(), keys]).toEqual([['a 1', 'a 0'], Array(2).fill(keys[0])])
  })
})

describe('every wait ends', () => {
  const before = { objective: 'x', verification: { pre_conditions: ['it is fair'] } }
  const after = { objective: 'x', success_criteria: ['it is polite'] }
  const waits = [
    ['score', (hang) => ({ call, score: hang })],
    ['a hook before the call', (hang) => ({ call, contract: before, hooks: { condition: hang } })],
    ['a hook after it', (hang) => ({ call, contract: after, hooks: { condition: hang } })],
    ['registering a contract', () => ({ call, contract: after }), '/contracts'],
    ['fetching one', () => ({ call, contract_id: 'c' }), '/contracts/c'],
    ['whoami', () => ({}), ''],
    ['a decision', () => ({ call }), '/decisions'],
  ]
  test.each(waits)('for %s', async (_, taskWith, path?) => {
    const w = await routed()
    let onWait = () => {}
    const hang = () => never(onWait())
    w.line.fetch = (url, init) => (path !== undefined && url.endsWith(path) ? hang() : fetch(url, init))
    expect(await w.route({ ...taskWith(hang), timeoutMs: 20 })).toMatchObject(refusal('TIMEOUT'))
    const controller = new AbortController()
    onWait = () => controller.abort()
    expect(await w.route({ ...taskWith(hang), signal: controller.signal })).toMatchObject(refusal('ABORTED'))
    expect(await w.logged()).toEqual([])
  })

  test('for an alert, and the task keeps its result', async () => {
    const contract = {
      objective: 'x',
      policy: { failure_policy: 'fail_open', budget: { max_tokens: 1 } },
      failure_handling: { on_resource_exceeded: { type: 'alert' } },
    }
    const w = await routed({ call, hooks: { alert: never }, timeoutMs: 20 })
    expect((await w.route({ contract })).attempts[0].notices).toMatchObject([
      { status: 'failed', fault: { code: 'TIMEOUT' } },
    ])
  })

  test('for one task, and not for another that shares its request', async () => {
    const w = await routed({ call })
    const controller = new AbortController()
    let registrations = 0
    w.line.fetch = async (url, init) => {
      if (url.endsWith('/contracts')) setTimeout(() => controller.abort(++registrations))
      return fetch(url, init)
    }
    const [first, second] = await Promise.all(
      [controller.signal, undefined].map((signal) => w.route({ contract: after, signal })),
    )
    expect([first.code, second.output, registrations]).toEqual(['ABORTED', 'done', 1])
  })
})
