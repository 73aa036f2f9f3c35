// Cascades in worlds whose truth is known, through the real fold and rule.
import { describe, expect, it } from 'vitest'
import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { SKILL } from '../../src/simulation/drivers/driver.ts'
import { FoldDriver } from '../../src/simulation/drivers/fold-driver.ts'
import { Random } from '../../src/simulation/random.ts'
import { stepAt } from '../../src/state/observations/steps.ts'

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length
const chanceOf = (ability, difficulty) => 1 / (1 + Math.exp(difficulty - ability))

/** By quadrature on a fine grid, apart from the planner's own sums. */
function overTasks(figure, spread = 3) {
  const deviations = Array.from({ length: 401 }, (_, step) => (step - 200) / 40)
  const density = (z) => Math.exp((-z * z) / 2)
  return mean(deviations.map((z) => density(z) * figure(spread * z))) / mean(deviations.map(density))
}

/** Agents are `[ability, cost]`. An ability of 0 solves half of the tasks, and 3 about 80%. */
function world(agents, { seed = 0, spread = 3, samples = 500 } = {}) {
  const random = new Random(`plans ${seed}`)
  const driver = new FoldDriver(DEFAULT_POLICY, random)
  driver.enrol('lab', 'issuer')
  driver.enrol('router', 'router')
  const truth = {}
  const rateOf = (id) => overTasks((difficulty) => chanceOf(truth[id].ability, difficulty), spread)
  const join = (id, ability, cost, attested = {}) => {
    truth[id] = { ability, cost }
    driver.enrol(id, 'delegate')
    driver.card(id, 'v1', 0.99)
    const claim = {
      delegate_id: id,
      benchmark: 'b',
      quality_score: rateOf(id),
      sample_size: samples,
      cost_per_call_usd: cost,
    }
    if (attested) driver.attest('lab', { ...claim, ...attested })
  }
  for (const [id, agent] of Object.entries(agents)) join(id, ...agent)
  const decide = (query) => driver.logDecision('router', { strategy: 'cascade', miss_rate: 0, ...query })
  const stepsOf = ({ delegate_id, fallbacks }) => [delegate_id, ...fallbacks]

  /** Returns whether the task goes on to another step. */
  function runStep(task, place, query, misses) {
    const { steps, after, difficulty } = task
    const id = steps[place]
    const step = stepAt(after, steps.slice(place + 1), query.budget_usd)
    const report = { task_id: `t${driver.state.size}`, delegate_id: id, step }
    if (truth[id].isDown) driver.observe('router', [report])
    else {
      task.solved = truth[id].grade ?? Number(random.chance(chanceOf(truth[id].ability, difficulty)))
      const cost_usd = truth[id].cost * random.between(0.5, 1.5) * (after.length > 0 ? 1.3 : 1)
      const score = task.solved || Number(random.chance(misses))
      driver.observe('router', [{ ...report, score, cost_usd, fallback: after.length > 0 || undefined }])
      task.cost += cost_usd
      if (score >= 0.5) return false
      after.push(id)
    }
    return place + 1 < steps.length
  }

  /** All the tasks are decided, then all their first steps are reported, and so on. */
  function runTogether(count, query, misses) {
    const tasks = Array.from({ length: count }, () => {
      const decision = decide(query)
      const [steps, difficulty] = [stepsOf(decision), spread * random.normal()]
      return { steps, difficulty, after: [], expected: decision.expected, solved: 0, cost: 0 }
    })
    for (let [place, running] = [0, tasks]; running.length > 0; place++)
      running = running.filter((task) => runStep(task, place, query, misses))
    return tasks
  }

  function run(count, query = {}, { misses = query.miss_rate ?? 0, atOnce = 1 } = {}) {
    const tasks = Array.from({ length: count / atOnce }, () => runTogether(atOnce, query, misses)).flat()
    return {
      solved: mean(tasks.map(({ solved }) => solved)),
      cost: mean(tasks.map(({ cost }) => cost)),
      expected: mean(tasks.map(({ expected }) => expected.success)),
      first: (id) => mean(tasks.map(({ steps }) => Number(steps[0] === id))),
      uses: (id) => mean(tasks.map(({ steps }) => Number(steps.includes(id)))),
    }
  }
  const plan = (query) => stepsOf(decide({ explore: false, ...query }))
  const frontier = (query) =>
    driver.ranker.frontier(
      { skill: SKILL, miss_rate: 0, ...query },
      { time: driver.time, asker: driver.state.parties.get('router') },
    )
  return { driver, truth, join, rateOf, decide, plan, frontier, run }
}

