// Laws 1 to 3: better results never give a worse score.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import * as any from './laws-arbitraries.ts'
import { expectNotBelow, forAll, law, TOLERANCE } from './laws-checks.ts'
import { attested, CRASH, FAIL, HALF, isAttestation, PASS, reported, steady } from './laws-evidence.ts'

const { evidence } = any

const raised = (item, gain) => ({ ...item, score: any.rounded(Math.min(1, item.score + gain)) })

/** Puts a pass in place of every `nth` failure, from the first. */
function mended(item, nth) {
  let failures = 0
  const mend = (result) => ([FAIL, HALF, CRASH].includes(result) && failures++ % nth === 0 ? PASS : result)
  return { ...item, results: [...item.results].map(mend).join('') }
}

const nth = fc.constantFrom(1000, 7, 2, 1)

law('1, more success never lowers a delegate', ({ router, scores }) => {
  const expectNoFall = (after, before, id) => expectNotBelow(scores(after)[id], scores(before)[id], id)

  forAll('a pass in place of a failure', { evidence, report: any.anyReport(), nth }, ({ evidence, report, nth }) =>
    expectNoFall([...evidence, mended(report, nth)], [...evidence, report], report.delegate),
  )

  forAll(
    'a higher attested score',
    { evidence, claim: any.anyAttestation(), gain: any.percent(1, 50) },
    ({ evidence, claim, gain }) =>
      expectNoFall([...evidence, raised(claim, gain)], [...evidence, claim], claim.delegate),
  )

  const successes = fc
    .tuple(any.reporter, any.delegate, fc.constantFrom(1, 5, 30, 300), any.days)
    .map(([by, id, count, days]) => reported(by, id, PASS.repeat(count), { days }))
  forAll('more successes', { evidence, successes }, ({ evidence, successes }) =>
    expectNoFall([...evidence, successes], evidence, successes.delegate),
  )

  const pool = [attested('a', 0.8), attested('b', 0.7)]

  it('attested at 0.80, with ever more live successes', () => {
    const after = (count) => [...pool, reported(router, 'a', PASS.repeat(count))]
    for (let count = 0; count < 60; count += 5) expectNoFall(after(count + 5), after(count), 'a')
  })

  it("a second lab's 0.95 leaves a 0.80 above a 0.70", () => {
    const { a, b } = scores([...pool, attested('a', 0.95, { by: 'i2' })])
    expect(a).toBeGreaterThan(b)
  })
})

law('2, order can only lower a score, and only by a recent fall', ({ router, placing, scores }) => {
  const record = {
    evidence,
    by: any.reporter,
    id: any.delegate,
    days: any.days,
    count: fc.constantFrom(60, 10, 200, 600),
    rate: any.percent(),
  }
  /** The score when these results, in some order, are all that the reporter has on the delegate. */
  function orders({ evidence, by, id, days, count, rate }) {
    const others = evidence.filter((item) => item.by !== by || item.delegate !== id)
    const passes = Math.round(rate * count)
    const scoreOf = (results) => scores([...others, reported(by, id, results, { days })])[id]
    return { passes, failures: FAIL.repeat(count - passes), scoreOf }
  }

  forAll(
    'no order beats a steady one',
    { ...record, lastShare: fc.oneof(any.percent(0, 10), any.percent()) },
    (drawn) => {
      const { passes, failures, scoreOf } = orders(drawn)
      const last = Math.round(passes * drawn.lastShare)
      const bunched = PASS.repeat(passes - last) + failures + PASS.repeat(last)
      expectNotBelow(scoreOf(steady(passes, drawn.count)), scoreOf(bunched), 'steady, against bunched failures')
    },
  )

  forAll('orders with no fall score alike', record, (drawn) => {
    const { passes, failures, scoreOf } = orders(drawn)
    const [even, rising] = [steady(passes, drawn.count), failures + PASS.repeat(passes)].map(scoreOf)
    expectNotBelow(even, rising, 'steady, against failures first')
    expectNotBelow(rising, even, 'failures first, against steady')
  })

  const halfPassed = fc
    .tuple(fc.integer({ min: 1, max: 70 }), any.days)
    .map(([passes, days]) => reported(router, 'a', steady(passes, 2 * passes), { days }))
  forAll(
    'a failure fades as a success does',
    { reports: fc.array(halfPassed, { minLength: 1, maxLength: 4 }) },
    ({ reports }) => {
      const { estimate } = placing(reports, 'a').quality
      expect(Math.abs(estimate - 0.5), `half of each age passed, but the estimate is ${estimate}`).toBeLessThanOrEqual(
        TOLERANCE,
      )
    },
  )

  it('40 passes, 350 failures and 10 passes are no better than 50 of 400, and below 360 of 400', () => {
    const { a, b, c } = scores([
      reported(router, 'a', PASS.repeat(40) + FAIL.repeat(350) + PASS.repeat(10)),
      reported(router, 'b', steady(360, 400)),
      reported(router, 'c', steady(50, 400)),
    ])
    expect(a).toBeLessThan(b)
    expectNotBelow(c, a, 'steady, against bunched failures')
  })
})

law('3, a delegate that is never better does not rank above', ({ router, scores }) => {
  // Each pair has the same owners' evidence count for it.
  const pair = fc.constantFrom(['a', 'b'], ['b', 'a'], ['d', 'e'], ['e', 'd'])
  const gain = fc.oneof(fc.constant(0), any.percent(1, 50))
  const work = fc.array(fc.tuple(any.anyItem(fc.constant('both')), gain, nth), { minLength: 1, maxLength: 5 })
  const twins = fc.tuple(pair, work).map(([[worse, better], work]) =>
    work.flatMap(([item, gain, nth]) => [
      { ...item, delegate: worse },
      { ...(isAttestation(item) ? raised(item, gain) : mended(item, nth)), delegate: better },
    ]),
  )

  forAll('on the same work', { evidence, twins }, ({ evidence, twins }) => {
    const [worse, better] = twins.map(({ delegate }) => delegate)
    const all = scores([...evidence.filter(({ delegate }) => delegate !== worse && delegate !== better), ...twins])
    expectNotBelow(all[better], all[worse], `${better}, against ${worse}`)
  })

  it('attested alike, and far better live', () => {
    const { a, b } = scores([
      ...['a', 'b'].map((id) => attested(id, 0.6)),
      reported(router, 'a', steady(60, 100)),
      reported(router, 'b', steady(98, 100)),
    ])
    expectNotBelow(b, a, 'b, against a')
  })
})
