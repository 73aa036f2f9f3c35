import { describe, expect, it } from 'vitest'
import { summariseObservations } from '../../src/ranking/rule2/scores/summary.ts'
import { Bench, idsOf, market, SKILL } from './support.ts'

describe('a ranking', () => {
  it.each([
    [{}, 'best unpriced cheap fast poor unknown'],
    [{ strategy: 'cost' }, 'cheap fast best unpriced poor unknown'],
    [{ strategy: 'latency' }, 'fast cheap best unpriced poor unknown'],
    [{ strategy: 'balanced' }, 'fast cheap best unpriced poor unknown'],
    [{ strategy: 'cost', min_trust: 0 }, 'poor cheap fast best unpriced'],
    [{ min_trust: 0.82 }, 'best unpriced'],
    [{ max_cost_usd: 0.15 }, 'cheap fast poor'],
    [{ max_latency_ms: 100 }, 'fast poor'],
    [{ min_claim_type: 'issuer_attested' }, 'best unpriced cheap fast'],
    [{ min_claim_type: 'externally_benchmarked', max_cost_usd: 0.5 }, 'cheap'],
    [{ issuer: 'i2' }, 'cheap'],
    [{ benchmark: 'main' }, 'best unpriced cheap'],
    [{ delegates: ['unknown', 'fast', 'fast', 'r1'] }, 'fast unknown'],
  ])('with %o is %s', (filters, order) => expect(market().order(filters).join(' ')).toBe(order))

  it('pages through a large pool under any strategy, with the best registered last', () => {
    const ids = idsOf(400)
    const bench = new Bench(ids)
    for (const [place, id] of ids.entries())
      bench.score(id, id === 'd399' ? 0.9 : 0.7 + (place % 7) / 50, { cost_per_call_usd: place % 5 })
    expect(bench.order()[0]).toBe('d399')
    for (const strategy of ['quality', 'cost']) {
      const page = (offset) =>
        bench.ranker.rank({ skill: SKILL, strategy }, { ...bench.context(), offset, limit: 40 }).delegates
      expect(Array.from({ length: 10 }, (_, place) => page(40 * place)).flat()).toEqual(
        bench.rank({ strategy }).delegates,
      )
      const isFound = (id) => id.endsWith('7')
      const rows = bench.rank({ strategy }).delegates.map(({ lineage: _lineage, ...row }) => row)
      const found = bench.ranker.search(
        { skill: SKILL, strategy },
        { ...bench.context(), offset: 30, limit: 25 },
        isFound,
      )
      expect(found).toMatchObject({ total: 400, matches: 40 })
      expect(found.delegates).toEqual(rows.filter(({ delegate_id }) => isFound(delegate_id)).slice(30))
    }
  })

  it("keeps a router to its trust domain and its delegates' peers", () => {
    const bench = new Bench()
    for (const id of ['b', 'c']) bench.append({ kind: 'amendment', id, trust_domain: 'lab' })
    bench.append({
      kind: 'card',
      delegate_id: 'c',
      card: { model_version: 'v1', trusted_peers: ['default'], capabilities: [{ name: SKILL }] },
    })
    expect(bench.order({}, 'r1')).toEqual(['a'])
    bench.append({ kind: 'peering', trust_domain: 'default', trusted_peers: ['lab'] })
    expect([bench.order({}, 'r1'), bench.order({ trust_domain: 'lab' }, 'r1'), bench.order()]).toEqual([
      ['a', 'c'],
      ['b', 'c'],
      ['a', 'b', 'c'],
    ])
    expect(bench.rank({}, 'r1').notes[0]).toMatch(/^1 delegate is left out/)
  })

  it('returns the same lineage object while a delegate is unchanged', () => {
    const bench = market()
    const { lineage } = bench.placing('best')
    bench.report('r1', 'poor', [1])
    bench.join('late')
    expect(bench.placing('best').lineage).toBe(lineage)
  })
})

describe('a summary of observations', () => {
  const summarise = (sources, includeSelfReported = false) => {
    const { state } = new Bench()
    const statsByRecord = sources.map(([reporter, count, sum]) => ({ reporter, count, sum }))
    return summariseObservations(state, {
      delegate: state.parties.get('a'),
      sources: statsByRecord,
      includeSelfReported,
    })
  }

  it("is one router's plain mean", () => {
    expect(
      summarise([
        ['r1', 40, 30],
        ['a', 900, 900],
      ]),
    ).toMatchObject({ quality_score: 0.75, sample_size: 40, self_reported_share: 0 })
  })

  it('caps a flood, from a router or from the delegate', () => {
    const summary = summarise(
      [
        ['r1', 100, 50],
        ['r2', 100, 50],
        ['r3', 1e5, 1e5],
        ['a', 1e5, 1e5],
      ],
      true,
    )
    expect(summary.quality_score).toBeLessThan(0.6)
    expect(summary.sample_size).toBe(353)
    expect(summary.self_reported_share).toBeCloseTo(0.5)
  })

  it('says why there is nothing to attest', () => {
    expect(() => summarise([['a', 9, 9]])).toThrow(/all 9 observations of "a" are self-reported/)
    expect(() => summarise([])).toThrow(/no scored observations/)
  })
})
