// Cascades through the client's loop and a real server.
import { decodeJwt } from 'jose'
import { describe, expect, it } from 'vitest'
import { LdpError } from '../../src/client/index.ts'
import { claim } from '../support/registry.ts'
import { audit, commandsFor, refusal, routed, scene, who } from './support.ts'

const cascade = { strategy: 'cascade', miss_rate: 0 }
const COSTS = { a: 0.5, b: 0.01, new: 0.1 }
const call = ({ delegate_id }) => ({ output: delegate_id, usage: { cost_usd: COSTS[delegate_id] } })
const scoring = (scores) => (output) => scores[output]
const down = () => new LdpError({ code: 'UNREACHABLE', category: 'transport', message: 'down', retryable: false })

describe('a cascade', () => {
  it('stops at the first accepted step, under one receipt, and is explained and audited', async () => {
    const { route, logged, registry, router } = await routed({ call })
    const easy = await route({ ...cascade, score: scoring({ b: 1 }) })
    expect(easy).toMatchObject({ output: 'b', accepted: true })
    const hard = await route({ ...cascade, task_id: 'hard', score: scoring({ b: 0.4, a: 0.5 }) })
    expect(hard).toMatchObject({ output: 'a', delegate_id: 'a', accepted: true })
    const [{ decision, receipt }, second] = hard.attempts
    expect(second.receipt).toBe(receipt)
    expect(decision).toMatchObject({ delegate_id: 'b', fallbacks: ['a'], basis: 'plan' })
    expect(decodeJwt(receipt).expected).toEqual(decision.expected)
    expect(await logged()).toEqual(['b 1', 'b 0.4', 'a* 0.5'])
    const { entries } = await registry.admin.history({ proofs: false, kind: 'observation' })
    expect(entries.map(({ step }) => step.after)).toEqual([[], [], ['b']])
    expect((await registry.admin.history({ kind: 'decision' })).entries).toHaveLength(2)

    const { stdout } = await commandsFor(registry, router).run(['explain', 'hard'])
    expect(stdout).toMatch(
      /The plan was "b", then "a"\. It expected \d+\.\d% of tasks solved, at a mean cost of \$0\.2/,
    )
    expect(stdout).toContain('Step 2 of the plan, "a", ran.')

    // A correction takes a step's result back out.
    await router.observe({ observations: [{ task_id: 'hard', delegate_id: 'a', skill: 'code', score: 0 }] })
    await route({ ...cascade, budget_usd: 1, score: scoring({ b: 0, a: 1 }) })
    await logged()
    await registry.restart()
    await route({ ...cascade, budget_usd: 1, score: scoring({ b: 1, a: 1 }) })
    await logged()
    expect(await audit(registry)).toMatchObject({ ok: true, entries: { decision: 4 } })
  })

  it('returns the best-scored output when no step is accepted', async () => {
    const { route } = await routed({ call })
    const result = await route({ ...cascade, accept: 0.9, score: scoring({ b: 0.7, a: 0.2 }) })
    expect(result).toMatchObject({ output: 'b', delegate_id: 'b', accepted: false })
    expect(who(result)).toEqual(['b', 'a'])
  })

  it('keeps a rejected output when the later steps fail, and makes up for a step that is down', async () => {
    const { route, lab } = await routed({ score: scoring({ b: 0, a: 1, new: 1 }) })
    const without = (id, error) => (assignment) =>
      assignment.delegate_id === id ? Promise.reject(error) : call(assignment)
    for (const error of [down(), Object.assign(new Error('too long'), { status: 400 })])
      expect(await route({ ...cascade, call: without('a', error) })).toMatchObject({ output: 'b', accepted: false })
    await lab.attest(claim('new', 0.5, { cost_per_call_usd: 5 }))
    const result = await route({ ...cascade, delegates: undefined, call: without('a', down()) })
    expect([who(result), result.accepted]).toEqual([['b', 'a', 'new'], true])
  })

  it('reserves exposure for each step that runs, and bounds the whole plan by the contract', async () => {
    const { route, register, logged, registry, lab } = await routed({ call, score: scoring({ b: 0, a: 1 }) })
    const contract_id = await register({
      trust_bounds: { max_ete: { value: 100, currency: 'USD', period: 'per_day' } },
    })
    const { attempts } = await route({ ...cascade, contract_id, damage: 10, budget_usd: 0.3 })
    expect(attempts.map(({ decision }) => [decision.delegate_id, decision.exposure > 0])).toEqual([
      ['b', true],
      ['a', true],
    ])
    expect(await logged()).toEqual(['b 0', 'a* 1'])
    await lab.attest(claim('a', 0.9, { cost_per_call_usd: 0.5, latency_p50_ms: 3900 }))
    const brief = await register({ trust_bounds: { max_duration_seconds: 4 } })
    expect(who(await route({ ...cascade, contract_id: brief }))).toEqual(['a'])
    expect(await audit(registry)).toMatchObject({ ok: true, entries: { decision: 3 } })
  })

  it('runs its last plan while the registry is down', async () => {
    const { route, line } = await routed({ call, score: scoring({ b: 0, a: 1 }) })
    await route(cascade)
    line.fetch = () => Promise.reject(new TypeError('fetch failed'))
    for (const result of [await route(cascade), await route(cascade)])
      expect([who(result), result.attempts[0].receipt]).toEqual([['b', 'a'], null])
    line.fetch = fetch
  })

  it('is refused without a check, and its options without it', async () => {
    const { route, router } = await routed({ call })
    expect(await route(cascade)).toMatchObject(refusal('INVALID_REQUEST', /a cascade needs a check/))
    expect(await route({ ...cascade, contract: { objective: 'Fix it' } })).toMatchObject(
      refusal('INVALID_REQUEST', /check/),
    )
    expect(await route({ budget_usd: 1 })).toMatchObject(refusal('INVALID_REQUEST', /add the strategy "cascade"/))
    await expect(router.decide({ skill: 'code', strategy: 'cascade', miss_rate: 1 })).rejects.toThrow(
      /miss_rate: must be below 1/,
    )
  })
})

