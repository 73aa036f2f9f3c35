// How a fall or an outage shows in a ranking, and to whom.
import { describe, expect, it } from 'vitest'
import { DAY_MS } from '../../src/protocol/values.ts'
import { Random } from '../../src/simulation/random.ts'
import { Bench, drawn, mixed, times } from './support.ts'

const SEEDS = Array.from({ length: 25 * Number(process.env.RUNS ?? 1) }, (_, seed) => seed)

/** A delegate that has long been at 0.74, with a function that reports more of it at another rate. */
function established(seed) {
  const random = new Random(`fall ${seed}`)
  const bench = new Bench(['a'])
  const report = (count, rate) => bench.report('r1', 'a', drawn(count, rate, random))
  report(Math.floor(random.between(600, 700)), 0.74)
  return { bench, report }
}

/** How many times `degrading` is raised in the next 700 tasks. */
function raisings(seed, rate) {
  const { bench, report } = established(seed)
  const flagged = Array.from({ length: 175 }, () => {
    report(4, rate)
    return bench.placing('a').flags.includes('degrading')
  })
  return flagged.filter((isUp, place) => isUp && !flagged[place - 1]).length
}

const shareOf = (counts, wanted) => counts.filter((count) => count === wanted).length / counts.length

describe('a lasting fall from 0.74', () => {
  // Of 200 seeds, 196 raise it once and 4 twice: by a false alarm, or as old results leave just when it has risen.
  it('to 0.35 raises `degrading` once, and none at all does not', () => {
    const counts = SEEDS.map((seed) => raisings(seed, 0.35))
    expect(counts).not.toContain(0)
    expect(shareOf(counts, 1)).toBeGreaterThan(0.9)
    expect(
      shareOf(
        SEEDS.map((seed) => raisings(seed, 0.74)),
        0,
      ),
    ).toBeGreaterThan(0.9)
  })

  it('to 0.60 shows in the score within 500 tasks', () => {
    for (const seed of SEEDS) {
      const { bench, report } = established(seed)
      const before = bench.placing('a').trust_score
      report(500, 0.6)
      const { trust_score, quality } = bench.placing('a')
      expect(trust_score).toBeLessThan(before - 0.04)
      expect(quality.estimate).toBeLessThan((0.74 + 0.6) / 2 + 0.01)
    }
  })
})

describe('recent results', () => {
  it('demote a delegate after 10,000 successes, and restore it when it recovers', () => {
    const bench = new Bench(['a', 'b'])
    bench.report('r1', 'b', mixed(200, 0.8))
    bench.report('r1', 'a', [...times(10_000, 1), ...times(60, 0)])
    expect(bench.order()).toEqual(['b', 'a'])
    expect(bench.placing('a').flags).toContain('degrading')
    bench.report('r1', 'a', times(32, 1))
    expect(bench.placing('a')).toMatchObject({ rank: 1, flags: [] })
  })

  it.each([
    ['degrading', 0],
    ['unavailable', undefined],
  ])("from one router of several raise `%s` only for it, but are among everyone's alarms", (flag, score) => {
    const bench = new Bench(['a'])
    bench.score('a', 0.9)
    for (const router of ['r1', 'r2', 'r3']) bench.report(router, 'a', mixed(50, 0.9))
    expect(bench.placing('a').lineage.alarms).toBeUndefined()
    bench.report('r1', 'a', times(10, score))
    expect(['r1', 'r2', 'admin'].filter((asker) => bench.placing('a', asker).flags.includes(flag))).toEqual(['r1'])
    expect(bench.placing('a').lineage.alarms).toEqual([{ source: 'r1', flag }])
    bench.report('r2', 'a', times(10, score))
    expect(bench.placing('a').flags).toContain(flag)
  })

  it('are not recent when their sender dates them long ago', () => {
    const bench = new Bench(['a'])
    bench.report('r1', 'a', mixed(100, 0.9))
    bench.report('r1', 'a', times(10, 0), { observed_at: bench.time - 10 * DAY_MS })
    expect(bench.placing('a').flags).toEqual([])
  })

  it('that are outages tell of availability, for a day or two, and not of quality', () => {
    const bench = new Bench(['a', 'b'])
    bench.score('a', 0.9)
    bench.score('b', 0.7)
    const { quality } = bench.placing('a', 'r1')
    bench.report('r1', 'a', times(10, undefined))
    expect(bench.placing('a', 'r1')).toMatchObject({ quality, availability: 0, flags: ['unavailable'] })
    expect(bench.choose({ explore: false })).toMatchObject({ delegate_id: 'b', fallbacks: ['a'] })
    expect(bench.choose({ explore: false }, 'r2').delegate_id).toBe('a')
    bench.advanceClock(2 * DAY_MS)
    expect(bench.choose({ explore: false }).delegate_id).toBe('a')
  })
})
