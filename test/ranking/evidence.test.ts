import { describe, expect, it } from 'vitest'
import { DEFAULT_POLICY, Policy } from '../../src/protocol/stored/policy.ts'
import { DAY_MS } from '../../src/protocol/values.ts'
import { inSlices } from '../../src/registry/scheduling/slices.ts'
import { Bench, mixed, times } from './support.ts'

describe('the policy', () => {
  it.each([
    { rule: 1 },
    { scales: ['x', 'y'].map((benchmark) => ({ skill: 'code', benchmark })) },
    { router_cap: 0 },
    { peer_cap: 500 },
    { age_floor: 0 },
    { exploration_budget: 5 },
    { optimsm: 1 },
  ])('refuses %o', (change) => expect(Policy.safeParse({ ...DEFAULT_POLICY, ...change }).success).toBe(false))

  it('applies to past evidence at once', () => {
    const bench = new Bench()
    bench.score('a', 0.8)
    expect(bench.placing('a').effective_sample_size).toBe(187.5)
    bench.setPolicy({ benchmarked_cap: 500 })
    expect(bench.placing('a').effective_sample_size).toBe(250)
  })
})

describe('weighing', () => {
  it('puts unknown after zero, and a tier below a score', () => {
    const bench = new Bench(['a', 'b', 'c', 'd'])
    bench.score('b', 0)
    bench.score('c', 0.3)
    bench.score('d', 0.9, { claim_type: 'issuer_attested' })
    expect(bench.order()).toEqual(['d', 'c', 'b', 'a'])
    expect(bench.placing('a')).toMatchObject({ trust_score: null, quality: null, claim_type: 'self_claimed' })
  })

  it('says why there is no evidence, and follows a change of owner up the chain', () => {
    const bench = new Bench(['a'])
    bench.own('r1', 'team')
    bench.report('r1', 'a', mixed(50, 0.9))
    expect(bench.placing('a').claim_type).toBe('runtime_observed')
    bench.enrol('team', 'auditor')
    bench.own('team', 'a')
    expect(bench.placing('a').trust_score).toBeNull()
    expect(bench.rank().notes[0]).toMatch(/same owner.*Have a router/)
  })

  it('gives reasons for what it leaves out, and drops an attestation at the instant of expiry', () => {
    const bench = new Bench(['a'])
    bench.score('a', 0.1)
    bench.card('a', 'v2', 0.5)
    bench.score('a', 0.2)
    bench.score('a', 0.9, { valid_until: bench.time + 5000 })
    bench.revoke('a', bench.score('a', 0.3))
    expect(bench.rank().valid_until).toBe(bench.time + 5000)
    bench.advanceClock(4999)
    expect(bench.placing('a').quality.estimate).toBeCloseTo(0.9, 1)
    bench.advanceClock(1)
    expect(bench.placing('a').quality).toBeNull()
    expect(bench.placing('a').lineage.excluded.map(({ reason }) => reason)).toEqual([
      'revoked',
      'expired',
      'superseded',
      'other_model',
    ])
  })

  it('halves a weight each half-life, down to the floor', () => {
    const bench = new Bench()
    bench.score('a', 0.8)
    bench.advanceClock(90 * DAY_MS)
    expect(bench.placing('a').effective_sample_size).toBeCloseTo(187.5 / 2)
    bench.advanceClock(9000 * DAY_MS)
    expect(bench.placing('a').effective_sample_size).toBeCloseTo(18.75)
  })

  it('flags two that disagree, until a third settles it', async () => {
    const bench = new Bench()
    bench.score('a', 0.9)
    bench.score('a', 0.1, { issuer: 'i2', sample_size: 1e6 })
    expect(bench.placing('a').flags).toEqual(['disputed'])
    bench.score('a', 0.9, { issuer: 'i3' })
    expect(bench.placing('a').flags).toEqual([])
    expect(bench.placing('a').quality.estimate).toBeGreaterThan(0.86)
    const record = await inSlices(bench.ranker.trackRecord('i2', bench.time))
    expect(record).toMatchObject({
      measured: 1,
      compared: 1,
      agreement: 0,
      disagreements: [{ delegate_id: 'a', score: 0.1, others: 0.9 }],
    })
    expect(record.bias).toBeCloseTo(-0.8)
  })

  it('gives a crowd of delegates one small vote, and a bounded lineage', () => {
    const bench = new Bench()
    bench.score('a', 0.5)
    for (let sybil = 0; sybil < 50; sybil++) {
      bench.join(`s${sybil}`)
      bench.report(`s${sybil}`, 'a', times(20, 1))
    }
    const { quality, lineage } = bench.placing('a')
    expect(quality.estimate).toBeLessThan(0.515)
    expect([lineage.observations.length, lineage.omitted]).toEqual([10, 40])
  })

  it("scores a new model on its own results alone, whatever the old one's were", () => {
    const bench = new Bench(['good', 'bad', 'fresh'])
    bench.score('good', 0.99)
    bench.score('bad', 0.1)
    for (const id of ['good', 'bad', 'fresh']) {
      bench.card(id, 'v2', 0.5)
      expect(bench.placing(id).quality).toBeNull()
      bench.report('r1', id, [1, 1, 0, 1])
    }
    for (const id of ['good', 'bad']) expect(bench.placing(id).quality).toEqual(bench.placing('fresh').quality)
  })

  it("counts an owner's word on its own delegate for that owner only, and the delegate's own for nobody", () => {
    const bench = new Bench(['a', 'b'])
    for (const id of ['a', 'b', 'i1', 'r1']) bench.own(id, 'firm')
    bench.score('a', 0.8)
    bench.report('b', 'b', times(50, 1))
    expect(bench.placing('a', 'r1').quality.estimate).toBeCloseTo(0.8, 1)
    expect([bench.placing('a', 'r2').quality, bench.placing('b', 'r1').quality]).toEqual([null, null])
  })

  it('takes the median cost over owners, and that of other delegates only where there is no other', () => {
    const bench = new Bench()
    bench.report('b', 'a', times(50, 1), { cost_usd: 9 })
    expect(bench.placing('a').cost_per_call_usd).toBe(9)
    bench.report('r1', 'a', times(50, 1), { cost_usd: 1 })
    expect(bench.placing('a').cost_per_call_usd).toBe(1)
    bench.report('r2', 'a', times(50, 1), { cost_usd: 2 })
    bench.score('a', 0.9, { cost_per_call_usd: 100, sample_size: 1e9 })
    expect(bench.placing('a').cost_per_call_usd).toBe(2)
  })

  it('counts no task twice, however many attestations summarise it', () => {
    const bench = new Bench()
    bench.report('r1', 'a', mixed(40, 0.8))
    const before = bench.placing('a')
    const observed = {
      log_size: 1,
      self_reported_share: 0,
      sources: [{ source: 'r1', count: 40, mean: 0.8, self_reported: false }],
    }
    for (const issuer of ['i1', 'i2'])
      bench.score('a', 0.8, { issuer, claim_type: 'issuer_attested', sample_size: 40, observed })
    expect(bench.placing('a')).toMatchObject({ quality: before.quality, claim_type: 'issuer_attested' })
  })
})
