import { describe, expect, it } from 'vitest'
import { readMatrix } from '../../src/importers/matrix.ts'
import { DEFAULT_POLICY } from '../../src/protocol/policy.ts'
import { meanOf } from '../../src/simulation/arithmetic.ts'
import { realReplay, SCENARIOS, shareOfBest, simulate } from '../../src/simulation/index.ts'
import { overSeeds } from '../../src/simulation/simulate.ts'
import { intervalCoverage, paperFigures, paperSweep } from '../../src/simulation/studies.ts'
import { describeShared, sharedPath } from '../support/shared.ts'

const named = (name) => SCENARIOS.filter((scenario) => scenario.name === name)

describe('scenarios', { timeout: 120_000 }, () => {
  // Targets are means over 100 seeds; a mean over four may fall a little short.
  it.each(SCENARIOS.filter(({ target }) => target))('$name comes near its target', async (scenario) => {
    expect(meanOf(await overSeeds(scenario, 'vouchlog', { seeds: 4 }, shareOfBest))).toBeGreaterThan(
      scenario.target - 0.01,
    )
  })

  it.each(SCENARIOS.filter(({ target }) => !target))('$name beats picking blind', async (scenario) => {
    const [[ours], [blind]] = await Promise.all(
      ['vouchlog', 'blind'].map((rule) => overSeeds(scenario, rule, { seeds: 1 }, shareOfBest)),
    )
    expect(ours).toBeGreaterThan(blind)
  })

  it('are tabulated beside the peers, the same each time, under the policy given', async () => {
    const options = { seeds: 2, scenarios: named('Better newcomer') }
    const progress = []
    const rows = await simulate({ ...options, onProgress: (...call) => progress.push(call) })
    expect(progress).toEqual([[rows[0], 1, 1]])
    expect(await simulate(options)).toEqual(rows)
    const [{ scores }] = await simulate({ ...options, policy: { ...DEFAULT_POLICY, exploration_budget: 0 } })
    expect(scores.vouchlog).toBeLessThan(0.82)
    expect(scores.highest_attested).toBeLessThan(0.82)
  })
})

describe('studies', { timeout: 120_000 }, () => {
  it("reproduce the paper's figures", async () => {
    const { highest_card, blind, vouchlog } = await paperFigures({ seeds: 10 })
    expect(highest_card).toBeCloseTo(0.55)
    expect(Math.abs(blind - 0.68)).toBeLessThan(0.01)
    expect(vouchlog).toBeCloseTo(0.95)
  })

  it('hold in all 36 cells of its sweep, where trusting cards does worse than chance in some', async () => {
    const cells = await paperSweep({ seeds: 1 })
    expect(cells.filter(({ vouchlog }) => vouchlog > 0.93)).toHaveLength(36)
    expect(cells.filter(({ highest_card, blind }) => highest_card < blind).length).toBeGreaterThan(5)
  })

  it('find the true quality in at least 85% of the intervals', async () => {
    for (const { evidence, coverage } of await intervalCoverage({ seeds: 10 }))
      expect(coverage, evidence).toBeGreaterThanOrEqual(0.85)
  })
})

describeShared('real results', () => {
  it('replay to within 0.02 of the best agent', { timeout: 120_000 }, async () => {
    const matrix = await readMatrix(sharedPath('real/matrix/swebench_verified.csv'), console.warn)
    expect(meanOf(await overSeeds(realReplay(matrix), 'vouchlog', { seeds: 20 }, shareOfBest))).toBeGreaterThan(0.98)
  })
})
