// How a law is checked: in every view, to its tolerance, with a counterexample that can be read.
import fc from 'fast-check'
import { assert, describe, it } from 'vitest'
import { DELEGATES, inWords, registryOf, VIEWS } from './laws-evidence.ts'

export const TOLERANCE = 0.01
const RUNS = Number(process.env.RUNS ?? 15)
const SEED = Number(process.env.SEED ?? 2)

function shown(value) {
  if (value?.delegate) return inWords(value)
  if (Array.isArray(value)) return value.map((item) => `\n    ${shown(item)}`).join('') || 'none'
  return JSON.stringify(value)
}

/** A property over a record of arbitraries. */
export function forAll(name, arbitraries, holds) {
  it(name, { timeout: 60_000 + 500 * RUNS }, () => {
    // Without bias, since small arrays and extreme numbers would take up much of a short run.
    const settings = { seed: SEED, numRuns: RUNS, unbiased: true }
    const run = fc.check(
      fc.property(fc.record(arbitraries), (drawn) => void holds(drawn)),
      settings,
    )
    if (!run.failed) return
    const drawn = Object.entries(run.counterexample?.[0] ?? {}).map(([part, value]) => `  ${part}: ${shown(value)}`)
    const reason = run.errorInstance?.message ?? 'too few cases met the precondition'
    throw new Error([reason, `on run ${run.numRuns} of seed ${SEED}, given`, ...drawn].join('\n'), {
      cause: run.errorInstance,
    })
  })
}

/** Runs a suite for each asker, with ways to see evidence as that asker does. */
export function law(name, suite) {
  for (const { view, asker, router } of VIEWS) {
    const ranking = (evidence, options) => registryOf(evidence, options).rank({}, asker)
    const placing = (evidence, id, options) => registryOf(evidence, options).placing(id, asker)
    const scores = (evidence, options) => {
      const { delegates } = ranking(evidence, options)
      return Object.fromEntries(delegates.map(({ delegate_id, trust_score }) => [delegate_id, trust_score]))
    }
    describe(`law ${name}, for ${view}`, () => suite({ router, ranking, placing, scores }))
  }
}

/** To have no score is lower than any score. */
export function expectNotBelow(score, least, what) {
  assert((score ?? -1) >= (least ?? -1) - TOLERANCE, `${what}: ${score} is below ${least}`)
}

export function expectSameScores(after, before, most = TOLERANCE) {
  for (const id of DELEGATES) {
    const move = Math.abs((after[id] ?? -1) - (before[id] ?? -1))
    assert(move <= most, `${id} moved from ${before[id]} to ${after[id]}`)
  }
}

export function expectInInterval(truth, { delegate_id, quality }) {
  const holds = quality !== null && quality.low - TOLERANCE <= truth && truth <= quality.high + TOLERANCE
  assert(holds, `${delegate_id}'s interval ${JSON.stringify(quality)} misses ${truth}`)
}
