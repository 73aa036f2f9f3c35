// Whose fault a failed call is, and what the log then holds.
import { describe, expect, test } from 'vitest'
import { LdpError } from '../../src/client/index.ts'
import { audit, never, refusal, routed, task, who } from './support.ts'

const withStatus = (status, more = {}) => Object.assign(new Error(`HTTP ${status}`), { status, ...more })
const right = () => ({ output: { text: 'right' } })
const score = (output) => output.text === 'right'
/** `a` does as given, and the others answer rightly. */
const whereA = (act) => (assignment) => (assignment.delegate_id === 'a' ? act(assignment) : right())
const throwing = (thrown) => () => Promise.reject(thrown)

test('calls that nothing grades earn a delegate no score', async () => {
  const w = await routed({ call: () => ({ output: { status: { state: 'TASK_STATE_FAILED' } } }) })
  await w.routeMany(5, { delegates: ['new'] })
  expect(await w.logged()).toEqual(Array(5).fill('new ungraded'))
  expect((await w.router.rank({ skill: 'code' })).delegates.at(-1)).toMatchObject({
    delegate_id: 'new',
    trust_score: null,
  })
})

describe('an output that cannot be graded', () => {
  const reviewed = {
    objective: 'x',
    policy: { failure_policy: 'fail_closed' },
    verification: { verification_methods: [{ method: 'human_review', coverage: 1 }] },
  }
  test.each([
    ['makes score throw', { score }],
    ['makes score hang', { score: (output) => (output === null ? never() : 1), timeoutMs: 50 }],
    ['makes call throw a TypeError', { score, call: whereA(() => null.text) }],
    ['makes a hook throw', { contract: reviewed, hooks: { review: (_, { output }) => score(output) } }],
  ])('and %s is a failure if the next can be', async (_, handling) => {
    const w = await routed({ call: whereA(() => ({ output: null })) })
    expect(who(await w.route(handling))).toEqual(['a', 'b'])
    expect(await w.logged()).toEqual(['a failed', 'b* 1'])
  })

  test('counts for nothing if none can be', async () => {
    const w = await routed({ call: () => ({ output: null }), score })
    const error = await w.route()
    expect([error.code, who(error), error.cause.cause]).toEqual(['SCORE_FAILED', ['a', 'b'], expect.any(TypeError)])
    expect(await w.logged()).toEqual([])
  })

  test.each([TypeError, ReferenceError])("is not blamed for a bug in the caller's own call: %o", async (Bug) => {
    const w = await routed({ call: throwing(new Bug()), score })
    const error = await w.route()
    expect([error.code, who(error), await w.logged()]).toEqual(['CALL_FAILED', ['a', 'b'], []])
  })

  test('is kept under a contract that fails open, but earns no pass and loses its turn', async () => {
    const hooks = { review: (_, { output }) => score(output) }
    const w = await routed({ call: whereA(() => ({ output: null })), hooks })
    const contract = { ...reviewed, success_criteria: ['cel: output != 0.0'], policy: { failure_policy: 'fail_open' } }
    await w.routeMany(3, { contract })
    expect(await w.logged()).toEqual(['a ungraded', 'a ungraded', 'b 1'])
  })
})

