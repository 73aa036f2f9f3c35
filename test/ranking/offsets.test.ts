// How work of different difficulty is brought to one scale, and what the notes say where it cannot be.
import { describe, expect, it } from 'vitest'
import { Bench, mixed, SKILL } from './support.ts'

/** Each piece of work is a router or a benchmark, with the delegates that took it: `{ main: 'ab', r1: 'bc' }`. */
function measured(work) {
  const bench = new Bench([...'abcdef'])
  for (const [name, ids] of Object.entries(work)) {
    for (const id of ids) {
      if (bench.state.parties.get(name)) bench.report(name, id, mixed(50, 0.6))
      else bench.score(id, 0.7, { benchmark: name })
    }
  }
  return bench
}

describe('a note names the work that is taken at face value', () => {
  it.each([
    [{ r1: 'ab' }],
    [{ main: 'a' }],
    [{ r1: 'ab', r2: 'ab' }],
    [{ main: 'ab', r1: 'ab' }],
    [{ main: 'ab', r1: 'abcd', r2: 'cd' }],
    [{ main: 'abe', r1: 'abcd', other: 'cd' }],
  ])('and there is none in %o', (work) => expect(measured(work).rank().notes).toEqual([]))

  it.each([
    [{ main: 'abc', other: 'cd' }, 'the benchmark "other"'],
    [{ main: 'ab', solo: 'c' }, 'the benchmark "solo"'],
    [{ main: 'ab', r1: 'bc' }, "routers' work"],
    [{ main: 'ab', r1: 'cd', r2: 'cd' }, "routers' work"],
    [{ main: 'ab', r1: 'ab', r2: 'bc' }, 'the work of "r2"'],
    [{ main: 'ab', r1: 'ab', r2: 'cd', r3: 'cd' }, 'the work of "r2", the work of "r3"'],
    [{ r1: 'ab', r2: 'bc' }, 'the work of "r1", the work of "r2"'],
    [{ r1: 'ab', r2: 'ab', r3: 'c' }, 'the work of "r3"'],
    [{ r1: 'ab', r2: 'ab', r3: 'cd', r4: 'cd' }, 'the work of "r3", the work of "r4"'],
  ])('which in %o is %s', (work, names) => {
    expect(measured(work).rank().notes).toEqual([expect.stringContaining(`delegates link ${names} to the other`)])
  })
})

it('says that a lone benchmark changes no score once its taker has taken a shared one', () => {
  const bench = measured({ main: 'ab', solo: 'c' })
  expect(bench.rank().notes).toEqual([expect.stringMatching(/^Fewer than two.*"solo"/)])
  bench.score('c', 0.7)
  expect(bench.rank().notes).toEqual([expect.stringMatching(/^Only one delegate took the benchmark "solo"/)])
})

it('links benchmarks through shared delegates', () => {
  const bench = new Bench(['weak', 'm1', 'm2', 'strong'])
  bench.score('weak', 0.85, { benchmark: 'easy' })
  bench.score('strong', 0.7, { benchmark: 'hard' })
  expect(bench.order().slice(0, 2)).toEqual(['weak', 'strong'])
  for (const id of ['m1', 'm2']) {
    bench.score(id, 0.9, { benchmark: 'easy' })
    bench.score(id, 0.4, { benchmark: 'hard' })
  }
  expect(bench.order()).toEqual(['strong', 'm1', 'm2', 'weak'])
})

it("leaves work that is not tied to the scale's benchmark at face value, however its labs differ", () => {
  const bench = measured({ main: 'ab', r1: 'cd', r2: 'cd' })
  const before = bench.placing('c').quality
  for (const id of 'ab') bench.score(id, 0.2, { issuer: 'i2' })
  expect(before.estimate).toBeCloseTo(0.6, 1)
  expect(bench.placing('c').quality).toEqual(before)
})

it("keeps others' scores when a delegate that links two scales declares new versions", () => {
  const bench = measured({ main: 'ab', r1: 'abc' })
  const others = () => ({ notes: bench.rank().notes, a: bench.placing('a').quality, c: bench.placing('c').quality })
  const before = others()
  expect(before.c.estimate).toBeCloseTo(0.7, 1)
  for (const version of ['v2', 'v3']) {
    bench.card('b', version, 0.5)
    bench.score('b', 0.1)
    expect(others()).toEqual(before)
  }
})

it("does not take one delegate's two versions for two delegates", () => {
  const bench = measured({ main: 'ab', r1: 'bc' })
  const before = bench.placing('c').quality
  bench.card('b', 'v2', 0.5)
  bench.score('b', 0.9)
  bench.report('r1', 'b', mixed(50, 0.1))
  expect(bench.placing('c').quality).toEqual(before)
})

it('gives scores on a pinned scale, and says when the pin is of no use', () => {
  const bench = measured({ main: 'abc' })
  for (const id of 'ab') bench.score(id, 0.3, { benchmark: 'hard' })
  const pin = (benchmark) => {
    bench.setPolicy({ scales: [{ skill: SKILL, benchmark }] })
    const { scale, notes } = bench.rank()
    return { scale, notes, estimate: bench.placing('c').quality.estimate }
  }
  expect(pin('hard')).toMatchObject({
    scale: { benchmark: 'hard', pinned: true },
    notes: [],
    estimate: expect.closeTo(0.3, 1),
  })
  expect(pin('absent')).toMatchObject({
    scale: { benchmark: 'main', pinned: false },
    notes: [expect.stringMatching(/pins the scale of the benchmark "absent"/)],
    estimate: expect.closeTo(0.7, 1),
  })
})
