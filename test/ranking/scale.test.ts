// Large pools and long logs: slices of work, the index, the panel, the fit's steps, and memory.
import { deepStrictEqual } from 'node:assert'
import { expect, it, vi } from 'vitest'
import { DAY_MS, dayOf } from '../../src/protocol/values.ts'
import { Mask } from '../../src/ranking/index/columns.ts'
import { Random } from '../../src/simulation/random.ts'
import * as reference from './reference.ts'
import { Bench, idsOf, mixed, SKILL, times } from './support.ts'

function attestedPool(count) {
  const ids = idsOf(count)
  const bench = new Bench(ids)
  for (const [place, id] of ids.entries()) bench.score(id, 0.6 + (place % 31) / 100)
  return { bench, ids }
}

function expectExact(bench) {
  for (const id of ['admin', 'r1']) {
    const context = { ...bench.context(id), limit: 200 }
    const query = { skill: SKILL }
    const view = reference.viewOf(bench.state, SKILL, bench.time, context.asker)
    deepStrictEqual(bench.ranker.rank(query, context), reference.rank(view, query, context))
  }
}

const prepare = (bench, time = bench.time, skill = SKILL) => bench.ranker.prepare(skill, time, bench.context().asker)

function slicesOf(bench) {
  let count = 0
  for (const work = prepare(bench); work && !work.next().done; ) count++
  return count
}

it('filters and counts a large, changing pool as a plain scan does', () => {
  const random = new Random('filters')
  const ids = idsOf(700)
  const bench = new Bench(ids)
  const upTo = (limit) => Math.floor(random.between(0, limit))
  const attest = (id) =>
    bench.score(id, upTo(40) / 40, {
      cost_per_call_usd: upTo(5) > 0 ? upTo(60) / 10 : undefined,
      latency_p50_ms: upTo(5000),
    })
  for (const id of ids.slice(30)) attest(id)
  for (let round = 0; round < 40; round++) {
    for (let change = 0; change < 30; change++) attest(ids[upTo(ids.length)])
    bench.append({ kind: 'status', id: ids[round], status: 'suspended' })
    bench.join(`late-${round}`)
    attest(`late-${round}`)
    const all = bench.ranker.search({ skill: SKILL }, { ...bench.context(), limit: 1000 }).delegates
    const some = all[upTo(all.length / 2)]
    const bounds = { min_trust: some.trust_score, max_cost_usd: upTo(60) / 10, max_latency_ms: all[0].latency_ms }
    const filters = Object.fromEntries(Object.entries(bounds).filter(() => upTo(3) > 0))
    const { min_trust = -1, max_cost_usd = Infinity, max_latency_ms = Infinity } = filters
    const passing = all.filter(
      ({ trust_score, cost_per_call_usd, latency_ms }) =>
        (trust_score ?? -1) >= min_trust &&
        (cost_per_call_usd ?? Infinity) <= max_cost_usd &&
        (latency_ms ?? Infinity) <= max_latency_ms,
    )
    const rank = (more, limit) =>
      bench.ranker.rank({ skill: SKILL, ...filters, ...more }, { ...bench.context(), limit })
    const idsIn = (rows) => rows.map(({ delegate_id }) => delegate_id)
    const { total, delegates } = rank({}, 10)
    expect([total, idsIn(delegates)]).toEqual([passing.length, idsIn(passing.slice(0, 10))])
    const cheapest = (limit) => idsIn(rank({ strategy: 'cost' }, limit).delegates.slice(0, 10))
    expect(cheapest(10)).toEqual(cheapest(1000))
  }
})

it('has nothing to prepare for an unknown skill, a small pool or a small change', () => {
  const { bench } = attestedPool(600)
  expect(prepare(bench, bench.time, 'unknown')).toBeUndefined()
  expect(prepare(new Bench())).toBeUndefined()
  bench.rank()
  bench.report('r1', 'd500', [1])
  expect(prepare(bench)).toBeUndefined()
})