const POOL = { cheap: [1, 0.02], spare: [0.7, 0.04], middle: [2, 0.2], leader: [3, 1] }
const SEEDS = [0, 1, 2]

describe('a plan', () => {
  it.each([0, 0.2])('promises what correlated failures allow, at a miss rate of %d', (miss_rate) => {
    const { frontier, truth } = world(POOL, { samples: 100_000 })
    const { plans } = frontier({ miss_rate })
    expect(plans.length).toBeGreaterThan(3)
    for (const { steps, success, cost_usd } of plans) {
      const along = (gain) => (difficulty) => {
        let [reached, sum] = [1, 0]
        for (const id of steps) {
          const chance = chanceOf(truth[id].ability, difficulty)
          sum += reached * gain(id, chance)
          reached *= (1 - chance) * (1 - miss_rate)
        }
        return sum
      }
      const shortfall = overTasks(along((_, chance) => chance)) - success
      expect(shortfall).toBeGreaterThan(0)
      expect(shortfall).toBeLessThan(0.04)
      expect(cost_usd / overTasks(along((id) => truth[id].cost))).toBeCloseTo(1.05, 0.6)
    }
  })

  it('is the cheapest on the frontier that matches the leader, or the best within a budget', () => {
    const { frontier, plan } = world(POOL)
    const { plans, leader, chosen } = frontier()
    expect(leader.steps).toEqual(['leader'])
    expect(chosen).toEqual(plans.find(({ success }) => success >= leader.success))
    expect(chosen.cost_usd).toBeLessThan(0.35)
    expect(plan()).toEqual(chosen.steps)
    for (const budget_usd of [0.03, 0.1, 0.5, 5])
      expect(plan({ budget_usd })).toEqual(plans.findLast(({ cost_usd }) => cost_usd <= budget_usd).steps)
    expect(() => plan({ budget_usd: 0.01 })).toThrow(/budget_usd 0.01 rules out every plan .* "cheap", costs 0.02/)
    expect(frontier({ budget_usd: 0.01 })).toMatchObject({ plans, leader, chosen: null })
  })

  it('takes the cheapest order of steps that solve the same in any order', () => {
    for (let seed = 0; seed < 20; seed++) {
      const { decide } = world({ dear: [2 + seed / 9, 1], fair: [1 + seed / 11, 0.1], cheap: [seed / 13, 0.01] })
      const { delegate_id, fallbacks } = decide({ budget_usd: 10, explore: false })
      expect([delegate_id, ...fallbacks]).toEqual(['cheap', 'fair', 'dear'])
    }
  })

  it('is the leader alone where no cascade helps', () => {
    expect(world({ leader: [3, 0.1], dear: [2, 0.5] }).plan()).toEqual(['leader'])
    expect(world({ leader: [3, 0.1], poor: [-4, 0.05] }).plan()).toEqual(['leader'])
    expect(world({ leader: [6, 1], cheap: [1, 0.05] }).plan({ miss_rate: 0.2 })).toEqual(['leader'])
  })

  it('takes the leader, and states no cost, where none is known', () => {
    const { decide, frontier } = world({ a: [3, undefined], b: [0, undefined] })
    expect(decide({ explore: false })).toMatchObject({ delegate_id: 'a', fallbacks: [], expected: { cost_usd: null } })
    expect(frontier().plans).toEqual([])
  })

  it('has no place for a delegate on its own word, or that of its peers', () => {
    const { driver, join, frontier } = world(POOL)
    const before = frontier()
    join('boaster', -3, 5, false)
    for (const reporter of ['boaster', 'cheap', 'spare']) {
      const boasts = Array.from({ length: 200 }, (_, n) => ({
        task_id: `b${n}`,
        delegate_id: 'boaster',
        score: 1,
        cost_usd: 0,
      }))
      driver.observe(reporter, boasts)
    }
    expect(frontier()).toEqual(before)
  })

  it("takes its prices from the router's ordinary calls too", () => {
    const { driver, plan } = world(POOL)
    const calls = Array.from({ length: 30 }, (_, n) => ({ delegate_id: 'cheap', score: Number(n < 18), cost_usd: 2 }))
    driver.observe(
      'router',
      calls.map((call, n) => ({ ...call, task_id: `o${n}` })),
    )
    expect(plan()).not.toContain('cheap')
  })

  it.each([
    [2, 18],
    [1, 5],
  ])('tells %i from %i in a hundred, although the check is said to miss more', (weak, strong) => {
    const { driver, join, frontier } = world({})
    for (const [delegate_id, solved, cost_usd] of [
      ['cheap', weak, 0.02],
      ['leader', strong, 1],
    ]) {
      join(delegate_id, 0, cost_usd, false)
      const scores = Array.from({ length: 300 }, (_, n) => Number((n * 37) % 100 < solved))
      driver.observe(
        'router',
        scores.map((score, n) => ({ task_id: `t${n}`, delegate_id, score, cost_usd })),
      )
    }
    const { leader, chosen } = frontier({ miss_rate: 0.2 })
    expect(leader.steps).toEqual(['leader'])
    expect(chosen.steps).toContain('leader')
  })

  it('tries a delegate of unknown cost once, on a budget that nothing else fits', () => {
    const { driver, join, decide } = world(POOL)
    join('stranger', 0, 1, false)
    expect(() => decide({ budget_usd: 0.001, explore: false })).toThrow(/rules out every plan/)
    expect(decide({ budget_usd: 0.001 })).toMatchObject({ delegate_id: 'stranger', basis: 'explore' })
    driver.observe('router', [{ task_id: 't', delegate_id: 'stranger', score: 0 }])
    expect(() => decide({ budget_usd: 0.001 })).toThrow(/rules out every plan/)
  })

  it('keeps the sum of its latencies within the limit', () => {
    const agents = Object.entries(POOL).map(([id, agent]) => [
      id,
      [...agent, { latency_p50_ms: id === 'leader' ? 3000 : 1000 }],
    ])
    const { frontier, plan } = world(Object.fromEntries(agents))
    expect(plan({ budget_usd: 5 })).toHaveLength(3)
    expect(plan({ budget_usd: 5, max_latency_ms: 4000 })).toEqual(['middle', 'leader'])
    expect(frontier({ max_latency_ms: 2000 }).plans.every(({ steps }) => steps.length <= 2)).toBe(true)
  })

  it('finds the bargain among a thousand', () => {
    const { join, plan } = world({})
    for (let n = 0; n < 1000; n++) join(`d${n}`, -2 + n / 200, 0.01 * 1.005 ** n)
    join('bargain', 2.2, 0.02)
    expect(plan()[0]).toBe('bargain')
  })
})

