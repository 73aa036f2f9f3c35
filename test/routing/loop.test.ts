import { describe, expect, test, vi } from 'vitest'
import { createClient, LdpError, TaskFailed } from '../../src/client/index.ts'
import { usd } from '../contracts/documents.ts'
import { audit, codes, refusal, routed, scene, who } from './support.ts'

const live = () => scene({})
const task = { skill: 'code', task_id: 't', input: { text: 'PRIVATE' }, explore: false, delegates: ['a', 'b'] }
const closed = (fields) => ({
  objective: 'Fix it',
  ...fields,
  policy: { failure_policy: 'fail_closed', ...fields.policy },
})
const failing =
  (category, id = 'a') =>
  ({ delegate_id, input }) => {
    if (delegate_id === id)
      throw new LdpError({ code: 'NO', category, message: input.text, partial_output: input.text })
    return { output: 'done' }
  }

describe('recovery', () => {
  test.each([
    ['runtime', ['a', 'a', 'b'], [0, 0, 1]],
    ['transport', ['a', 'a', 'b'], [null, null, 1]],
    ['capability', ['a', 'b'], [0, 1]],
  ])('after a %s error it calls %j', async (category, called, scores) => {
    const { loop, router } = await live()
    const routing = loop({ call: failing(category), score: () => 1 })
    const done = await routing.route(task)
    expect([done.output, who(done)]).toEqual(['done', called])
    await routing.flush()
    expect((await router.lineage({ id: 't' })).hops.map(({ score }) => score)).toEqual(scores)
  })

  test('a security error stops the task, and keeps the partial output', async () => {
    const error = await (await live())
      .loop({ call: failing('security') })
      .route(task)
      .catch((thrown) => thrown)
    expect(error).toBeInstanceOf(TaskFailed)
    expect([error.code, error.partial_output, who(error)]).toEqual(['NO', 'PRIVATE', ['a']])
  })

  test("the contract's actions retry, then escalate, and a retry does not wipe out the violation", async () => {
    const { loop, observed } = await live()
    const escalate = vi.fn()
    const routing = loop({ call: () => ({ output: 1 }), hooks: { escalate } })
    const contract = closed({
      success_criteria: ['cel: output > 1'],
      failure_handling: { on_invalid_output: { type: 'retry', max_retries: 2, escalate_to: 'on-call' } },
    })
    const error = await routing.route({ ...task, contract }).catch((thrown) => thrown)
    expect([error.code, error.partial_output, who(error)]).toEqual(['CONTRACT_VIOLATED', 1, ['a', 'a', 'a']])
    expect(escalate.mock.calls).toEqual([['on-call', error.cause]])
    await routing.flush()
    expect(await observed()).toMatchObject({ count: 3, mean: 0 })
  })

  test('a fallback must fit what is left of the exposure', async () => {
    const contract = { objective: 'x', trust_bounds: { max_ete: usd(50) } }
    const routing = (await live()).loop({ call: failing('capability') })
    const error = await routing.route({ ...task, contract, damage: 100 }).catch((thrown) => thrown)
    expect([error.code, who(error)]).toEqual(['NO', ['a']])
    expect(error.cause).toMatchObject(refusal('EMPTY_POOL', /max_ete per_month/))
  })

  test("a call is cut off at the contract's duration", async () => {
    const { loop, hop } = await live()
    const routing = loop({ call: () => new Promise(() => {}) })
    const contract = closed({ trust_bounds: { max_duration_seconds: 1 } })
    await expect(routing.route({ ...task, delegates: ['b'], contract })).rejects.toMatchObject(
      refusal('CONTRACT_VIOLATED', /duration_exceeded/),
    )
    await routing.flush()
    expect([codes(await hop()), (await hop()).score]).toEqual([['duration_exceeded'], 0])
  })

  test("the caller's own abort or mistake is not held against the delegate", async () => {
    const { loop, router } = await live()
    const routing = loop()
    const controller = new AbortController()
    const call = () => new Promise(() => controller.abort())
    await expect(routing.route({ ...task, call, signal: controller.signal })).rejects.toMatchObject(refusal('ABORTED'))
    await expect(routing.route({ ...task, call: () => 'bare' })).rejects.toMatchObject(
      refusal('INVALID_REQUEST', /output/),
    )
    await expect(routing.route({ ...task, call: () => ({ output: 'kept' }), score: () => 85 })).rejects.toMatchObject({
      ...refusal('SCORE_FAILED', /0 to 1/),
      partial_output: 'kept',
    })
    await routing.flush()
    expect((await router.lineage({ id: 't' })).hops).toEqual([])
  })
})