describe('a router that runs plans over HTTP', () => {
  it('has its reports matched by task id, in any order', async () => {
    const { router, lab, registry } = await scene()
    await lab.attest(claim('new', 0.7, { cost_per_call_usd: 0.1 }))
    const query = { skill: 'code', ...cascade, budget_usd: 2, explore: false }
    const reportOf = (task_id, delegate_id) => ({ task_id, delegate_id, skill: 'code', score: 0, cost_usd: 0.1 })
    const orders = { forward: ['b', 'new', 'a'], mixed: ['a', 'b', 'new'] }
    for (const task_id of Object.keys(orders))
      expect(await router.decide({ ...query, task_id })).toMatchObject({ delegate_id: 'b', fallbacks: ['new', 'a'] })
    for (const id of orders.forward) await router.observe({ observations: [reportOf('forward', id)] })
    await router.observe({ observations: [...orders.mixed.map((id) => reportOf('mixed', id)), reportOf('other', 'b')] })
    await router.observe({ observations: [{ ...reportOf('forward', 'new'), score: 0.2 }] })
    const { entries } = await registry.admin.history({ proofs: false, kind: 'observation' })
    const afters = [[], ['b'], ['b', 'new'], [], [], ['b'], undefined, ['b']]
    expect(entries.map(({ step }) => step?.after)).toEqual(afters)
    expect(entries.slice(1, 3).map(({ step }) => step)).toEqual([
      { after: ['b'], budget_usd: 2, has_next: true },
      { after: ['b', 'new'], budget_usd: 2 },
    ])
    await registry.restart()
    await router.decide(query)
    expect(await audit(registry)).toMatchObject({ ok: true })
  })

  it('owes nothing for voided tasks that were under budget', async () => {
    const { router, registry, clock } = await scene()
    const query = { skill: 'code', miss_rate: 0, budget_usd: 0.3 }
    const { id: decision_id } = await router.decide({ ...query, strategy: 'cascade', explore: false })
    const { chosen } = await router.plans(query)
    const report = { delegate_id: 'b', skill: 'code', score: 1, cost_usd: 0.01, decision_id }
    await router.observe({ observations: Array.from({ length: 60 }, (_, n) => ({ ...report, task_id: `t${n}` })) })
    await registry.admin.voidObservations({ id: 'router', since: clock.iso(-1000) })
    expect((await router.plans(query)).chosen).toEqual(chosen)
    await registry.restart()
    await router.decide({ ...query, strategy: 'cascade' })
    expect(await audit(registry)).toMatchObject({ ok: true })
  })
})

it('goes on to a fallback below `accept`, outside a cascade', async () => {
  const { route, logged } = await routed({ call, score: scoring({ a: 0.3, b: 0.2 }) })
  expect(await route()).toMatchObject({ output: 'a', accepted: true })
  expect(await route({ accept: 0.5 })).toMatchObject({ output: 'a', accepted: false })
  expect(await logged()).toEqual(['a 0.3', 'a 0.3', 'b* 0.2'])
})

it('prints the frontier beside the leader', async () => {
  const { registry } = await routed()
  const { run } = commandsFor(registry)
  const { stdout } = await run(['plan', 'code', '--miss-rate', '0'])
  expect(stdout).toMatch(
    /0\.\d+ +\$0\.0100 +0\.02x +b\n 0\.\d+ +\$0\.2\d+ +0\.4\dx +chosen +b > a\n.*1\.00x +leader +a\n/,
  )
  expect((await run(['plan', 'code', '--budget-usd', '0.001'])).stdout).toMatch(/0\.02x +b\n.*No plan is within/s)
})
