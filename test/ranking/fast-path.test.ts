// One long-lived ranker against the reference, after every step of random histories. `RUNS` multiplies their number.
import { deepStrictEqual } from 'node:assert'
import { describe, it } from 'vitest'
import { Placing } from '../../src/protocol/rankings.ts'
import { History } from './history.ts'
import * as reference from './reference.ts'
import { SKILL } from './support.ts'

const RUNS = Number(process.env.RUNS ?? 1)
const SEED = Number(process.env.SEED ?? 0)
const seeds = (count) => Array.from({ length: count * RUNS }, (_, run) => SEED + run)

function answerOrRefusal(ask) {
  try {
    return ask()
  } catch (error) {
    if (error.code !== 'EMPTY_POOL') throw error
    return { refusal: error.message }
  }
}

function expectSameRankings(history, rankers, view) {
  const { random } = history
  const context = { time: view.context.time, asker: view.asker }
  const whole = { ...context, offset: 0, limit: view.rows.length }
  const page = { ...context, offset: random.oneOf([0, 0, 3]), limit: random.oneOf([1, 10, 200]) }
  const filters = history.anyFilters()
  const isFound = random.oneOf([undefined, (id) => id.endsWith('1')])
  const expected = [
    reference.rank(view, { skill: SKILL }, whole),
    reference.rank(view, filters, page),
    reference.search(view, filters, page, isFound),
  ]
  for (const ranker of rankers) {
    deepStrictEqual(ranker.search(filters, page, isFound), expected[2])
    deepStrictEqual(ranker.rank(filters, page), expected[1])
    deepStrictEqual(ranker.rank({ skill: SKILL }, whole), expected[0])
  }
  for (const placing of expected[1].delegates) Placing.parse(placing)

  if (!random.chance(0.1)) return
  const last = { ...page, time: expected[1].valid_until - 1 }
  deepStrictEqual(
    reference.rank(reference.viewOf(history.state, SKILL, last.time, view.asker), filters, last),
    expected[1],
  )
}

/** The decision is then logged, since later ones count the trials that await a score. */
function expectSameDecision(history, rankers, view) {
  const { random, state } = history
  const query = random.chance(0.5) ? { skill: SKILL } : history.anyFilters()
  if (random.chance(0.1)) query.explore = false
  if (random.chance(0.2)) Object.assign(query, { task_id: 'again', exclude: [view.rows[0]?.delegate_id ?? 'd0', 'd1'] })
  const excludes = random.chance(0.1) ? (row) => (row.cost_per_call_usd > 0.4 ? 'too dear' : undefined) : undefined
  const context = { time: view.context.time, asker: view.asker, seed: random.bytes(), latest: state, excludes }
  if (random.chance(0.3)) {
    context.cascade = { max_cost_usd: random.oneOf([Infinity, 1]), max_latency_ms: Infinity }
    Object.assign(query, {
      strategy: 'quality',
      miss_rate: random.oneOf([0, 0.2]),
      budget_usd: random.oneOf([undefined, 0.3]),
    })
  }
  const expected = answerOrRefusal(() => reference.choose(view, query, context))
  for (const ranker of rankers)
    deepStrictEqual(
      answerOrRefusal(() => ranker.choose(query, context)),
      expected,
    )
  if (!expected.refusal && random.chance(0.2)) history.append({ kind: 'decision', query, ...expected }, view.asker.id)
  return expected.expected && expected
}

function reportSteps(history, router, steps) {
  const { random, state } = history
  for (const [place, delegate_id] of steps.entries()) {
    const model_version = state.parties.get(delegate_id).models.at(-1).version
    const result = { score: Number(random.chance(0.5)), cost_usd: random.between(), fallback: place > 0 || undefined }
    const report = { task_id: `step-${state.size}`, skill: SKILL, delegate_id, model_version, ...result }
    history.append({ kind: 'observation', ...report, step: { after: steps.slice(0, place), budget_usd: 0.3 } }, router)
  }
}

function expectSameAnswers(history) {
  const { random, state, ranker, copy } = history
  // A question may carry an earlier time than the one before it.
  const time = history.time - (random.chance(0.05) ? 1000 : 0)
  const view = reference.viewOf(state, SKILL, time, state.parties.get(history.anyAsker()))
  const rankers = copy && random.chance(0.3) ? [ranker, copy.ranker] : [ranker]
  expectSameDecision(history, rankers, view)
  expectSameRankings(history, rankers, view)
  const plan = [0, 1, 2].map(() => expectSameDecision(history, rankers, view)).find(Boolean)
  if (plan && view.asker.role === 'router') reportSteps(history, view.asker.id, [plan.delegate_id, ...plan.fallbacks])
}

function follow(history, rounds, act = () => history.step()) {
  for (let round = 0; round < rounds; round++) {
    const acted = act()
    try {
      expectSameAnswers(history)
    } catch (error) {
      error.message = `in round ${round}, which ${acted}: ${error.message}`
      throw error
    }
  }
}

function crowded(seed, size) {
  const history = new History(seed, size)
  for (const id of history.ids.slice(10)) {
    for (const act of ['attests', 'attests', 'reports']) if (history.random.chance(0.85)) history[act](id)
  }
  return history
}

describe("the fast path gives the reference's answers", () => {
  it.each(seeds(5))('in a small pool, from its beginning (seed %i)', (seed) => follow(new History(seed, 5), 100))

  it.each(seeds(1))('in a pool that outgrows the panel, and is fitted in steps (seed %i)', (seed) =>
    follow(crowded(seed, 200), 40),
  )

  it.each(seeds(1))('when things change while an answer is being prepared (seed %i)', (seed) => {
    const history = crowded(seed, 400)
    const stepAndSlice = () => {
      const name = history.step()
      history.prepares()
      return name
    }
    follow(history, 6, () => Array.from({ length: 12 }, stepAndSlice).join(', '))
  })
})