describe('checks', () => {
  test('a contract that is changed between tasks is another contract', async () => {
    const routing = (await live()).loop({ call: () => ({ output: 1, usage: { tokens_used: 50 } }) })
    const contract = closed({ policy: { budget: { max_tokens: 100 } } })
    await routing.route({ ...task, contract })
    contract.policy.budget.max_tokens = 10
    await expect(routing.route({ ...task, task_id: 'u', contract })).rejects.toMatchObject(refusal('CONTRACT_VIOLATED'))
  })

  test('a bad input is refused before anything is decided or called', async () => {
    const { loop, router } = await live()
    const call = vi.fn()
    const contract = closed({ verification: { pre_conditions: ['cel: input.text == ""'] } })
    await expect(loop({ call }).route({ ...task, contract })).rejects.toMatchObject(
      refusal('CONTRACT_VIOLATED', /pre_conditions\[0\]/),
    )
    expect(call).not.toHaveBeenCalled()
    await expect(router.lineage({ id: 't' })).rejects.toMatchObject(refusal('NOT_FOUND'))
  })

  test('failing open keeps the output, logs the violation, and passes nothing that went unchecked', async () => {
    const { loop, register, hop } = await live()
    const log = vi.fn()
    const contract_id = await register({
      success_criteria: ['it is polite'],
      policy: { failure_policy: 'fail_open', budget: { max_tokens: 10 } },
      failure_handling: { on_resource_exceeded: { type: 'log' } },
    })
    const routing = loop({ call: () => ({ output: 'done', provenance: { tokens_used: -1 } }), hooks: { log } })
    const { output, report } = await routing.route({ ...task, contract_id })
    expect([output, report.checks.map(({ status }) => status)]).toEqual(['done', ['failed', 'not_checked']])
    expect(log).toHaveBeenCalledOnce()
    await routing.flush()
    expect(await hop()).toMatchObject({
      score: 0,
      violations: [{ code: 'budget_tokens_unreported', found_by: 'registry' }],
    })
  })

  test("only the router's own checks raise a verification status", async () => {
    const { loop, router } = await live()
    const lineage = ['a', 'b'].map((delegate_id) => ({ delegate_id, verification_status: 'tool_verified' }))
    const routing = loop({
      call: () => ({ output: 1, provenance: { verification_status: 'human_verified', lineage } }),
    })
    const contract = {
      objective: 'x',
      verification: { verification_methods: [{ method: 'human_review', coverage: 1 }] },
    }
    const statuses = async (task_id, more) => {
      await routing.route({ ...task, task_id, ...more })
      await routing.flush()
      return (await router.lineage({ id: task_id })).hops.map((hop) => hop.verification_status)
    }
    expect(await statuses('told', { contract })).toEqual(['self_verified', 'unverified'])
    expect(await statuses('reviewed', { contract, hooks: { review: () => true } })).toEqual([
      'human_verified',
      'unverified',
    ])
    const score = () => ({ score: 0.5, verification_status: 'tool_verified' })
    expect(await statuses('graded', { score })).toEqual(['tool_verified', 'unverified'])
  })
})

