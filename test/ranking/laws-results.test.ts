// Laws 7 to 9: how one result counts, by its age, its outcome and its being a fallback.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { readMatrix } from '../../src/importers/observations/matrix.ts'
import { meanOf } from '../../src/simulation/arithmetic.ts'
import { describeShared, sharedPath } from '../support/shared.ts'
import * as any from './laws-arbitraries.ts'
import { expectInInterval, expectSameScores, forAll, law } from './laws-checks.ts'
import {
  attested,
  CRASH,
  DELEGATES,
  FAIL,
  interleave,
  OLDEST_DAYS,
  OUTAGE,
  PASS,
  reported,
  steady,
  UNGRADED,
} from './laws-evidence.ts'

const { evidence } = any

/** Leaves `report` as all that its reporter has on that delegate, so that none of its results is too far back to count. */
const withOnly = (evidence, report) => [
  ...evidence.filter(({ by, delegate }) => by !== report.by || delegate !== report.delegate),
  report,
]

law('7, a result has the age of its observed_at', ({ router, scores }) => {
  const expectAsIfTimely = (evidence) => expectSameScores(scores(evidence), scores(evidence, { isTimely: true }))

  forAll('evidence that is logged late, in any order, counts as if logged on its day', { evidence }, ({ evidence }) =>
    expectAsIfTimely(evidence),
  )

  const backfill = fc
    .tuple(any.anyReport(), any.percent(), fc.constantFrom(600, 100, 900), fc.integer({ min: 1, max: OLDEST_DAYS }))
    .map(([report, rate, count, days]) => [
      { ...report, days: 0 },
      { ...report, days, results: steady(Math.round(rate * count), count) },
    ])
  forAll('older results neither displace nor fade newer ones', { evidence, backfill }, ({ evidence, backfill }) =>
    expectAsIfTimely([...evidence, ...backfill]),
  )

  it("200 results today at 0.95 outweigh 600 of last year's at 0.3 that are logged after them", () => {
    const evidence = [
      reported(router, 'a', steady(190, 200)),
      reported(router, 'a', steady(180, 600), { days: OLDEST_DAYS }),
    ]
    expectAsIfTimely(evidence)
    expect(scores(evidence).a).toBeGreaterThan((0.95 + 0.3) / 2)
  })
})

law('8, a task that the delegate failed to do is a failure', ({ router, placing, scores }) => {
  const graded = any.anyReport().map((report) => ({ ...report, results: report.results.replaceAll(UNGRADED, FAIL) }))
  forAll(
    'a crash counts as a score of 0, where every call is graded',
    { evidence, report: graded },
    ({ evidence, report }) => {
      const crashing = { ...report, results: report.results.replaceAll(FAIL, CRASH) }
      expectSameScores(scores(withOnly(evidence, crashing)), scores(withOnly(evidence, report)))
    },
  )

  const outages = { evidence, report: any.anyReport(), count: fc.integer({ min: 1, max: 300 }) }
  forAll('being unavailable changes no score', outages, ({ evidence, report, count }) => {
    const interrupted = { ...report, results: interleave(report.results, OUTAGE.repeat(count)) }
    expectSameScores(scores(withOnly(evidence, interrupted)), scores(withOnly(evidence, report)))
  })

  const calls = {
    passes: fc.integer({ min: 5, max: 150 }),
    failures: fc.nat(150),
    ungraded: fc.nat(200),
    crashes: fc.nat(100),
  }
  forAll('quality is the share completed times the mean grade', calls, ({ passes, failures, ungraded, crashes }) => {
    const completed = interleave(UNGRADED.repeat(ungraded), steady(passes, passes + failures))
    const results = interleave(CRASH.repeat(crashes), completed)
    const quality = (completed.length / results.length) * (passes / (passes + failures))
    expectInInterval(quality, placing([reported(router, 'a', results)], 'a'))
  })

  const ungraded = any.anyReport().map((report) => ({ ...report, results: UNGRADED.repeat(report.results.length) }))
  forAll('ungraded calls alone give no score', { evidence, report: ungraded }, ({ evidence, report }) => {
    const others = evidence.filter(({ delegate }) => delegate !== report.delegate)
    expect(scores([...others, report])[report.delegate]).toBeNull()
  })

  it('240 of 300 with the rest runtime errors is below 270 of 300', () => {
    const { a, b } = scores([
      reported(router, 'a', steady(240, 300).replaceAll(FAIL, CRASH)),
      reported(router, 'b', steady(270, 300)),
    ])
    expect(a).toBeLessThan(b)
  })

  it('10 crashes in 10,000 ungraded calls cost next to nothing', () => {
    const after = (result) => {
      const calls = (UNGRADED.repeat(500) + result + UNGRADED.repeat(499)).repeat(10)
      return scores([reported(router, 'a', interleave(calls, steady(900, 1000)))])
    }
    const crashed = after(CRASH)
    expect(crashed.a).toBeGreaterThan(0.7)
    expectSameScores(crashed, after(UNGRADED))
  })
})

law("9, being a fallback changes nobody's score", ({ router, scores }) => {
  const fallback = fc
    .tuple(any.anyReport(), fc.constantFrom(1, 1, 3))
    .map(([report, times]) => ({ ...report, results: report.results.repeat(times), fallback: true }))
  const fallbacks = fc.array(fallback, { minLength: 1, maxLength: 4 })

  forAll('whatever its results', { evidence, earlier: fallbacks, later: fallbacks }, ({ evidence, earlier, later }) =>
    expectSameScores(scores([...earlier, ...evidence, ...later]), scores(evidence)),
  )

  describeShared('real results', () => {
    it('five agents, each handed the tasks that those before it failed', async () => {
      const { scores: matrix } = await readMatrix(sharedPath('real/matrix/swebench_verified.csv'), console.warn)
      const best = matrix.toSorted((a, b) => meanOf(b) - meanOf(a)).slice(0, DELEGATES.length)
      const rows = best.map((row, place) => ({ id: DELEGATES[place], row }))
      const reports = rows[0].row.flatMap((_, task) => {
        const last = rows.findIndex(({ row }) => row[task] === 1)
        return rows
          .slice(0, last < 0 ? undefined : last + 1)
          .map(({ id, row }, attempt) => reported(router, id, row[task] ? PASS : FAIL, { fallback: attempt > 0 }))
      })
      const claims = rows.map(({ id, row }) => attested(id, meanOf(row)))
      const firstAttempts = reports.filter(({ fallback }) => !fallback)
      expectSameScores(scores([...claims, ...reports]), scores([...claims, ...firstAttempts]))
    })
  })
})
