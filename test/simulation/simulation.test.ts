import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, it } from 'vitest'
import { readMatrix } from '../../src/importers/observations/matrix.ts'
import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { meanOf } from '../../src/simulation/arithmetic.ts'
import { ThompsonDriver } from '../../src/simulation/drivers/thompson.ts'
import {
  RULES,
  randomWorld,
  realReplay,
  SCENARIOS,
  shareOfBest,
  simulate,
  simulateWorlds,
  transferReplay,
} from '../../src/simulation/index.ts'
import { Random } from '../../src/simulation/random.ts'
import { overSeeds } from '../../src/simulation/simulate.ts'
import { intervalCoverage, paperFigures, paperSweep } from '../../src/simulation/studies.ts'
import { terminal } from '../cli/support.ts'
import { scratchFolder } from '../support/registry.ts'
import { describeShared, sharedPath } from '../support/shared.ts'

const named = (name) => SCENARIOS.filter((scenario) => scenario.name === name)

function fileWith(name, text) {
  const folder = scratchFolder()
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

/** For each skill, how many of its ten tasks each agent passes. */
function matrixFile(skills) {
  const rows = Object.entries(skills).flatMap(([skill, agents]) =>
    Object.entries(agents).flatMap(([agent, passes]) =>
      Array.from({ length: 10 }, (_, task) => `${agent},${skill}-${task},${skill},${Number(task < passes)}`),
    ),
  )
  return fileWith('results.csv', `agent,task,skill,score\n${rows.join('\n')}`)
}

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

describe('random numbers', () => {
  it('keep the stream that published figures rest on', () => {
    const random = new Random('stream')
    expect([random.between(), random.between(), random.between(2, 5)]).toEqual([
      0.6941907613072544, 0.2741132758092135, 2.9838579944334924,
    ])
  })

  // The distribution functions have closed forms for these shapes.
  it.each([
    [1, 1, (x) => x],
    [1, 40.5, (x) => 1 - (1 - x) ** 40.5],
    [300, 2, (x) => x ** 300 * (301 - 300 * x)],
  ])('follow Beta(%d, %d), by the Kolmogorov-Smirnov test', (a, b, cdf) => {
    const random = new Random('beta')
    const draws = Array.from({ length: 20_000 }, () => random.beta(a, b)).sort((x, y) => x - y)
    const distance = Math.max(...draws.map((x, place) => Math.abs(cdf(x) - (place + 0.5) / draws.length)))
    expect(distance).toBeLessThan(1.63 / Math.sqrt(draws.length))
  })
})

describe('Thompson sampling', () => {
  const reports = (score) => Array.from({ length: 8 }, (_, task) => ({ task_id: `t${task}`, delegate_id: 'a', score }))
  const claim = (quality_score) => ({ delegate_id: 'a', benchmark: 'main', quality_score, sample_size: 8 })

  // Against an unknown, a delegate is picked as often as its posterior mean.
  it.each([
    [
      'pools routers and issuers',
      17 / 18,
      [
        ['observe', 'r', reports(1)],
        ['attest', 'i', claim(1)],
      ],
    ],
    ['counts a graded score as part of a pass', 0.7, [['observe', 'r', reports(0.75)]]],
    ['counts a retryable error as a failure', 0.1, [['observe', 'r', reports(undefined)]]],
    ['ignores self-reports', 0.5, [['observe', 'a', reports(1)]]],
    [
      'takes a correction',
      0.9,
      [
        ['observe', 'r', reports(0)],
        ['observe', 'r', reports(1)],
      ],
    ],
    [
      'starts a new version afresh',
      0.5,
      [
        ['attest', 'i', claim(0)],
        ['card', 'a', 'v2'],
      ],
    ],
  ])('%s', (_, share, steps) => {
    const driver = new ThompsonDriver(new Random('thompson'))
    for (const id of ['a', 'b']) driver.enrol(id, 'delegate')
    for (const [method, ...args] of steps) driver[method](...args)
    const picks = Array.from({ length: 5000 }, () => Number(driver.decide() === 'a'))
    expect(Math.abs(meanOf(picks) - share)).toBeLessThan(0.02)
  })
})

describe('random worlds', () => {
  it('are fixed by their number, and hold the same truth under every rule and seed', async () => {
    for (let n = 0; n < 25; n++) {
      const scenario = randomWorld(n)
      const truth = ({ possible, tasks, agents }) => [possible, tasks, agents.size]
      const [first, second] = await overSeeds(scenario, 'blind', { seeds: 2 }, truth)
      expect(first[0], scenario.what).toBeGreaterThan(0)
      expect(second).toEqual(first)
      expect(await overSeeds(randomWorld(n), 'highest_card', { seeds: 1 }, truth)).toEqual([first])
    }
  })

  it('are mostly small and honest, and say what was drawn', () => {
    const whats = Array.from({ length: 500 }, (_, n) => randomWorld(n).what)
    const shareWith = (pattern) => meanOf(whats.map((what) => Number(pattern.test(what))))
    const sizes = whats.map((what) => Number.parseInt(what, 10)).sort((a, b) => a - b)
    expect([sizes[0], sizes.at(-1)]).toEqual([2, 200])
    expect(sizes[250]).toBeLessThan(15)
    expect(shareWith(/cheat|inflated/)).toBeLessThan(0.4)
    const features = [/none attested/, /graded/, /at a time/, /corrected/, /newcomer/, /falls/, /times out/, /scores 0/]
    for (const pattern of [
      ...features,
      /inflated/,
      /its own/,
      /sybil/,
      /rogue router/,
      /rogue issuer/,
      /version every/,
    ])
      expect(shareWith(pattern), String(pattern)).toBeGreaterThan(0.04)
  })

  it('are summed up in one row, from world 10,000 on', async () => {
    const rows = await simulate({ seeds: 1, scenarios: [10_000, 10_001].map(randomWorld) })
    const { scores, worst, what } = await simulateWorlds(2)
    for (const rule of RULES) expect(scores[rule]).toBe(meanOf(rows.map((row) => row.scores[rule])))
    expect(worst).toBe(Math.min(...rows.map((row) => row.scores.vouchlog)))
    expect(what).toContain(rows.find((row) => row.worst === worst).what)
  })

  it('are played by the command, in place of the scenarios', async () => {
    expect((await terminal().json('simulate --worlds 1')).rows).toEqual([await simulateWorlds(1)])
  })
})

describe('a transfer replay', () => {
  it('attests on one skill, and is judged on the other', async () => {
    const path = matrixFile({ old: { a: 9, b: 5, broken: 0 }, new: { broken: 10, b: 8, a: 4 } })
    const [attested, routed] = await Promise.all(
      ['old', 'new'].map(
        async (skill) => (await readMatrix(path, console.warn, { skill, without: ['broken'] })).scores,
      ),
    )
    expect([attested.map(meanOf), routed.map(meanOf)]).toEqual([
      [0.9, 0.5],
      [0.4, 0.8],
    ])
    const [{ scores }] = await simulate({ seeds: 1, scenarios: [transferReplay(attested, routed, 'Transfer')] })
    expect(scores.highest_attested).toBeCloseTo(0.5)
    expect(scores.highest_card).toBeCloseTo(0.5)
    expect(scores.thompson).toBeGreaterThan(0.98)
    expect(scores.vouchlog).toBeGreaterThan(0.95)
    expect(() => transferReplay(attested, routed.slice(1), 'Transfer')).toThrow('the same agents')
  })
})

describe('the script of figures', { timeout: 120_000 }, () => {
  const script = fileURLToPath(new URL('../../scripts/simulation-figures.ts', import.meta.url))
  const run = (...args) => spawnSync(process.execPath, ['--import', 'tsx', script, ...args], { encoding: 'utf8' })
  const blank = ['worlds', 'transfer', 'paper'].map((name) => `<!-- ${name} -->\nold\n<!-- end -->\n`).join('')

  it('fills the tables that it is asked for, and no other', () => {
    const page = fileWith('simulation.md', blank)
    expect(run('--page', page, '--tables', 'worlds,paper', '--worlds', '1', '1').status).toBe(0)
    const [worlds, transfer, paper] = readFileSync(page, 'utf8').split('<!-- end -->')
    expect(worlds).toMatch(/Thompson sampling.*\n.*\n\| 1 random world( \| [01]\.\d{3}){7} \|\n$/)
    expect(paper).toMatch(/^\| Here \| 0\.550 /m)
    expect(transfer).toBe('\n<!-- transfer -->\nold\n')
  })

  it.each([
    ['worlds,wrlds', 'no table is named wrlds'],
    ['worlds,equals', 'has no <!-- equals -->'],
    ['worlds,transfer', 'transfer needs a matrix'],
  ])('refuses --tables %s before it plays anything', (tables, message) => {
    const page = fileWith('simulation.md', blank)
    expect(run('--page', page, '--tables', tables)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    })
    expect(readFileSync(page, 'utf8')).toBe(blank)
  })
})

describeShared('real results', () => {
  it('replay to within 0.02 of the best agent', { timeout: 120_000 }, async () => {
    const { scores: matrix } = await readMatrix(sharedPath('real/matrix/swebench_verified.csv'), console.warn)
    expect(meanOf(await overSeeds(realReplay(matrix), 'vouchlog', { seeds: 20 }, shareOfBest))).toBeGreaterThan(0.98)
  })
})
