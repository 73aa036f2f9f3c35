import { describe, expect, test } from 'vitest'
import { pages } from '../../src/client/index.ts'
import { Call } from '../../src/registry/call.ts'
import { HANDLERS } from '../../src/registry/operations/index.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, manualClock, order, reports, startRegistry } from '../support/registry.ts'
import { stageTroubles } from '../support/troubles.ts'

async function setUp(scores, options) {
  const registry = await startRegistry(options)
  const [issuer, router] = [await registry.issuer('i'), await registry.enrol('r', 'router')]
  for (const [id, score] of Object.entries(scores)) {
    const [quality, more, card] = [score].flat()
    await registry.delegate(id, card)
    if (quality !== null) await registry.admin.attest(claim(id, quality, { issuer: 'i', ...more }))
  }
  return { registry, issuer, router, ranked: async (query) => order(await router.rank({ skill: 'code', ...query })) }
}

describe('rankings', () => {
  test('evidence beats a boast, and every score says how it was made', async () => {
    const { router } = await setUp({
      boaster: [0.4, {}, { claims: 0.99 }],
      honest: [0.8, {}, { claims: 0.8 }],
      unknown: [null, {}, { claims: 1 }],
    })
    await router.observe({ observations: reports('honest', 20, 0.8) })
    const ranking = await router.rank({ skill: 'code' })
    expect(order(ranking)).toEqual(['honest', 'boaster', 'unknown'])
    const [honest, boaster, unknown] = ranking.delegates
    expect(boaster.flags).toContain('overclaims')
    expect(unknown).toMatchObject({ rank: 3, trust_score: null, claim_type: 'self_claimed' })
    expect(honest.quality.low).toBeLessThan(honest.quality.estimate)
    expect(honest.trust_score).toBe(honest.quality.low)
    const { attestations, observations, recent_tasks } = honest.lineage
    expect(attestations[0].weight + observations[0].weight).toBeCloseTo(1, 2)
    expect(recent_tasks[0]).toMatchObject({ task_id: expect.any(String), verification_status: 'unverified' })
    expect((await router.getEntry({ index: ranking.policy_index })).policy).toEqual((await router.getPolicy()).policy)
  })

  test('tiers are weights and filters, never a sort key, and a small sample proves little', async () => {
    const { ranked } = await setUp({
      benchmarked: 0.3,
      attested: [0.9, { claim_type: 'issuer_attested' }],
      lucky: [1, { sample_size: 3 }],
    })
    expect(await ranked()).toEqual(['attested', 'lucky', 'benchmarked'])
    expect(await ranked({ min_claim_type: 'externally_benchmarked' })).toEqual(['lucky', 'benchmarked'])
    expect(await ranked({ min_trust: 0.8 })).toEqual(['attested'])
  })

  test('cost and latency come from evidence, and an unknown one fails a bound', async () => {
    const figures = (cost_per_call_usd, latency_p50_ms) => ({ cost_per_call_usd, latency_p50_ms })
    const card = { capabilities: [{ name: 'code', quality: figures(0, 1) }] }
    const { ranked } = await setUp({
      cheap: [0.8, figures(0.01, 900)],
      quick: [0.8, figures(0.5, 100)],
      says: [0.81, {}, card],
    })
    expect(await ranked({ strategy: 'cost' })).toEqual(['cheap', 'quick', 'says'])
    expect(await ranked({ strategy: 'latency' })).toEqual(['quick', 'cheap', 'says'])
    expect(await ranked({ max_cost_usd: 0.1 })).toEqual(['cheap'])
    expect(await ranked({ max_latency_ms: 500 })).toEqual(['quick'])
  })

  test("trust domains follow LDP's rule, from the router's own by default", async () => {
    const bank = (more) => ({ trust_domain: { name: 'bank', trusted_peers: ['default'], ...more } })
    const { registry, ranked } = await setUp({
      home: 0.7,
      closed: [0.9, {}, bank()],
      open: [0.8, {}, bank({ allow_cross_domain: true })],
    })
    await registry.admin.setTrustedPeers({ name: 'default', trusted_peers: ['bank'] })
    expect(await ranked()).toEqual(['open', 'home'])
    expect(order(await registry.admin.rank({ skill: 'code', trust_domain: 'bank' }))).toEqual(['closed', 'open'])
    expect(order(await registry.admin.rank({ skill: 'code' }))).toEqual(['closed', 'open', 'home'])
  })

  test('a delegate reads rankings without the tasks in them', async () => {
    const { registry, router } = await setUp({ a: 0.8 })
    await router.observe({ observations: reports('a', 3, 1) })
    await router.rank({ skill: 'code' })
    const { delegates } = await (await registry.enrol('a', 'delegate')).rank({ skill: 'code' })
    expect(delegates[0].lineage).not.toHaveProperty('recent_tasks')
  })

  test('pages are of one ranking, whatever is written meanwhile', async () => {
    const { issuer, router } = await setUp({ a: 0.9, b: 0.8, c: 0.7, d: 0.6, e: 0.5 })
    const seen = []
    for await (const page of pages(router.rank, { skill: 'code', limit: 2 })) {
      seen.push(...page.delegates.map(({ rank, delegate_id }) => `${rank}${delegate_id}`))
      await issuer.attest(claim('e', 0.99))
    }
    expect(seen).toEqual(['1a', '2b', '3c', '4d', '5e'])
  })

  test("an answer's as_of, its log_size, or both bring it back, even with a write in the same millisecond", async () => {
    const clock = manualClock()
    const { registry, issuer, router } = await setUp({ a: 0.9, b: 0.8 }, { clock })
    const then = await router.rank({ skill: 'code' })
    await issuer.attest(claim('b', 0.99))
    clock.advance(86_400_000)
    const { as_of, log_size } = then
    for (const query of [{ as_of }, { log_size }, { as_of, log_size }])
      expect(await router.rank({ skill: 'code', ...query })).toEqual(then)
    await expectRefusal(
      registry,
      () => router.rank({ skill: 'code', as_of: '2020-01-01T00:00:00Z' }),
      'INVALID_REQUEST',
      /log begins/,
    )
    await expectRefusal(registry, () => router.rank({ skill: 'code', log_size: 999 }), 'INVALID_REQUEST', /log_size/)
  })

  test.each([20, 20_000])(
    'ranks are the same after a restart, all-pass and all-fail too (snapshots every %i)',
    async (snapshotEvery) => {
      const { registry, router } = await setUp(
        { pass: null, fail: null, mixed: 0.6 },
        { clock: manualClock(), snapshotEvery },
      )
      for (let round = 0; round < 5; round++) {
        await router.observe({
          observations: [...reports('pass', 30, 1), ...reports('fail', 30, 0), ...reports('mixed', 30, 0.6)],
        })
      }
      const before = await router.rank({ skill: 'code' })
      await registry.restart()
      expect(await router.rank({ skill: 'code' })).toEqual(before)
      expect(order(before)).toEqual(['pass', 'mixed', 'fail'])
    },
  )

  test('a fall in quality after 10,000 successes still demotes', async () => {
    const { router, ranked } = await setUp({ faded: 0.95, steady: 0.8 })
    for (let batch = 0; batch < 10; batch++) await router.observe({ observations: reports('faded', 1000, 1) })
    await router.observe({ observations: reports('steady', 100, 0.8) })
    expect(await ranked()).toEqual(['faded', 'steady'])
    await router.observe({ observations: reports('faded', 30, 0.2) })
    expect(await ranked()).toEqual(['steady', 'faded'])
  })

  test("an auditor sees one router's alarm, which is a flag only for that router", async () => {
    const registry = await startRegistry()
    const { eu, us } = await stageTroubles(registry)
    const auditor = await registry.enrol('eye', 'auditor')
    const seenBy = async (asker, id) => {
      const [{ flags, lineage }] = (await asker.rank({ skill: 'code', delegates: [id] })).delegates
      return { flags, alarms: lineage.alarms }
    }
    for (const [id, router, flag] of [
      ['falling', eu, 'degrading'],
      ['down', us, 'unavailable'],
    ]) {
      const alarms = [{ source: router.id, flag }]
      expect(await seenBy(auditor, id)).toEqual({ flags: expect.not.arrayContaining([flag]), alarms })
      expect(await seenBy(router, id)).toEqual({ flags: expect.arrayContaining([flag]), alarms })
    }
    expect((await seenBy(auditor, 'quiet')).alarms).toBeUndefined()
  })

  test('a ranking, a leaderboard and an explanation name the scale of their moment', async () => {
    const { registry, issuer, router } = await setUp({ a: null, b: null })
    const scale = async (query) => (await router.rank({ skill: 'code', ...query })).scale
    expect(await scale()).toBeUndefined()
    await router.observe({ observations: reports('a', 10, 0.5) })
    expect(await scale()).toEqual({ source: 'observations', benchmark: null, pinned: false })
    for (const id of ['a', 'b']) await issuer.attest(claim(id, 0.8))
    const { id, log_size } = await router.decide({ skill: 'code' })
    await registry.admin.setPolicy({ scales: [{ skill: 'code', benchmark: 'bench' }] })

    const chosen = { source: 'attestations', benchmark: 'bench', pinned: false }
    expect(await scale({ log_size })).toEqual(chosen)
    expect((await router.explainDecision({ id })).scale).toEqual(chosen)
    expect(await scale()).toEqual({ ...chosen, pinned: true })
    expect((await router.leaderboard({ skill: 'code' })).scale).toEqual({ ...chosen, pinned: true })
  })

  test('the best of 50,000, registered last, is first at limit=1', async () => {
    const { registry, issuer, ranked } = await setUp({ early: 0.8 })
    // Straight through the use case and the database: 50,000 requests would only test the HTTP client.
    const inside = registry.server().registry
    const call = new Call(inside, inside.authenticate(registry.admin.apiKey))
    await Promise.all(
      Array.from({ length: 49_998 }, (_, n) =>
        HANDLERS.enrol(call, { id: `d${n}`, role: 'delegate', skills: ['code'] }),
      ),
    )
    await registry.delegate('last')
    await issuer.attest(claim('last', 0.9))
    expect(await ranked({ limit: 1 })).toEqual(['last'])
  })
})

