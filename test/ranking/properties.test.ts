// What must not change a score. The laws are in laws-*.test.ts.
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { DAY_MS } from '../../src/protocol/values.ts'
import { recordsOf } from '../../src/ranking/rule2/evidence/projection.ts'
import { resultOf } from '../../src/state/observations/results.ts'
import { Bench, mixed, SKILL } from './support.ts'

const DELEGATES = ['a', 'b', 'c', 'd']
const delegate = fc.constantFrom(...DELEGATES)
const issuer = fc.constantFrom('i1', 'i2', 'i3')
const reporter = fc.constantFrom('r1', 'r2', 'r3', 'r4', 'b', 'c')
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

function played(acts, bench = new Bench(DELEGATES), afterEach = () => {}) {
  for (const [name, ...args] of acts) {
    ACTS[name](bench, ...args)
    afterEach(bench)
  }
  return bench
}

const check = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: Number(process.env.RUNS ?? 40) })
const standings = (bench, asker) =>
  bench.ranking(asker).map(({ delegate_id, quality, flags, cost_per_call_usd, latency_ms }) => ({
    delegate_id,
    quality,
    flags,
    cost_per_call_usd,
    latency_ms,
  }))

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
    expect(recordsOf(bench.state, SKILL).get('a')).toMatchObject([
      { results: '', graded: 0, marks: 0, usage: [0, 0, 0, 0, 0] },
    ])
    expect(bench.placing('a').quality).toBeNull()
  })
})