it.each([
  ['a new day', (bench) => bench.advanceClock(DAY_MS)],
  ['a new policy', (bench) => bench.setPolicy({ benchmarked_cap: 400 })],
  ['an overflowed journal', (bench) => bench.report('r1', 'd1', times(70_000, 1))],
  ["an issuer's suspension", (bench) => bench.append({ kind: 'status', id: 'i1', status: 'suspended' })],
  [
    'a scale that moves',
    (bench) => {
      for (const id of ['d1', 'd2', 'd3']) for (const issuer of ['i2', 'i3']) bench.score(id, 0.1, { issuer })
    },
  ],
])('prepares in slices when cold, and after %s', (_name, change) => {
  const { bench } = attestedPool(800)
  expect(slicesOf(bench)).toBeGreaterThan(1)
  change(bench)
  expect(slicesOf(bench)).toBeGreaterThan(1)
  expect(prepare(bench)).toBeUndefined()
  expectExact(bench)
})

it('has nothing left to prepare on a day that was prepared ahead, on either side of its midnight', () => {
  const { bench, ids } = attestedPool(800)
  for (const id of ids) bench.report('r1', id, [1, 0])
  expectExact(bench)
  const midnight = (dayOf(bench.time) + 1) * DAY_MS
  for (const _ of bench.ranker.prepareAhead(midnight)) {
    bench.report('r1', 'd7', [0])
    expect(prepare(bench)).toBeUndefined()
  }
  bench.score('d9', 0.99, { valid_until: midnight + 500 })
  bench.advanceClock(midnight - bench.time)
  for (const time of [midnight, midnight - 1, midnight])
    for (const asker of ['admin', 'r1'])
      expect(bench.ranker.prepare(SKILL, time, bench.context(asker).asker)).toBeUndefined()
  expectExact(bench)
  bench.advanceClock(1000)
  expectExact(bench)
})

it('prepares ahead the filters that are in use, and keeps them exact', () => {
  const { bench } = attestedPool(800)
  const query = { skill: SKILL, issuer: 'i2', min_trust: 0.3 }
  for (const id of ['d1', 'd2']) bench.score(id, 0.8, { issuer: 'i2' })
  bench.ranker.rank(query, bench.context())
  const midnight = (dayOf(bench.time) + 1) * DAY_MS
  Array.from(bench.ranker.prepareAhead(midnight))
  bench.score('d3', 0.8, { issuer: 'i2' })
  bench.advanceClock(midnight - bench.time)

  const fill = vi.spyOn(Mask.prototype, 'fill')
  const ranking = bench.ranker.rank(query, bench.context())
  expect(fill).not.toHaveBeenCalled()
  expect(ranking.total).toBe(3)
  const view = reference.viewOf(bench.state, SKILL, bench.time, bench.context().asker)
  deepStrictEqual(ranking, reference.rank(view, query, bench.context()))
})

it.each([
  ['is logged', true],
  ['gives way to another', false],
])('stays exact when a policy that was prepared ahead %s', (_name, isLogged) => {
  const { bench } = attestedPool(800)
  expectExact(bench)
  const policy = { ...bench.state.settings.policy, benchmarked_cap: 40 }
  Array.from(bench.ranker.prepareAhead(bench.time, policy))
  expectExact(bench)
  bench.score('d9', 0.99)
  bench.append({ kind: 'policy', policy: isLogged ? policy : { ...policy, benchmarked_cap: 90 } })
  expect(slicesOf(bench) > 0).toBe(!isLogged)
  expectExact(bench)
  bench.setPolicy({ benchmarked_cap: 400 })
  expectExact(bench)
})

it('stays exact whatever happens between slices, and ends however much is written', () => {
  const { bench, ids } = attestedPool(600)
  const random = new Random('slices')
  const anyId = () => ids[Math.floor(random.between(0, ids.length))]
  for (let round = 0; round < 3; round++) {
    bench.advanceClock(DAY_MS)
    const callers = [bench.time - DAY_MS, bench.time].map((time) => prepare(bench, time)).filter(Boolean)
    for (let slice = 0; !callers[slice % callers.length].next().done; slice++) {
      expect(slice).toBeLessThan(100)
      for (let write = 0; write < 300; write++) bench.report(`r${1 + (write % 2)}`, anyId(), mixed(2, round % 2))
      bench.score(anyId(), 0.3, { benchmark: `b${round}`, valid_until: bench.time + 1500 })
      bench.join(`late-${round}-${slice}`)
      if (round % 3 === 2 && slice === 1) expectExact(bench)
    }
    expectExact(bench)
    bench.advanceClock(2000)
    expectExact(bench)
  }
})

