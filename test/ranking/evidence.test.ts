import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { DEFAULT_POLICY, Policy } from '../../src/protocol/policy.ts'
import { Placing } from '../../src/protocol/rankings.ts'
import { DAY_MS } from '../../src/protocol/values.ts'
import { inSlices } from '../../src/registry/ledger/slices.ts'
import { Bench, mixed, times } from './support.ts'

const manual = readFileSync(new URL('../../docs/ranking.md', import.meta.url), 'utf8')

describe('the manual', () => {
  it('works its example correctly', () => {
    const bench = new Bench([])
    bench.join('fixer', 0.95)
    bench.score('fixer', 0.8)
    bench.report('r1', 'fixer', mixed(50, 0.74))
    bench.report('r2', 'fixer', times(300, 1))
    bench.report('fixer', 'fixer', times(1000, 1))
    const placing = Placing.parse(bench.placing('fixer'))
    const { attestations, observations } = placing.lineage
    for (const { weight, counted_as } of [...attestations, ...observations.slice(0, 2)]) {
      expect(manual).toContain(
        `| ${(weight * placing.effective_sample_size).toFixed(1)} | ${counted_as.toFixed(3)} | ${weight.toFixed(2)} |`,
      )
    }
    const { estimate, low, high } = placing.quality
    expect(manual).toContain(`${estimate.toFixed(3)}, from ${low.toFixed(3)} to ${high.toFixed(3)}`)
    expect(placing.flags).toEqual(['overclaims'])
    expect(observations.map(({ discounts }) => discounts)).toEqual([['capped', 'outlier'], [], ['same_owner']])
  })

  it('gives every parameter with its default', () => {
    for (const [name, value] of Object.entries(DEFAULT_POLICY)) expect(manual).toContain(`| \`${name}\` | ${value} |`)
  })
})

describe('the policy', () => {
  it.each([
    { rule: 2 },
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
    bench.append({ kind: 'policy', policy: { ...DEFAULT_POLICY, benchmarked_cap: 500 } })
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
    expect(bench.placing('a').flags).toEqual(['disputed', 'thin_evidence'])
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
    expect(quality.estimate).toBeLessThan(0.505)
    expect([lineage.observations.length, lineage.omitted]).toEqual([10, 40])
  })

  it('links benchmarks through shared delegates, and says when nothing does', () => {
    const bench = new Bench(['weak', 'm1', 'm2', 'strong'])
    bench.score('weak', 0.85, { benchmark: 'easy' })
    bench.score('strong', 0.7, { benchmark: 'hard' })
    expect(bench.order().slice(0, 2)).toEqual(['weak', 'strong'])
    expect(bench.rank().notes[0]).toMatch(/No shared delegate links the benchmark "hard"/)
    for (const id of ['m1', 'm2']) {
      bench.score(id, 0.9, { benchmark: 'easy' })
      bench.score(id, 0.4, { benchmark: 'hard' })
    }
    expect(bench.order()).toEqual(['strong', 'm1', 'm2', 'weak'])
    expect(bench.rank().notes).toEqual([])
  })

  it('passes on a bad record to a new model, and not a good one', () => {
    const bench = new Bench(['good', 'bad', 'fresh'])
    bench.score('good', 0.99)
    bench.score('bad', 0.1)
    for (const id of ['good', 'bad', 'fresh']) {
      bench.card(id, 'v2', 0.5)
      expect(bench.placing(id).quality).toBeNull()
      bench.report('r1', id, [1, 1, 0, 1])
    }
    expect(bench.placing('good').quality).toEqual(bench.placing('fresh').quality)
    expect(bench.placing('bad').trust_score).toBeLessThan(bench.placing('fresh').trust_score)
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

describe('recent results', () => {
  it('demote a delegate after 10,000 successes, and restore it when it recovers', () => {
    const bench = new Bench(['a', 'b'])
    bench.report('r1', 'b', mixed(200, 0.8))
    bench.report('r1', 'a', [...times(10_000, 1), ...times(60, 0)])
    expect(bench.order()).toEqual(['b', 'a'])
    expect(bench.placing('a').flags).toContain('degrading')
    bench.report('r1', 'a', times(5, 1))
    expect(bench.placing('a')).toMatchObject({ rank: 1, flags: [] })
    expect(bench.placing('a').trust_score).toBeGreaterThan(0.95)
  })

  it('from one router of several convince only that router', () => {
    const bench = new Bench(['a'])
    bench.score('a', 0.9)
    for (const router of ['r1', 'r2', 'r3']) bench.report(router, 'a', mixed(50, 0.9))
    bench.report('r1', 'a', times(10, 0))
    expect(['r1', 'r2', 'admin'].map((asker) => bench.placing('a', asker).flags.includes('degrading'))).toEqual([
      true,
      false,
      false,
    ])
    bench.report('r2', 'a', times(10, 0))
    expect(bench.placing('a').flags).toContain('degrading')
  })

  it('are not recent when their sender dates them long ago', () => {
    const bench = new Bench(['a'])
    bench.report('r1', 'a', mixed(100, 0.9))
    bench.report('r1', 'a', times(10, 0), { observed_at: bench.time - 10 * DAY_MS })
    expect(bench.placing('a').flags).toEqual([])
  })

  it('that are retryable errors tell of availability, for a day or two, and not of quality', () => {
    const bench = new Bench(['a', 'b'])
    bench.score('a', 0.9)
    bench.score('b', 0.7)
    const { quality } = bench.placing('a')
    bench.report('r1', 'a', times(10, undefined))
    expect(bench.placing('a', 'r1')).toMatchObject({ quality, availability: 0, flags: ['unavailable'] })
    expect(bench.choose({ explore: false })).toMatchObject({ delegate_id: 'b', fallbacks: ['a'] })
    expect(bench.choose({ explore: false }, 'r2').delegate_id).toBe('a')
    bench.advanceClock(2 * DAY_MS)
    expect(bench.choose({ explore: false }).delegate_id).toBe('a')
  })
})