describe('decisions', () => {
  test('a pick has fallbacks and a receipt that names all it takes to compute it again', async () => {
    const { registry, router } = await setUp({ a: [0.9, {}, { endpoint: 'https://a.example' }], b: 0.7, c: 0.5 })
    const size = await registry.size()
    const decision = await router.decide({ skill: 'code', task_id: 't', explore: false })
    expect(decision).toMatchObject({ delegate_id: 'a', endpoint: 'https://a.example', fallbacks: ['b', 'c'] })
    expect(await router.verify({ jws: decision.receipt })).toMatchObject({
      valid: true,
      kind: 'receipt',
      payload: {
        router: 'r',
        log_size: size,
        policy_index: 0,
        query: { skill: 'code', task_id: 't' },
        seed: expect.any(String),
      },
    })
    expect(await router.getDecision({ id: decision.id })).toEqual(decision)
    const rival = await registry.enrol('rival', 'router')
    await expectRefusal(registry, () => rival.getDecision({ id: decision.id }), 'FORBIDDEN', /another router/)
    expect((await router.decide({ skill: 'code', exclude: ['a'], explore: false })).delegate_id).toBe('b')
  })

  test('an empty pool names the filter that emptied it', async () => {
    const { registry, router } = await setUp({ a: 0.6 })
    await expectRefusal(registry, () => router.decide({ skill: 'code', min_trust: 0.9 }), 'EMPTY_POOL', /min_trust/)
  })

  test('with no evidence it draws evenly, and says so', async () => {
    const { router } = await setUp({ a: [null, {}, { claims: 1 }], b: null, c: null })
    const decisions = await Promise.all(Array.from({ length: 150 }, () => router.decide({ skill: 'code' })))
    for (const id of ['a', 'b', 'c'])
      expect(decisions.filter(({ delegate_id }) => delegate_id === id).length).toBeGreaterThan(20)
    expect(decisions[0].reason).toMatch(/even/)
  })
})

describe('the policy', () => {
  test('a change is a log entry, and nonsense is refused', async () => {
    const { registry } = await setUp({})
    const { policy } = await registry.admin.getPolicy()
    const [name, value] = Object.entries(policy).find(([name, value]) => name !== 'rule' && typeof value === 'number')
    const { log_index } = await registry.admin.setPolicy({ [name]: value / 2 })
    expect(await registry.admin.getEntry({ index: log_index })).toMatchObject({
      kind: 'policy',
      policy: { ...policy, [name]: value / 2 },
    })
    for (const nonsense of [{ [name]: -1 }, { rule: 99 }, { speed: 1 }]) {
      await expectRefusal(
        registry,
        () => registry.admin.setPolicy(nonsense),
        'INVALID_REQUEST',
        Object.keys(nonsense)[0],
      )
    }
  })
})