it('fills the heaviest that fall free when the heaviest delegates lose their evidence', () => {
  const ids = idsOf(200)
  const bench = new Bench(ids)
  const hard = ids.map((id, place) => {
    bench.score(id, 0.8, { sample_size: 500 - place })
    bench.report('r1', id, mixed(5, 0.8))
    return bench.score(id, 0.7 - place / 400, { benchmark: 'hard', sample_size: 500 - place })
  })
  for (const [place, id] of ids.slice(0, 150).entries()) {
    bench.revoke(id, hard[place])
    bench.report('r1', ids[199 - (place % 100)], [place % 2])
    if (place % 25 === 0) expectExact(bench)
  }
})

it('does not take a few results each, on many delegates, for easier work', () => {
  const bench = new Bench(idsOf(120))
  for (const [place, id] of idsOf(120).entries()) {
    bench.score(id, 0.8)
    bench.report(`r${1 + (place % 4)}`, id, [Number(place % 7 > 0)])
  }
  const discounts = bench.ranking().flatMap(({ lineage }) => lineage.observations.flatMap(({ discounts }) => discounts))
  expect(discounts).not.toContain('rescaled')
})

it('links routers to a benchmark by a few delegates, however many busier ones they share with each other', () => {
  const bench = new Bench([...idsOf(80), 'x', 'y'])
  for (const router of ['r1', 'r2']) for (const id of idsOf(80)) bench.report(router, id, mixed(60, 0.5))
  for (const id of ['x', 'y']) {
    bench.score(id, 0.8)
    bench.report('r1', id, mixed(40, 0.5))
  }
  expect(bench.rank().notes).toEqual([])
  expect(bench.placing('d0').quality.estimate).toBeGreaterThan(0.75)
})

it('soon allows for the hard work of a router that comes late to a large, busy skill', () => {
  const ids = idsOf(2000)
  const bench = new Bench(ids)
  for (const id of ids) {
    bench.score(id, 0.8)
    bench.report('r1', id, mixed(5, 0.8))
  }
  for (let round = 0; round < 10; round++) for (const id of ids.slice(0, 3)) bench.report('r2', id, mixed(5, 0.4))
  const [{ lineage }] = bench.rank({ delegates: ['d0'] }).delegates
  expect(lineage.observations.find(({ source }) => source === 'r2').counted_as).toBeGreaterThan(0.75)
})

it('keeps a state whose size follows its reporters, and not their observations', () => {
  const bench = new Bench(['a'])
  const sizeAfter = (router, count) => {
    for (let task = 0; task < count; task += 4) {
      bench.report(router, 'a', [1, undefined], { cost_usd: 0.5 })
      bench.report(router, 'a', [undefined], { outcome: 'ungraded', error: undefined })
      bench.report(router, 'a', [0], { fallback: true })
    }
    return JSON.stringify([...bench.state.tables.values()].map((table) => [...table])).length
  }
  const [full, tenTimes, twoRouters] = [sizeAfter('r1', 4000), sizeAfter('r1', 36_000), sizeAfter('r2', 4000)]
  expect(tenTimes / full).toBeLessThan(1.1)
  expect(twoRouters / full).toBeGreaterThan(1.7)
})

it('keeps a bounded number of small skills, and never drops a large one for them', () => {
  const { bench } = attestedPool(300)
  bench.rank()
  for (let card = 0; card < 5; card++) {
    const skills = Array.from({ length: 500 }, (_, place) => `skill-${card}-${place}`)
    const capabilities = skills.map((name) => ({ name }))
    bench.enrol(`many-${card}`, 'delegate')
    bench.append({ kind: 'card', delegate_id: `many-${card}`, card: { model_version: 'v1', capabilities } })
    for (const skill of skills) expect(bench.order({ skill })).toEqual([`many-${card}`])
  }
  expect(bench.ranker.asked).toHaveLength(1001)
  expect(slicesOf(bench)).toBe(0)
  expect(bench.order({ skill: 'skill-0-0' })).toEqual(['many-0'])
})