describe('reports', () => {
  /** The router's client, through a connection that can lose its reports. */
  function tapped({ registry, router }) {
    const tap = { sent: [], down: false }
    const through = (url, init) => {
      tap.sent.push(url + init.body)
      return tap.down && url.endsWith('/observations') ? Promise.reject(new Error('down')) : fetch(url, init)
    }
    return Object.assign(tap, {
      client: createClient({ url: registry.url(), apiKey: router.apiKey, retries: 0, fetch: through }),
    })
  }

  test('no input or output reaches the registry, in a message, a code or a provenance', async () => {
    const world = await live()
    const tap = tapped(world)
    const provenance = {
      evidence: [{ source: 's', kind: 'k', summary: 'PRIVATE' }],
      lineage: [{ delegate_id: 'b', step: 'PRIVATE' }],
    }
    const call = ({ delegate_id }) => {
      if (delegate_id === 'b') return { output: 'PRIVATE', provenance }
      throw new LdpError({ code: 'bad: PRIVATE', category: 'quality', message: 'PRIVATE', partial_output: 'PRIVATE' })
    }
    const routing = world.loop({ call }, tap.client)
    await routing.route({ ...task, contract: { objective: 'x', success_criteria: ['cel: output == ""'] } })
    expect(await routing.close()).toEqual({ lost: 0 })
    expect((await audit(world.registry)).entries.observation).toBe(2)
    expect(tap.sent.join()).not.toContain('PRIVATE')
  })

  test('they wait out an outage in a bounded outbox, and every task keeps its result', async () => {
    const world = await live()
    const tap = Object.assign(tapped(world), { down: true })
    const onLost = vi.fn()
    const routing = world.loop(
      { call: () => ({ output: 'done' }), score: () => 1, outbox: { capacity: 3, onLost } },
      tap.client,
    )
    for (const task_id of '12345') {
      expect((await routing.route({ ...task, task_id })).output).toBe('done')
      expect(await routing.tryFlush()).toBe(false)
    }
    tap.down = false
    expect(await routing.close()).toEqual({ lost: 1 })
    expect(onLost.mock.calls).toMatchObject([[[{ task_id: '2' }], { code: 'TOO_LARGE' }]])
    expect((await world.observed()).count).toBe(4)
  })

  test('closing during an outage hands the reports back', async () => {
    const world = await live()
    const tap = Object.assign(tapped(world), { down: true })
    const onLost = vi.fn()
    const routing = world.loop({ call: () => ({ output: 'done' }), score: () => 1, outbox: { onLost } }, tap.client)
    for (const task_id of '12') await routing.route({ ...task, task_id })
    expect(await routing.close(10)).toEqual({ lost: 2 })
    await world.router.observe({ observations: onLost.mock.calls[0][0] })
    expect((await world.observed()).count).toBe(2)
  })

  test('one that is refused does not take the others with it', async () => {
    const world = await live()
    const observations = Array.from({ length: 100 }, (_, n) => ({
      task_id: '3',
      delegate_id: 'a',
      skill: 'code',
      score: n / 100,
    }))
    await world.router.observe({ observations })
    const tap = Object.assign(tapped(world), { down: true })
    const routing = world.loop(
      { call: () => ({ output: 'done' }), score: () => 1, outbox: { onLost: () => {} } },
      tap.client,
    )
    for (const task_id of '12345') await routing.route({ ...task, task_id })
    tap.down = false
    expect(await routing.close()).toEqual({ lost: 1 })
    expect((await world.observed()).count).toBe(5)
  })
})

describe('options for a router in the request path', () => {
  const failingAt = (id, status) => (assignment) =>
    assignment.delegate_id === id ? Promise.reject(Object.assign(new Error('no'), { status })) : { output: 'done' }

  test('prefer picks a candidate under a decision, and retry: false falls back at once', async () => {
    const { route } = await routed({ call: failingAt('none') })
    const preferred = await route({ prefer: 'b' })
    expect(preferred.attempts).toMatchObject([{ decision: { delegate_id: 'b', query: { delegates: ['b'] } } }])
    for (const more of [{ prefer: 'new' }, { prefer: 'b', exclude: ['b'] }, { prefer: 'b', min_trust: 0.8 }])
      expect(who(await route(more))).toEqual(['a'])
    expect(who(await route({ prefer: 'b', call: failingAt('b', 503), retry: false }))).toEqual(['b', 'a'])
  })

  test('secondOpinion: false never sends a refused task to another delegate', async () => {
    const { route } = await routed({ secondOpinion: false })
    for (let round = 0; round < 4; round++) {
      expect(who(await route({ prefer: 'a', call: failingAt('a', 400) }))).toEqual(['a'])
      await route({ call: failingAt('none') })
    }
  })

  test('a call that has committed is the last, and a parent that its output reveals is reported', async () => {
    const { route, logged, hop } = await routed()
    const call = (assignment) => {
      assignment.commit()
      return failingAt('a', 503)(assignment)
    }
    expect(who(await route({ call }))).toEqual(['a'])
    await route({ task_id: 't', call: () => ({ output: 'done', parent_task_id: 'revealed' }) })
    expect([await logged(), (await hop()).parent_task_id]).toEqual([['a unavailable', 'a ungraded'], 'revealed'])
  })

  test('standby serves a task that has no earlier decision, within its delegates', async () => {
    const { route, line } = await routed({ call: failingAt('none') })
    line.fetch = () => Promise.reject(new Error('down'))
    const standby = ['new', 'b', 'a']
    expect((await route({ standby })).attempts).toMatchObject([{ delegate_id: 'b', receipt: null }])
    for (const more of [{}, { standby, requireReceipt: true }]) expect((await route(more)).code).toBe('UNREACHABLE')
    line.fetch = fetch
  })
})
