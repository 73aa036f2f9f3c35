import fc from 'fast-check'
import { expect, it } from 'vitest'
import { Placing } from '../../src/protocol/rankings.ts'
import { DAY_MS } from '../../src/protocol/values.ts'
import { Random } from '../../src/simulation/random.ts'
import { resultOf } from '../../src/state/results.ts'
import { recordOf } from '../../src/state/standings.ts'
import { Ranker } from '../../src/trust/index.ts'
import { Bench, mixed, restored, SKILL } from './support.ts'

const DELEGATES = ['a', 'b', 'c', 'd']
const delegate = fc.constantFrom(...DELEGATES)
const issuer = fc.constantFrom('i1', 'i2', 'i3')
const reporter = fc.constantFrom('r1', 'r2', 'r3', 'r4', 'b', 'c')
const party = fc.oneof(delegate, issuer, reporter)
const score = fc.integer({ min: 0, max: 20 }).map((steps) => steps / 20)
const size = fc.constantFrom(1, 5, 60, 500, 1e12)
const benchmark = fc.constantFrom('x', 'y', undefined)
const scores = fc.oneof(
  fc.array(fc.option(score, { nil: undefined }), { minLength: 1, maxLength: 8 }),
  fc.tuple(fc.integer({ min: 1, max: 60 }), score).map(([count, rate]) => mixed(count, rate)),
)

const act = (name, ...args) => fc.tuple(fc.constant(name), ...args)
const ACTS = {
  attest: (bench, id, issuer, value, sample_size, benchmark, life) =>
    bench.score(id, value, {
      issuer,
      sample_size,
      benchmark,
      cost_per_call_usd: value,
      valid_until: life && bench.time + life,
    }),
  report: (bench, by, id, values) => bench.report(by, id, values, { latency_ms: values.length }),
  correct: (bench, by, id, task, score) => bench.observe(by, [{ task_id: `t${task}`, delegate_id: id, score }]),
  revoke(bench, place) {
    const attestation = bench.state.attestations(SKILL).values[place]
    if (attestation) bench.revoke(attestation.delegate_id, attestation.id)
  },
  declare: (bench, id, version) => bench.card(id, version, 0.9),
  own: (bench, id, owner) => bench.own(id, owner),
  status: (bench, id, status) => bench.append({ kind: 'status', id, status }),
  wait: (bench, ms) => bench.advanceClock(ms),
}
const attesting = act(
  'attest',
  delegate,
  issuer,
  score,
  size,
  benchmark,
  fc.constantFrom(undefined, undefined, 1500, DAY_MS),
)
const reporting = act('report', reporter, delegate, scores)
const evidence = fc.array(fc.oneof(attesting, reporting), { maxLength: 25, size: 'max' })
const history = fc.array(
  fc.oneof(
    { arbitrary: attesting, weight: 4 },
    { arbitrary: reporting, weight: 8 },
    act('correct', reporter, delegate, fc.nat(40), score),
    act('revoke', fc.nat(5)),
    act('declare', delegate, fc.constantFrom('v1', 'v2')),
    act('own', party, fc.oneof(party, fc.constant('firm'))),
    act('status', party, fc.constantFrom('active', 'suspended')),
    act('wait', fc.constantFrom(1000, DAY_MS, 40 * DAY_MS)),
  ),
  { maxLength: 50, size: 'max' },
)

function played(acts, bench = new Bench(DELEGATES), afterEach = () => {}) {
  for (const [name, ...args] of acts) {
    ACTS[name](bench, ...args)
    afterEach(bench)
  }
  return bench
}

const check = (...property) =>
  fc.assert(fc.property(...property), { seed: 1, numRuns: Number(process.env.RUNS ?? 100) })
const standings = (bench, asker) =>
  bench.ranking(asker).map(({ delegate_id, quality, flags, cost_per_call_usd, latency_ms }) => ({
    delegate_id,
    quality,
    flags,
    cost_per_call_usd,
    latency_ms,
  }))

function answers(ranker, bench) {
  const random = new Random('answers')
  return ['admin', 'r1', 'b'].flatMap((asker) =>
    [{}, { strategy: 'cost' }, { issuer: 'i1', min_trust: 0.2 }].map((filters) => {
      const query = { skill: SKILL, ...filters }
      const ranking = ranker.rank(query, bench.context(asker))
      const choose = () => ranker.choose(query, { ...bench.context(asker), seed: random.bytes() })
      return { ranking, choices: Array.from({ length: ranking.total && 8 }, choose) }
    }),
  )
}

it('gives the same well-formed answers warm, fresh and from a snapshot, however the entries were batched', () => {
  check(history, fc.integer({ min: 1, max: 5 }), (acts, period) => {
    let step = 0
    const bench = played(
      acts,
      undefined,
      (bench) => step++ % period === 0 && ['admin', 'r1', 'b'].map((asker) => bench.rank({ issuer: 'i1' }, asker)),
    )
    const warm = answers(bench.ranker, bench)
    expect(JSON.stringify(answers(new Ranker(bench.state), bench))).toBe(JSON.stringify(warm))
    expect(JSON.stringify(answers(new Ranker(restored(bench.state)), bench))).toBe(JSON.stringify(warm))
    for (const placing of warm.flatMap(({ ranking }) => ranking.delegates)) Placing.parse(placing)
  })
})