describe('a report', () => {
  test.each([
    ['version', { model_version: 'v2' }],
    ['fingerprint', { weights_fingerprint: 'other' }],
  ])("counts against the model that was picked, though the card's %s changes meanwhile", async (_, change) => {
    const w = await routed({ score })
    // The second card keeps the fingerprint without naming it.
    for (const weights_fingerprint of ['old', 'first', undefined])
      await w.registry.delegate('a', { weights_fingerprint })
    const call = () => w.registry.delegate('a', change).then(() => ({ output: 'wrong' }))
    await w.route({ call, delegates: ['a'] })
    await w.logged()
    await w.registry.delegate('a', { weights_fingerprint: 'first' })
    expect(await w.observed()).toMatchObject({ count: 1, mean: 0 })
    expect((await audit(w.registry)).entries.observation).toBe(1)
  })

  test("over HTTP does so too, for a decision's fallback, unless it names another version", async () => {
    const w = await routed()
    const { id: decision_id, targets } = await w.router.decide({ skill: 'code', explore: false })
    expect(targets[1]).toEqual({ delegate_id: 'b', endpoint: null, model_version: 'v1' })
    await w.registry.delegate('b', { model_version: 'v2' })
    await w.report({ delegate_id: 'b', decision_id, score: 0 })
    await w.report({ delegate_id: 'b', decision_id, score: 0, task_id: 'u', model_version: 'v2' })
    expect([(await w.hop()).model_version, (await w.hop('u')).model_version]).toEqual(['v1', 'v2'])
  })

  test('is logged whatever the provenance holds, from the loop and over HTTP', async () => {
    const long = (n, length = 256) => String.fromCodePoint(0x1f600 + n).repeat(length)
    const step = long(0, 4096)
    const lineage = Array.from({ length: 32 }, (_, n) => ({ delegate_id: long(n), model_version: long(n), step }))
    const provenance = { lineage, evidence: Array(100).fill({ source: step, kind: step }) }
    const w = await routed({ call: () => ({ output: 'wrong', provenance }), score })
    await w.route({ task_id: long(40) })
    await w.report({ score: 0, provenance })
    expect(await w.logged()).toEqual(['a 0', 'a 0'])
    expect((await w.router.lineage({ id: 't' })).hops).toHaveLength(33)
  })
})

describe('what call throws', () => {
  class APIConnectionError extends Error {}
  const unreadable = new Proxy({}, { get: () => JSON.parse('') })
  const failed = ['CALL_FAILED', 'a failed']
  const down = (code) => [code, 'a unavailable']
  test.each([
    ['an object with no prototype', () => Object.create(null), failed],
    ['an object that cannot be read', () => unreadable, failed],
    ['undefined', () => undefined, failed],
    ['a status', () => withStatus(429), down('HTTP_ERROR')],
    ['a statusCode among the retries', () => ({ lastError: { statusCode: 529 } }), down('HTTP_ERROR')],
    ["a response's status", () => ({ response: { status: 404 } }), down('HTTP_ERROR')],
    ["AWS's metadata", () => ({ $metadata: { httpStatusCode: 403 } }), down('UNAUTHENTICATED')],
    ['a cut connection', () => new TypeError('terminated', { cause: { code: 'UND_ERR_SOCKET' } }), down('UNREACHABLE')],
    ["an SDK's connection error", () => new APIConnectionError(), down('UNREACHABLE')],
    [
      'an LdpError made of junk',
      () => new LdpError({ code: ['NO'], category: 'odd', message: '', severity: 'error', retryable: 0 }),
      [['NO'], 'a failed'],
    ],
  ])('is told by its marks: %s', async (_, make, expected) => {
    const call = whereA(() => {
      throw make()
    })
    const w = await routed({ call })
    const { attempts, delegate_id } = await w.route()
    expect([attempts[0].error.code, (await w.logged())[0], delegate_id]).toEqual([...expected, 'b'])
  })
})

describe('a status of 400', () => {
  test("is the caller's mistake: one call, no mark, and no lasting change of pick", async () => {
    const w = await routed({ call: throwing(withStatus(400)), score })
    const errors = await w.routeMany(6)
    expect(errors.map(({ code, status, attempts }) => [code, status, attempts.length])).toEqual(
      Array(6).fill(['INVALID_REQUEST', 400, 1]),
    )
    expect(await w.logged()).toEqual([])
    expect((await w.routeMany(4, { call: right })).flatMap(who)).toEqual(['a', 'a', 'a', 'a'])
  })

  test('is an outage of a delegate that keeps refusing what another serves', async () => {
    const w = await routed({ call: whereA(throwing(withStatus(400))), score })
    const results = await w.routeMany(12)
    expect(results.slice(0, 4).map(who)).toEqual([['a'], ['a'], ['b'], ['a', 'b']])
    expect(results.filter((result) => result instanceof Error)).toHaveLength(2)
    expect((await w.logged()).slice(0, 3)).toEqual(['b 1', 'a unavailable', 'b 1'])
    expect((await w.router.rank({ skill: 'code', delegates: ['a'] })).delegates[0].flags).toContain('unavailable')
  })

  test('marks nobody when bad tasks come among good ones', async () => {
    const w = await routed({ call: ({ input }) => (input ? right() : Promise.reject(withStatus(422))), score })
    for (let n = 0; n < 12; n++) await w.route({ input: n % 2 })
    expect(await w.logged()).toEqual(Array(6).fill('a 1'))
  })
})

