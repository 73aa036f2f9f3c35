// Results on different sets of tasks that go by one benchmark's name.
import { describe, expect, it } from 'vitest'
import { statusOf } from '../../src/state/attestations/attestations.ts'
import { Bench, mixed, SKILL } from './support.ts'

const WHOLE = { task_set: 'whole' }
const CHOSEN = { task_set: 'chosen', sample_size: 218 }
const estimate = (bench, id) => bench.placing(id).quality.estimate
const statuses = (bench, ...ids) =>
  ids.map((id) => statusOf(bench.state, bench.state.attestations(SKILL).get(id), bench.time).status)

function leaderboard(set = WHOLE) {
  const bench = new Bench(['a', 'b', 'c', 'weak', 'friend'])
  for (const [id, score] of Object.entries({ a: 0.75, b: 0.6, c: 0.45 })) bench.score(id, score, set)
  return bench
}

describe.each([
  ['has a digest', WHOLE],
  ['has none', {}],
])('a chosen subset does not lead, where the whole %s', (_, whole) => {
  it("beside the delegate's result on the whole, which it does not supersede", () => {
    const bench = leaderboard(whole)
    const first = bench.score('weak', 0.35, whole)
    const before = bench.placing('weak').trust_score
    const second = bench.score('weak', 0.8, CHOSEN)
    expect(statuses(bench, first, second)).toEqual(['counts', 'counts'])
    expect(bench.placing('weak').trust_score).toBe(before)
  })

  it('as its only result, which counts as the least that it proves', () => {
    const bench = leaderboard(whole)
    bench.score('weak', 0.8, CHOSEN)
    expect(bench.order().slice(0, 4)).toEqual(['a', 'b', 'c', 'weak'])
    expect(bench.placing('weak').lineage.attestations).toMatchObject([
      { counted_as: 0.3488, discounts: expect.arrayContaining(['smaller_set']) },
    ])
    expect(bench.rank().notes).toEqual([expect.stringContaining('another set of tasks')])
  })

  it('under the name that an import gives a partial run', () => {
    const bench = leaderboard(whole)
    for (const id of ['weak', 'friend']) {
      bench.score(id, 0.8, { ...CHOSEN, benchmark: 'main (partial, 218 tasks)' })
      expect(bench.order().slice(0, 3)).toEqual(['a', 'b', 'c'])
    }
  })

  it('when a second delegate takes it too, or a router reports a success', () => {
    const bench = leaderboard(whole)
    for (const id of ['weak', 'friend']) bench.score(id, 0.8, CHOSEN)
    bench.report('r1', 'weak', [1])
    expect(bench.order().slice(0, 3)).toEqual(['a', 'b', 'c'])
    expect(bench.rank().scale.benchmark).toBe('main')
  })
})

it('two delegates that took both sets link them, and a result on the smaller is then rescaled', () => {
  const bench = leaderboard()
  const easier = { task_set: 'easier', sample_size: 200 }
  for (const [id, score] of Object.entries({ a: 0.9, b: 0.82, weak: 0.82 })) bench.score(id, score, easier)
  bench.score('friend', 0.3, WHOLE)
  expect(estimate(bench, 'weak')).toBeCloseTo(0.6, 1)
  expect(bench.rank().notes).toEqual([])
})

it('a benchmark that grows keeps its ranking while the delegates move to the new set', () => {
  const bench = leaderboard()
  for (const [id, score] of Object.entries({ c: 0.45, a: 0.75, b: 0.6 })) {
    bench.card(id, 'v2', 0.5)
    bench.score(id, score, { task_set: 'grown', sample_size: 520 })
    expect(bench.order().slice(0, 3)).toEqual(['a', 'b', 'c'])
    expect(estimate(bench, 'b')).toBeGreaterThan(0.57)
  }
  expect(estimate(bench, 'b')).toBeCloseTo(0.6, 2)
})

it('a run in a file of its own that lacks two tasks loses no more than those', () => {
  const bench = leaderboard()
  bench.score('weak', 0.7, { task_set: 'all but two', sample_size: 498 })
  expect(estimate(bench, 'weak')).toBeCloseTo(0.696, 2)
})

it('a claim with no digest is on the commonest set, and so is a pinned scale', () => {
  const [bench, plain] = [leaderboard(), leaderboard({})]
  for (const one of [bench, plain]) {
    one.score('weak', 0.5, { sample_size: 100 })
    one.setPolicy({ scales: [{ skill: SKILL, benchmark: 'main' }] })
  }
  expect(bench.rank()).toEqual(plain.rank())
  expect(bench.rank()).toMatchObject({ scale: { benchmark: 'main', pinned: true }, notes: [] })
})

it('a claim with no digest and one on a set of about its size supersede each other', () => {
  const bench = leaderboard()
  const ids = [bench.score('weak', 0.3), bench.score('weak', 0.4, WHOLE), bench.score('weak', 0.8, CHOSEN)]
  expect(statuses(bench, ...ids)).toEqual(['superseded', 'counts', 'counts'])
  ids.push(bench.score('weak', 0.5))
  expect(statuses(bench, ...ids)).toEqual(['superseded', 'superseded', 'counts', 'counts'])
})

it("lineage counts an issuer's runs of the version on any set, revoked or not", () => {
  const bench = leaderboard()
  bench.score('weak', 0.1)
  bench.card('weak', 'v2', 0.5)
  bench.revoke('weak', bench.score('weak', 0.3, WHOLE))
  bench.score('weak', 0.35, { ...WHOLE, valid_from: bench.time - 1000 })
  bench.score('weak', 0.8, CHOSEN)
  bench.score('weak', 0.4, WHOLE)
  bench.score('weak', 0.99, { ...WHOLE, issuer: 'i2' })
  const runsBy = (name) => bench.placing('weak').lineage.attestations.find(({ issuer }) => issuer === name).runs
  expect(runsBy('i1')).toEqual({ count: 4, low: 0.3, high: 0.8 })
  expect(runsBy('i2')).toEqual({ count: 1, low: 0.99, high: 0.99 })
})

it('a version that has never been live changes no decision', () => {
  const [bench, plain] = [leaderboard(), leaderboard()]
  for (const one of [bench, plain]) one.report('r1', 'weak', mixed(3, 0.7))
  const claim = { id: 'candidate', claim_type: 'externally_benchmarked', benchmark: 'main', valid_from: bench.time }
  const target = { delegate_id: 'weak', skill: SKILL, model_version: 'v9', issuer: 'i1', did: 'did:example:i1' }
  bench.append({ kind: 'attestation', ...target, claim: { ...claim, quality_score: 0, sample_size: 500 }, jws: '' })
  expect(bench.shares()).toEqual(plain.shares())
})
