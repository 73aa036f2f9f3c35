// The intervals against exact probabilities, which need no approximation and share no code with them.
import { expect, test } from 'vitest'
import { pairedInterval, unpairedInterval } from '../../src/read-models/comparison/intervals.ts'
import { Random } from '../../src/simulation/random.ts'

/** The chance of each number of successes. */
function binomial(trials, rate) {
  let chances = [1]
  for (let trial = 0; trial < trials; trial++)
    chances = [...chances, 0].map((chance, at) => chance * (1 - rate) + (chances[at - 1] ?? 0) * rate)
  return chances
}

const sum = (values) => values.reduce((a, b) => a + b, 0)
const repeated = (count, value) => Array(count).fill(value)
const paired = (lost, gained, same) =>
  pairedInterval([...repeated(lost, -1), ...repeated(gained, 1), ...repeated(same, 0)])(1)

test("on passes and failures, the interval leaves out 0 just when McNemar's exact test is significant", () => {
  for (let changed = 0; changed <= 90; changed++) {
    const chances = binomial(changed, 0.5)
    for (let gained = 0; gained <= changed / 2; gained++) {
      const isSignificant = sum(chances.slice(0, gained + 1)) < 0.05
      const { low, high } = paired(changed - gained, gained, changed % 2 ? 400 : 1)
      expect([high < 0, low < 0], `${gained} of ${changed}`).toEqual([isSignificant, true])
    }
  }
})

test("with no change, or every task changed, the ends are Clopper and Pearson's", () => {
  for (const tasks of [1, 5, 20, 1000]) {
    expect(paired(0, 0, tasks).high).toBeCloseTo(1 - 0.05 ** (1 / tasks), 2)
    expect(paired(tasks, 0, 0)).toMatchObject({ low: -1, high: expect.closeTo(1 - 2 * 0.05 ** (1 / tasks), 1.5) })
  }
})

test('equals with fractional scores are called worse at most 5% of the time', () => {
  const random = new Random('equals')
  const kinds = [() => random.between(), () => random.between() ** 6, () => random.oneOf([0, 0.5, 0.75, 1, 1, 1])]
  for (const score of kinds) {
    for (const tasks of [2, 6, 20]) {
      const isWorse = () => pairedInterval(Array.from({ length: tasks }, () => score() - score()))(1).high < 0
      expect(Array.from({ length: 400 }, isWorse).filter(Boolean).length).toBeLessThanOrEqual(20)
    }
  }
})

test('a small fall on every task is a fall, but two small changes rule out nothing', () => {
  expect(pairedInterval(repeated(20, -0.05))(1).high).toBeLessThan(0)
  expect(pairedInterval([0.001, -0.001])(1).low).toBeLessThan(-0.1)
})

test('equal means are called worse at most 5% of the time, whatever their sizes', () => {
  for (const [olds, news] of [
    [1, 1],
    [5, 5],
    [10, 100],
    [100, 3],
    [60, 60],
  ]) {
    for (const rate of [0.03, 0.2, 0.5, 0.9, 0.99]) {
      const isWorse = (old, made) => {
        const sides = { old: { score: old / olds, tasks: olds }, new: { score: made / news, tasks: news } }
        return unpairedInterval([sides])(1).high < 0
      }
      const chances = binomial(news, rate)
      const worse = binomial(olds, rate).map((a, old) => a * sum(chances.filter((_, made) => isWorse(old, made))))
      expect(sum(worse)).toBeLessThanOrEqual(0.05)
    }
  }
})