describe.each(SEEDS)('a router that runs plans (seed %i)', (seed) => {
  it('leaves a first step that degrades, and returns when it recovers', () => {
    const { run, truth } = world({ ...POOL, spare: [0.7, 0.08] }, { seed })
    expect(run(150).first('cheap')).toBeGreaterThan(0.7)
    truth.cheap.ability = -8
    run(40)
    expect(run(150).uses('cheap')).toBeLessThan(0.3)
    truth.cheap.ability = 1
    run(300)
    expect(run(100).uses('cheap')).toBeGreaterThan(0.6)
  })

  it.each([
    ['becomes dear', 150],
    ['was attested at a false price', 0],
  ])('leaves a first step that %s', (_, before) => {
    const { run, truth } = world(POOL, { seed })
    if (before) run(before)
    truth.cheap.cost = 1.5
    run(30)
    expect(run(150).first('cheap')).toBeLessThan(0.05)
  })

  it('finds a cheap newcomer that nobody has attested', () => {
    const { run, join } = world({ middle: [2, 0.3], leader: [3, 1] }, { seed })
    const before = run(100)
    join('newcomer', 2, 0.01, false)
    run(200)
    const after = run(100)
    expect(after.first('newcomer')).toBeGreaterThan(0.8)
    expect(after.cost).toBeLessThan(0.8 * before.cost)
  })

  it('replaces a later step that rescues nothing', () => {
    const { run, truth } = world({ ...POOL, rival: [2.8, 1.1] }, { seed })
    truth.middle.ability = -8
    run(300)
    expect(run(100).uses('middle')).toBeLessThan(0.3)
  })

  it('stops counting on luck where failures coincide more than it assumed', () => {
    const { run, rateOf } = world({ a: [3, 0.02], b: [3, 0.02], c: [3, 0.02], leader: [5.5, 1] }, { seed, spread: 9 })
    run(400)
    expect(run(500).solved).toBeGreaterThan(rateOf('leader') - 0.045)
  })

  it('goes round a step that is down, and takes it back', () => {
    const { run, truth } = world({ cheap: [1, 0.02], leader: [4, 1] }, { seed })
    run(50)
    truth.leader.isDown = true
    run(40)
    expect(run(60).uses('leader')).toBeLessThan(0.3)
    truth.leader.isDown = false
    run(300)
    expect(run(50).uses('leader')).toBeGreaterThan(0.8)
  })

  it('keeps to its budget on work that costs more than the benchmark did', () => {
    const { run, truth } = world(POOL, { seed })
    for (const agent of Object.values(truth)) agent.cost *= 2
    const { cost } = run(400, { budget_usd: 0.5 })
    expect(cost).toBeLessThan(0.52)
    expect(cost).toBeGreaterThan(0.15)
  })

  it.each([
    ['has no attested cost', { cost_per_call_usd: undefined }],
    ['has no evidence', false],
  ])('keeps to a budget that fits only a delegate which %s', (_, attested) => {
    const { run } = world({ cheap: [1, 0.02, attested], leader: [3, 1] }, { seed })
    expect(run(100, { budget_usd: 0.2 }).cost).toBeLessThan(0.2)
  })

  it('spends its budget when hundreds of tasks run at once', () => {
    const { run } = world(POOL, { seed })
    const { cost, uses } = run(800, { budget_usd: 0.55 }, { atOnce: 200 })
    expect(cost).toBeLessThan(0.55)
    expect(uses('leader')).toBeGreaterThan(0.9)
  })

  it('returns to the only step within its budget after an outage', () => {
    const { run, truth } = world({ cheap: [1, 0.02], leader: [3, 1] }, { seed })
    truth.cheap.isDown = true
    run(40, { budget_usd: 0.2 })
    truth.cheap.isDown = false
    expect(run(50, { budget_usd: 0.2 }).solved).toBeGreaterThan(0.4)
  })

  it('goes on at a budget that equals the price, and stops if that price is false', () => {
    const { run, truth } = world({ leader: [3, 1] }, { seed })
    expect(run(200, { budget_usd: 1 }).cost).toBeCloseTo(1, 1)
    truth.leader.cost = 3
    expect(() => run(200, { budget_usd: 1 })).toThrow(/rules out every plan/)
  })

  it('leaves a first step whose part marks never pass the check', () => {
    const { run, truth } = world({ middling: [-0.4, 0.3], leader: [4, 1] }, { seed, samples: 100 })
    truth.middling.grade = 0.45
    truth.leader.grade = 0.9
    run(150)
    expect(run(100).uses('middling')).toBeLessThan(0.2)
  })

  it('does not take a lenient check for a better first step', () => {
    const { run, rateOf } = world({ cheap: [1.5, 0.02], leader: [3, 1] }, { seed })
    run(300, { miss_rate: 0.5 })
    expect(run(300, { miss_rate: 0.5 }).solved).toBeGreaterThan(rateOf('leader') - 0.06)
  })

  it('builds a plan from its own results alone', () => {
    const { run, join, rateOf } = world({}, { seed })
    for (const [id, agent] of Object.entries(POOL)) join(id, ...agent, false)
    run(500)
    const { solved, cost } = run(300)
    expect(solved).toBeGreaterThan(rateOf('leader') - 0.07)
    expect(cost).toBeLessThan(0.6)
  })
})