it('stays exact in a pool larger than the panel on which difficulties are fitted', () => {
  const random = new Random('large')
  const ids = Array.from({ length: 150 }, (_, place) => `d${place}`)
  const bench = new Bench(ids)
  for (let step = 1; step <= 1500; step++) {
    const id = ids[Math.floor(random.between(0, ids.length))]
    const hard = step % 2
    if (step % 3 === 0) bench.report(`r${1 + hard}`, id, mixed(6, random.between(0.1, 0.5)))
    else
      bench.score(id, random.between(0.7, 0.9) - 0.5 * hard, {
        benchmark: `b${hard}`,
        sample_size: Math.ceil(random.between(0, 500)),
      })
    const warm = bench.rank()
    if (step % 50 === 0)
      expect(JSON.stringify(new Ranker(bench.state).rank({ skill: SKILL }, bench.context()))).toBe(JSON.stringify(warm))
  }
})

it("lets nothing that a delegate's own owner says of it change a score", () => {
  const selfPraise = fc.oneof(
    act('report', fc.constantFrom('a', 'own-router'), fc.constant('a'), scores),
    act('attest', fc.constant('a'), fc.constant('own-issuer'), score, size, benchmark),
  )
  const start = () => {
    const bench = new Bench(DELEGATES)
    for (const role of ['router', 'issuer']) {
      bench.enrol(`own-${role}`, role)
      bench.own(`own-${role}`, 'a')
    }
    return bench
  }
  check(fc.array(fc.tuple(fc.oneof(attesting, reporting), selfPraise), { maxLength: 20, size: 'max' }), (pairs) => {
    expect(standings(played(pairs.flat(), start()))).toEqual(
      standings(
        played(
          pairs.map(([honest]) => honest),
          start(),
        ),
      ),
    )
  })
})

it('gives nothing for resending evidence, or spreading it over keys, batches or benchmark names', () => {
  check(score, size, fc.integer({ min: 1, max: 25 }), (value, sample_size, count) => {
    const [once, spread] = [new Bench(), new Bench()]
    once.score('a', value, { sample_size })
    once.report('r1', 'b', mixed(count, value))
    spread.own('i2', 'i1')
    spread.own('r2', 'r1')
    for (let name = 0; name < count; name++)
      spread.score('a', value, { sample_size, issuer: `i${1 + (name % 2)}`, benchmark: `b${name % 5}` })
    for (const [task, result] of mixed(count, value).entries()) spread.report(`r${1 + (task % 2)}`, 'b', [result])
    expect(standings(spread)).toEqual(standings(once))
  })
})

it('never lowers a delegate for a higher score, with difficulties and flags held fixed', () => {
  const vote = fc.tuple(score, fc.constantFrom(1, 3, 20, 100))
  check(fc.array(vote, { minLength: 1, maxLength: 7 }), fc.nat(6), score, (votes, place, raised) => {
    const rated = (change) => {
      const bench = new Bench(['a'])
      for (const [index, [value, count]] of votes.entries()) {
        const said = index === place % votes.length ? change(value) : value
        if (index < 3) bench.score('a', said, { issuer: `i${index + 1}`, sample_size: 10 * count })
        else bench.report(`r${index - 2}`, 'a', Array(count).fill(said))
      }
      return bench.placing('a')
    }
    const [before, after] = [rated((value) => value), rated((value) => Math.max(value, raised))]
    fc.pre(
      ![before, after].some(({ flags }) => flags.includes('degrading')) && String(before.flags) === String(after.flags),
    )
    expect(after.trust_score).toBeGreaterThanOrEqual(before.trust_score)
  })
})

it('ranks a revoked attestation as one never issued', () => {
  check(evidence, attesting, evidence, (early, [, ...claim], late) => {
    const bench = played(early)
    const id = ACTS.attest(bench, ...claim)
    played(late, bench, () => bench.rank()).revoke(claim[0], id)
    expect(standings(bench, 'r1')).toEqual(standings(played([...early, ...late]), 'r1'))
  })
})

it('leaves nothing of a result that is taken back, however old', () => {
  check(fc.array(score, { minLength: 1, maxLength: 700, size: 'max' }), (values) => {
    const bench = new Bench(['a'])
    const target = { delegate_id: 'a', skill: SKILL, model_version: 'v1' }
    const results = [...values, ...Array(30).fill(0)].map((score, task) => {
      const entry = bench.append(
        { kind: 'observation', ...target, task_id: `t${task}`, score, cost_usd: score / 3 },
        'r1',
      )
      return resultOf(entry, bench.state.size - 1)
    })
    bench.append({ kind: 'retraction', ...target, id: 'r1', voiding: 0, results })
    const [standing] = bench.state.evidence(SKILL).get('a').standings
    expect([standing.recent, standing.outage]).toEqual(['', undefined])
    expect(recordOf(standing)).toMatchObject({ count: 0, score: 0, days: 0, timed: 0, ms: 0, priced: 0, usd: 0 })
    expect(bench.placing('a').quality).toBeNull()
  })
})
