// What any good rule for decisions does. The simulations measure how well this one routes.
import { describe, expect, it } from 'vitest'
import { IncrementalRanker } from '../../src/ranking/incremental/ranker.ts'
import { Random } from '../../src/simulation/random.ts'
import { Bench, drawn, idsOf, market, mixed, SKILL, times } from './support.ts'

/** The picks of `count` logged decisions by r1. It reports on each if there are `qualities`. */
function routed(bench, count, qualities, seed = 0, filters = {}) {
  const random = new Random(`tasks ${seed}`)
  return Array.from({ length: count }, () => {
    const id = bench.decide('r1', random.bytes(), filters)
    if (qualities) bench.report('r1', id, drawn(1, qualities[id], random))
    return id
  })
}

const shareOf = (picks, id) => picks.filter((pick) => pick === id).length / picks.length
const overSeeds = (picksOf) => [0, 1, 2, 3, 4].flatMap(picksOf)

describe('a decision', () => {
  it('takes the first in the ranking when it may not explore', () => {
    expect(market().choose({ explore: false, exclude: ['best'] })).toEqual({
      delegate_id: 'unpriced',
      fallbacks: ['cheap', 'fast', 'poor'],
      basis: 'best',
      low: market().placing('unpriced', 'r1').trust_score,
    })
  })

  it('mostly takes the cheapest that is good enough, when asked for cost', () => {
    const bench = market()
    const exclude = ['unknown']
    bench.report('r1', 'unpriced', [1])
    expect(bench.shares({ strategy: 'cost', exclude }).cheap).toBeGreaterThan(0.8)
  })

  it('draws evenly with no evidence, whatever the cards say', () => {
    const bench = new Bench()
    bench.card('a', 'v1', 1)
    expect(bench.choose().basis).toBe('even')
    for (const share of Object.values(bench.shares())) expect(share).toBeCloseTo(1 / 3, 1)
  })

  it('shares the load among equals', () => {
    const bench = new Bench(['a', 'b', 'c', 'd'])
    for (const id of ['a', 'b', 'c']) bench.score(id, 0.8)
    bench.score('d', 0.6)
    const { d, ...equals } = bench.shares()
    for (const share of Object.values(equals)) expect(share).toBeGreaterThan(0.25)
    expect(d).toBeLessThan(0.05)
  })

  it.each([10, 1000])('comes to spend little on %i poor unknowns', (count) => {
    const bench = new Bench(['a', ...idsOf(count)])
    bench.score('a', 0.8)
    const qualities = { a: 0.8, ...Object.fromEntries(idsOf(count).map((id) => [id, 0.3])) }
    expect(shareOf(routed(bench, 1000, qualities).slice(500), 'a')).toBeGreaterThan(0.9)
  })

  it.each([
    ['attested', (bench, id, quality) => bench.score(id, quality)],
    ['observed', (bench, id, quality) => bench.report('r1', id, mixed(100, quality))],
  ])('keeps a new version of an %s 0.9 in work, against a 0.2', (_, measure) => {
    const qualities = { good: 0.9, poor: 0.2 }
    const picks = overSeeds((seed) => {
      const bench = new Bench(['good', 'poor'])
      for (const [id, quality] of Object.entries(qualities)) measure(bench, id, quality)
      bench.card('good', 'v2', 0.5)
      return routed(bench, 100, qualities, seed)
    })
    expect(shareOf(picks, 'good')).toBeGreaterThan(0.9)
  })

  it('stops exploring for a router that never scores', () => {
    const bench = new Bench(['known', ...idsOf(20)])
    bench.score('known', 0.5)
    const picks = routed(bench, 1000)
    expect(shareOf(picks.slice(0, 500), 'known')).toBeLessThan(1)
    expect(shareOf(picks.slice(500), 'known')).toBeGreaterThan(0.97)
  })

  it('does not offer a delegate that has just fallen as its first fallback', () => {
    const bench = new Bench(['fallen', 'second', 'third'])
    for (const [id, rate] of Object.entries({ fallen: 0.95, second: 0.6, third: 0.5 }))
      bench.report('r1', id, mixed(300, rate))
    bench.report('r1', 'fallen', times(4, 0))
    expect(bench.shares().second).toBeGreaterThan(0.9)
    const { fallbacks } = Array.from({ length: 20 }, () => bench.choose()).find(
      ({ delegate_id }) => delegate_id === 'second',
    )
    expect(fallbacks).toEqual(['third', 'fallen'])
  })

  it('is the same whatever was asked before', () => {
    const bench = new Bench(['a', 'b'])
    bench.score('a', 0.85)
    bench.score('b', 0.8)
    bench.choose({}, 'r1')
    bench.report('r1', 'a', times(12, undefined))
    const random = new Random('seeds')
    for (let decision = 0; decision < 20; decision++) {
      const context = { ...bench.context('r2'), seed: random.bytes(), latest: bench.state }
      const choiceOf = (ranker) => ranker.choose({ skill: SKILL }, context)
      expect(choiceOf(bench.ranker)).toEqual(choiceOf(new IncrementalRanker(bench.state)))
    }
  })

  it.each([
    ['time out', undefined],
    ['score 0', 0],
  ])('goes back to the best soon after all of them %s together', (_, score) => {
    const qualities = { a: 0.9, b: 0.87, c: 0.4 }
    const picks = overSeeds((seed) => {
      const bench = new Bench(Object.keys(qualities))
      for (const [id, rate] of Object.entries(qualities)) bench.report('r1', id, mixed(100, rate))
      for (let task = 0; task < 150 + seed; task++) bench.report('r1', bench.decide('r1'), [score])
      return routed(bench, 100, qualities, seed)
    })
    expect(shareOf(picks, 'c')).toBeLessThan(0.1)
  })

  it('learns the price of a good delegate whose attestation gives none', () => {
    const prices = { dear: 1, cheap: 0.1 }
    const bench = new Bench(Object.keys(prices))
    bench.score('dear', 0.9)
    bench.score('cheap', 0.87)
    const picks = mixed(100, 0.9).map((score) => {
      const id = bench.decide('r1', undefined, { strategy: 'cost' })
      bench.report('r1', id, [score], { cost_usd: prices[id] })
      return id
    })
    expect(shareOf(picks, 'cheap')).toBeGreaterThan(0.8)
  })

  describe('under min_trust, after a bad run of a delegate whose record passes', () => {
    const floor = { min_trust: 0.7 }
    const qualities = { good: 0.95, fair: 0.8, poor: 0.6 }

    function afterBadRun() {
      const bench = new Bench(Object.keys(qualities))
      for (const [id, rate] of Object.entries(qualities)) bench.report('r1', id, mixed(300, rate))
      bench.report('r1', 'good', times(12, 0))
      expect(bench.placing('good', 'r1').trust_score).toBeLessThan(0.7)
      return bench
    }

    it('retries it after a rest, and gives it its work back if it has recovered', () => {
      const picks = routed(afterBadRun(), 500, qualities, 0, floor)
      expect(picks.slice(0, 5)).toEqual(times(5, 'fair'))
      expect(shareOf(picks.slice(300), 'good')).toBeGreaterThan(0.9)
      expect(picks).not.toContain('poor')
    })

    it('seldom retries it if it has not', () => {
      const picks = routed(afterBadRun(), 500, { ...qualities, good: 0 }, 0, floor)
      expect(shareOf(picks, 'good')).toBeLessThan(0.015)
    })

    it('retries it after a minute where there is no other', () => {
      const bench = afterBadRun()
      const query = { ...floor, delegates: ['good'] }
      expect(() => bench.choose(query)).toThrow(/min_trust/)
      bench.advanceClock(60_000)
      expect(bench.choose(query)).toMatchObject({ delegate_id: 'good', basis: 'retry' })
      bench.report('r1', 'good', [0])
      expect(() => bench.choose(query)).toThrow(/min_trust/)
    })

    it('calls that a retry, and never makes it without exploring, or as a fallback', () => {
      const bench = afterBadRun()
      bench.report('r1', 'fair', mixed(500, 0.8))
      const choices = Array.from({ length: 50 }, () => bench.choose(floor))
      expect(new Set(choices.filter(({ delegate_id }) => delegate_id === 'good').map(({ basis }) => basis))).toEqual(
        new Set(['retry']),
      )
      expect(choices.flatMap(({ fallbacks }) => fallbacks)).not.toContain('good')
      expect(bench.shares({ ...floor, explore: false }).good).toBe(0)
    })
  })

  it('orders fallbacks by how they have done as fallbacks, which changes no score', () => {
    const bench = new Bench(['first', 'alike', 'different'])
    for (const [id, score] of Object.entries({ first: 0.8, alike: 0.75, different: 0.7 })) bench.score(id, score)
    const scores = () => bench.ranking('r1').map(({ trust_score }) => trust_score)
    const before = scores()
    expect(bench.choose({ explore: false }).fallbacks).toEqual(['alike', 'different'])
    bench.report('r1', 'alike', mixed(40, 0.1), { fallback: true })
    bench.report('r1', 'different', mixed(40, 0.6), { fallback: true })
    expect(bench.choose({ explore: false })).toMatchObject({ delegate_id: 'first', fallbacks: ['different', 'alike'] })
    expect(bench.shares({ task_id: 'failed', exclude: ['first'] }).different).toBeGreaterThan(0.8)
    expect(scores()).toEqual(before)
  })

  it.each([
    [{ min_trust: 0.99 }, /min_trust 0.99 rules out the last 6 delegates/],
    [{ issuer: 'i2', max_latency_ms: 1 }, /max_latency_ms 1 rules out the last delegate/],
    [{ trust_domain: 'lab' }, /trust_domain "lab"/],
    [{ issuer: 'i2', exclude: ['cheap'] }, /^exclude rules out/],
    [{}, /the contract \(max_cost_usd\) rules out/],
  ])('names what emptied the pool, given %o', (query, message) => {
    expect(() => market().choose(query, 'r1', () => 'max_cost_usd')).toThrow(
      expect.objectContaining({ code: 'EMPTY_POOL', message: expect.stringMatching(message) }),
    )
  })
})