describe('a timeout', () => {
  test('below the usual latency is no outage, and turns only hurried tasks away', async () => {
    const w = await routed({ score })
    const hurried = await w.routeMany(6, { call: whereA(never), timeoutMs: 15 })
    expect(hurried.filter((result) => who(result).includes('a')).length).toBeLessThan(4)
    expect((await w.logged()).filter((line) => line.startsWith('a'))).toEqual([])
    expect((await w.routeMany(5, { call: right })).flatMap(who)).toEqual(Array(5).fill('a'))
  })

  test.each([
    ['well above its usual latency', {}, { timeoutMs: 15 }, 1, ['new unavailable']],
    ["at the router's own limit, with no latency known", { timeoutMs: 15 }, {}, undefined, ['new unavailable']],
    ['at a shorter one, with no latency known', {}, { timeoutMs: 15 }, undefined, []],
  ])('%s', async (_, defaults, limit, latency_ms, expected) => {
    const w = await routed({ call: never, maxAttempts: 1, ...defaults })
    await w.report({ delegate_id: 'new', score: 1, latency_ms })
    expect(await w.route({ ...limit, delegates: ['new'] })).toMatchObject(refusal('TIMEOUT'))
    expect((await w.logged()).slice(1)).toEqual(expected)
  })
})

describe('Retry-After', () => {
  test.each([
    ['seconds', () => ({ headers: new Headers({ 'retry-after': '30' }) })],
    ['a date', () => ({ responseHeaders: { 'Retry-After': new Date(Date.now() + 31_000).toUTCString() } })],
  ])('in %s keeps the router away for that long', async (_, marks) => {
    const w = await routed({ call: whereA(() => Promise.reject(withStatus(429, marks()))), score })
    expect((await w.routeMany(3)).map(who)).toEqual([['a', 'b'], ['b'], ['b']])
    w.skip(28_000 - 1000)
    await expect(w.routing.route({ ...task, delegates: ['a'] })).rejects.toMatchObject(refusal('RATE_LIMITED', /"a"/))
    w.skip(5000)
    expect(who(await w.route({ call: right, delegates: ['a'] }))).toEqual(['a'])
  })

  test('is heeded by a router that is made for each task, as is the last known order', async () => {
    const w = await routed()
    const route = () =>
      w.loop({ call: whereA(throwing(withStatus(429, { headers: { 'retry-after': '30' } }))) }).route(task)
    expect([await route(), await route()].map(who)).toEqual([['a', 'b'], ['b']])
    await w.registry.stop()
    expect((await route()).attempts).toMatchObject([{ delegate_id: 'b', receipt: null }])
    await w.registry.restart()
  })

  test('that is short is waited out, and a retry backs off without one', async () => {
    const calls = []
    const errors = [withStatus(503), withStatus(429, { headers: { 'retry-after-ms': '300' } })]
    const call = () => (calls.push(Date.now()) % 2 ? Promise.reject(errors.pop()) : right())
    const w = await routed({ call })
    expect((await w.routeMany(2, { delegates: ['a'] })).flatMap(who)).toEqual(Array(4).fill('a'))
    expect([calls[1] - calls[0] >= 300, calls[3] - calls[2] >= 100]).toEqual([true, true])
  })
})
