// Laws 4 and 5: which benchmarks count, and on whose scale a score is given.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { onEasierWork } from '../../src/simulation/arithmetic.ts'
import * as any from './laws-arbitraries.ts'
import { expectInInterval, expectSameScores, forAll, law } from './laws-checks.ts'
import { attested, DELEGATES, isAttestation, ownerOf, reported, steady } from './laws-evidence.ts'

const { evidence } = any

law("4, a benchmark that only one delegate took changes nobody's score", ({ ranking, scores }) => {
  const shared = fc
    .tuple(fc.shuffledSubarray(DELEGATES, { minLength: 2, maxLength: 2 }), any.percent(), any.percent(), any.benchmark)
    .map(([[id, other], score, otherScore, benchmark]) => [
      attested(id, score, { benchmark }),
      attested(other, otherScore, { benchmark }),
    ])
  const alone = fc.record({ by: any.issuer, score: any.percent(), samples: any.samples, days: any.days })

  forAll('if it has taken a shared one', { evidence, shared, alone }, ({ evidence, shared, alone }) => {
    const before = [...evidence, ...shared]
    expectSameScores(scores([...before, { ...alone, delegate: shared[0].delegate, benchmark: 'solo' }]), scores(before))
  })

  it('a 0.9 that takes a hard benchmark alone stays ahead of a 0.7, and a note says so', () => {
    const before = [attested('a', 0.9), attested('b', 0.7)]
    const after = [...before, attested('a', 0.2, { benchmark: 'solo' })]
    expectSameScores(scores(after), scores(before))
    expect(ranking(after).notes).toContainEqual(expect.stringContaining('solo'))
  })
})

law("5, scores are on one benchmark's scale, which the answer names", ({ router, ranking, placing }) => {
  // Whether an owner's word on its own delegate counts depends on who asks, so there is none here.
  const independent = evidence.map((items) => items.filter(({ by, delegate }) => ownerOf(by) !== ownerOf(delegate)))

  function reachOf(evidence, benchmark) {
    const claims = evidence.filter((item) => item.benchmark === benchmark)
    const count = (of) => new Set(claims.map(of)).size
    return { benchmark, owners: count(({ by }) => ownerOf(by)), takers: count(({ delegate }) => delegate) }
  }

  forAll(
    'the one that most owners attest, then that most delegates took',
    { evidence: independent },
    ({ evidence }) => {
      const byReach = (a, b) => b.owners - a.owners || b.takers - a.takers
      const reaches = any.BENCHMARKS.map((benchmark) => reachOf(evidence, benchmark)).sort(byReach)
      // A benchmark with one taker is law 4's.
      fc.pre(reaches[0].takers > 1)
      const leaders = reaches.filter((reach) => byReach(reach, reaches[0]) === 0)
      expect(leaders.map(({ benchmark }) => ({ source: 'attestations', benchmark, pinned: false }))).toContainEqual(
        ranking(evidence).scale,
      )
    },
  )

  forAll('unless an admin pins one', { evidence: independent, pinned: any.benchmark }, ({ evidence, pinned }) => {
    fc.pre(reachOf(evidence, pinned).takers > 1)
    expect(ranking(evidence, { pinned }).scale).toEqual({ source: 'attestations', benchmark: pinned, pinned: true })
  })

  forAll("routers' tasks, where nothing is attested", { evidence }, ({ evidence }) => {
    const { scale } = ranking(evidence.filter((item) => !isAttestation(item)))
    expect(scale).toEqual({ source: 'observations', benchmark: null, pinned: false })
  })

  const sources = {
    truth: any.qualities,
    live: fc.constantFrom(0, -1, 1),
    pinned: fc.option(any.benchmark, { nil: undefined }),
  }
  forAll(
    'where all sources agree but for difficulty, an interval holds the score on that benchmark',
    sources,
    ({ truth, live, pinned }) => {
      const on = (id, benchmark) => any.rounded(onEasierWork(truth[id], any.EASIER[benchmark]))
      const evidence = DELEGATES.flatMap((id) => [
        ...any.BENCHMARKS.map((benchmark) => attested(id, on(id, benchmark), { benchmark })),
        attested(id, truth[id], { by: 'i2' }),
        reported(router, id, steady(Math.round(100 * onEasierWork(truth[id], live)), 100)),
      ])
      const { delegates } = ranking(evidence, { pinned })
      for (const row of delegates.filter(({ delegate_id }) => delegate_id in truth))
        expectInInterval(on(row.delegate_id, pinned ?? 'main'), row)
    },
  )

  it('attested at 0.61 and observed at 0.59 is about 0.6, whatever easier benchmark others took', () => {
    const evidence = [
      ...['i1', 'i2'].map((by) => attested('a', 0.61, { by })),
      reported(router, 'a', steady(118, 200)),
      ...['b', 'c'].map((id) => attested(id, 0.6)),
      ...['b', 'c', 'd', 'e'].map((id) => attested(id, 0.98, { benchmark: 'easy' })),
    ]
    expectInInterval(0.6, placing(evidence, 'a'))
  })
})
