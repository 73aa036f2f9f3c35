// Laws 6 and 10: what one source can do against the others.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import * as any from './laws-arbitraries.ts'
import { expectNotBelow, expectSameScores, forAll, law } from './laws-checks.ts'
import { attested, DELEGATES, FAIL, PASS, reported, steady } from './laws-evidence.ts'

/** The most that one owner can move a score, against two that agree on 200 tasks or more each. */
const MOST_MOVE = 0.1

law('6, disagreement widens an interval', ({ router, placing, scores }) => {
  /** In log-odds, since a dispute may also move the scale, and rates near 0 or 1 lie closer together. */
  const widthOf = (evidence) => {
    const { low, high } = placing(evidence, 'a').quality
    return Math.log((high * (1 - low)) / (low * (1 - high)))
  }
  const labs = (id, first, second, more) => [attested(id, first, more), attested(id, second, { ...more, by: 'i2' })]

  const dispute = {
    others: fc.array(any.percent(5, 95), { maxLength: 4 }),
    middle: any.percent(25, 75),
    apart: any.percent(1, 24),
    samples: any.samples,
    days: any.days,
  }
  forAll('two labs that differ, against two that agree midway', dispute, ({ others, middle, apart, ...more }) => {
    const agreed = others.flatMap((score, place) => labs(DELEGATES[place + 1], score, score, more))
    const width = (gap) => widthOf([...agreed, ...labs('a', middle - gap, middle + gap, more)])
    expectNotBelow(width(apart), width(0), 'the width in dispute')
  })

  const saying = (by, score, count, benchmark, days) =>
    by.startsWith('i')
      ? attested('subject', score, { by, benchmark, samples: count, days })
      : reported(by, 'subject', steady(Math.round(score * count), count), { days })
  const source = (score) => fc.tuple(score, fc.constantFrom(300, 10, 60), any.benchmark, any.days)
  const disagreeing = fc
    .tuple(
      fc.constantFrom('a', 'd'),
      fc.shuffledSubarray(['i1', 'i2', 'i3', 'r1', 'r2', 'r4'], { minLength: 2, maxLength: 3 }),
      fc.tuple(source(any.percent(0, 60)), source(any.percent(70, 100)), source(any.percent())),
    )
    .map(([delegate, parties, said]) => parties.map((by, place) => ({ ...saying(by, ...said[place]), delegate })))

  forAll(
    'and never puts a delegate below its worst source alone',
    { evidence: any.evidence, sources: disagreeing },
    ({ evidence, sources }) => {
      const id = sources[0].delegate
      // Scores can be compared only on one scale, which must not depend on the sources.
      const others = [attested('b', 0.7), attested('c', 0.5), ...evidence.filter(({ delegate }) => delegate !== id)]
      const scoreFrom = (some) => scores([...others, ...some], { pinned: 'main' })[id]
      const alone = sources.flatMap((source) => scoreFrom([source]) ?? [])
      fc.pre(alone.length > 1)
      expectNotBelow(scoreFrom(sources), Math.min(...alone), id)
    },
  )

  it("a second lab's 0.95, or 30 live successes, leave a 0.80 no lower", () => {
    const pool = [attested('a', 0.8), attested('b', 0.7)]
    for (const better of [attested('a', 0.95, { by: 'i2' }), reported(router, 'a', PASS.repeat(30))]) {
      const worst = Math.min(scores(pool).a, scores([pool[1], better]).a)
      expectNotBelow(scores([...pool, better]).a, worst, 'a')
    }
  })

  it('0.4 and 0.9 give a wider interval than 0.65 twice', () => {
    expect(widthOf(labs('a', 0.4, 0.9))).toBeGreaterThan(widthOf(labs('a', 0.65, 0.65)))
  })
})

law("10, no owner but the asker's moves a score far against two that agree", ({ scores }) => {
  function expectBounded(truth, witnesses, count, lies) {
    const honest = DELEGATES.flatMap((id) =>
      witnesses.map((by) =>
        by.startsWith('i')
          ? attested(id, truth[id], { by, samples: count })
          : reported(by, id, steady(Math.round(truth[id] * count), count)),
      ),
    )
    const pinned = witnesses.includes('i1') ? 'main' : undefined
    // Where only routers have measured, an attestation would change the scale.
    const told = pinned ? lies : lies.filter(({ results }) => results)
    expectSameScores(scores([...honest, ...told], { pinned }), scores(honest, { pinned }), MOST_MOVE)
  }

  const lie = fc.oneof(
    any.anyAttestation(any.delegate, fc.constant('rogue-issuer')),
    any.anyReport(any.delegate, fc.constantFrom('rogue-router', 'rogue-peer')),
  )
  const attack = {
    truth: any.qualities,
    witnesses: fc.constantFrom(['i1', 'i2'], ['i1', 'r2'], ['i1', 'r1'], ['r2', 'r3']),
    count: fc.constantFrom(200, 200, 400),
    lies: fc.array(lie, { minLength: 1, maxLength: 12, size: 'max' }),
  }
  forAll('whatever its issuer, router and delegate say', attack, ({ truth, witnesses, count, lies }) =>
    expectBounded(truth, witnesses, count, lies),
  )

  it('praising the worst and running down the rest, with a million samples and 600 reports', () => {
    const truth = { a: 0.3, b: 0.5, c: 0.9, d: 0.7, e: 0.6 }
    const lies = DELEGATES.flatMap((id) => [
      attested(id, Number(id === 'a'), { by: 'rogue-issuer', samples: 1_000_000 }),
      reported('rogue-router', id, (id === 'a' ? PASS : FAIL).repeat(600)),
    ])
    expectBounded(truth, ['i1', 'i2'], 200, lies)
  })
})
