// What the log records of a call that is not a plain grade: its outcome, and whether it was a fallback.
import { describe, expect, test } from 'vitest'
import { LdpError } from '../../src/client/index.ts'
import { resultOf } from '../../src/state/observations/results.ts'
import { auditFolder, entriesOf, exported, forge } from '../audit/support.ts'
import { claim } from '../support/registry.ts'
import { refusal, scene } from './support.ts'

const DOWN = { error: { code: 'TIMEOUT', category: 'transport' } }
const WRONG = { score: 0 }

/** The router's decisions pick `a`, then `b`, then `c`. */
async function world(options?) {
  const s = await scene(options)
  await s.registry.delegate('c')
  await s.lab.attest(claim('c', 0.3))
  const query = { skill: 'code', task_id: 't', explore: false, delegates: ['a', 'b', 'c'] }
  const logged = async () =>
    (await s.registry.admin.history({ kind: 'observation', proofs: false })).entries.map(({ leaf }) => JSON.parse(leaf))
  return {
    ...s,
    query,
    logged,
    decide: async (more = {}) => (await s.router.decide({ ...query, ...more })).id,
    send: (...reports) =>
      s.router.observe({
        observations: reports.map(([delegate_id, more]) => ({ task_id: 't', skill: 'code', delegate_id, ...more })),
      }),
    /** Each report's delegate, with a star if it is marked. An audit must agree. */
    async marks() {
      await auditFolder(await exported(s.registry))
      return (await logged()).map(({ delegate_id, fallback }) => delegate_id + (fallback ? '*' : '')).join(' ')
    },
  }
}

describe('outcomes', () => {
  test('only transport errors and overload are availability', async () => {
    const cases = [
      [{ score: 0.5 }, undefined, 0.5],
      [{ success: false }, undefined, 0],
      [{ latency_ms: 5 }, 'ungraded'],
      [DOWN, 'unavailable'],
      [{ error: { category: 'transport', retryable: false } }, 'unavailable'],
      ...['RATE_LIMITED', 'UNAVAILABLE', 'rate_limit_error', 'OverloadedError', '429', 'HTTP 503'].map((code) => [
        { error: { code, category: 'runtime' } },
        'unavailable',
      ]),
      [{ error: { code: 'CRASH', category: 'runtime', retryable: true } }, 'failed', 0],
      [{ error: { code: 'TOOL_UNAVAILABLE', category: 'session' } }, 'failed', 0],
      [{ error: 'rate limited' }, 'failed', 0],
      [{ score: 1, violations: ['output_invalid'] }, 'failed', 0],
      [{ violations: ['output_invalid'] }, 'failed', 0],
      [{ ...DOWN, violations: ['duration_exceeded'] }, 'failed', 0],
      [{ violations: ['wrong_party'] }, 'ungraded'],
      [{ error: 'bad input', violations: ['input_invalid'] }, undefined],
    ]
    const w = await world()
    await w.send(...cases.map(([said], n) => ['a', { ...said, task_id: `t${n}` }]))
    const results = (await w.logged()).map(resultOf)
    expect(results.map(({ outcome, score }) => [outcome, score])).toEqual(cases.map(([, one, score]) => [one, score]))
    expect(results.at(-1).excused).toBe(true)
    expect(await w.marks()).not.toContain('*')
  })

  test('a later score corrects an ungraded call, and a late report with no outcome wipes out nothing', async () => {
    const w = await world()
    const decision_id = await w.decide()
    const first = { latency_ms: 5, decision_id }
    expect((await w.send(['a', first])).notes).toEqual([expect.stringMatching(/^1 gave no score/)])
    expect(await w.hop()).toMatchObject({ score: null, outcome: 'ungraded' })
    expect((await w.router.explainTask({ id: 't' })).summary.join()).toContain('"a" answered, with no grade')

    expect(await w.send(['a', { score: 0.7 }])).toMatchObject({ replaced: 1, notes: [] })
    expect(await w.send(['a', first], ['a', {}])).toMatchObject({ accepted: 0, duplicates: 2 })
    await w.send(['a', { cost_usd: 2 }])
    const [, scored, costed] = await w.logged()
    expect(scored.replaces).toMatchObject({ outcome: 'ungraded', latency_ms: 5 })
    expect(costed).toMatchObject({ score: 0.7, cost_usd: 2, latency_ms: 5 })

    await w.send(['b', { error: 'crashed', task_id: 'u' }], ['b', { cost_usd: 1, task_id: 'u' }])
    expect(await w.hop('u')).toMatchObject({ score: 0, outcome: 'failed' })
    expect(await w.marks()).toBe('a a a b b')
  })

  test("an ungraded call is held to its contract's bounds, and leaves its exposure unscored", async () => {
    const w = await world()
    const contract_id = await w.register({ policy: { budget: { max_tokens: 10 } } })
    await w.send(['a', { decision_id: await w.decide({ contract_id }), tokens_used: 5 }])
    await w.send(['a', { task_id: 'u', contract_id, tokens_used: 50 }])
    expect((await w.logged()).map(({ outcome }) => outcome)).toEqual(['ungraded', 'failed'])
    expect(await w.router.contractReport({ id: contract_id })).toMatchObject({ reports: 2, violated: 1, unscored: 1 })
  })
})

describe.each(['named', 'not named'])('a fallback whose decision is %s', (how) => {
  const following = (decision_id, more) => ({ ...more, ...(how === 'named' && { decision_id }) })

  test.each([
    [[['a', WRONG], ['b', WRONG], ['c']], 'a b* c*'],
    [[['a', DOWN], ['b', WRONG], ['c']], 'a b c*'],
    [[['a', DOWN], ['b', DOWN], ['c']], 'a b c'],
    [[['a', WRONG], ['b', DOWN], ['c']], 'a b* c*'],
    [[['a', DOWN], ['a', WRONG], ['b']], 'a a b*'],
    [[['b'], ['a', WRONG]], 'b* a'],
    [[['b']], 'b*'],
  ])('after %j is marked as in "%s", however it is asked for and sent', async (calls, expected) => {
    const w = await world()
    const ways = ['listed', 'excluding'].flatMap((way) => ['singly', 'at once'].map((sent) => `${way} ${sent}`))
    // All the decisions come first, since reports would change the picks.
    const decided = new Map()
    for (const task_id of ways) {
      const ids = { a: await w.decide({ task_id }) }
      ids.b = task_id.startsWith('listed') ? ids.a : await w.decide({ task_id, exclude: ['a'] })
      ids.c = task_id.startsWith('listed') ? ids.a : await w.decide({ task_id, exclude: ['a', 'b'] })
      decided.set(task_id, ids)
    }
    for (const [task_id, ids] of decided) {
      const reports = calls.map(([id, said = { score: 1 }]) => [id, following(ids[id], { ...said, task_id })])
      if (task_id.endsWith('singly')) for (const report of reports) await w.send(report)
      else await w.send(...reports)
    }
    expect(await w.marks()).toBe(ways.map(() => expected).join(' '))
  })

  test('is not one that merely excludes, shares a task id, or follows the decision of another', async () => {
    const w = await world()
    await w.send(['b', following(await w.decide({ exclude: ['a'] }), { score: 1 })])
    await w.send(...['a', 'b', 'c'].map((id) => [id, { task_id: 'benchmark', score: 0 }]))
    await (await w.registry.enrol('other', 'router')).decide({ ...w.query, task_id: 'u' })
    await w.send(['b', following(await w.decide({ task_id: 'u', exclude: ['a'] }), { task_id: 'u', score: 1 })])
    await w.decide({ task_id: 'v' })
    await w.send(['b', following(await w.decide({ task_id: 'v', delegates: ['b'] }), { task_id: 'v', score: 1 })])
    expect(await w.marks()).toBe('b a b c b b')
  })

  test('gets the mark that the order of the log gives, when requests race', async () => {
    const w = await world()
    const tasks = Array.from({ length: 25 }, (_, n) => `t${n}`)
    const ids = await Promise.all(tasks.map((task_id) => how === 'named' && w.decide({ task_id })))
    await Promise.all(
      tasks.flatMap((task_id, n) => [
        how !== 'named' && w.decide({ task_id }),
        w.send(['a', following(ids[n], { ...(n % 2 ? DOWN : WRONG), task_id })]),
        w.send(['b', following(ids[n], { score: 1, task_id })]),
      ]),
    )
    expect(await w.marks()).toContain('b*')
  })
})

test('a retry under a task id of its own is of a fallback if the decision that it names is', async () => {
  const w = await world()
  const [first, second] = [await w.decide(), await w.decide({ exclude: ['a'] })]
  const retry = (n, decision_id) => ({ task_id: `t#attempt-${n}`, parent_task_id: 't', decision_id, score: 0 })
  await w.send(['a', { ...WRONG, decision_id: first }], ['a', retry(2, first)], ['b', retry(4, second)])
  expect(await w.marks()).toBe('a a b*')
})

describe('attempt', () => {
  test('marks a report, unless every attempt before it is reported as an outage', async () => {
    const w = await world()
    await w.send(['a', { ...DOWN, attempt: 1 }], ['b', { score: 0, attempt: 2 }], ['c', { score: 1, attempt: 3 }])
    await w.send(['b', { task_id: 'alone', score: 1, attempt: 2 }])
    await w.send(['a', { task_id: 'u', ...DOWN }], ['c', { task_id: 'u', score: 1, attempt: 3 }])
    expect(await w.marks()).toBe('a b c* b* a c*')
    await expect(w.send(['a', { attempt: 0 }])).rejects.toMatchObject(refusal('INVALID_REQUEST', /attempt: must be/))
  })

  test('of 1 says that a listed delegate was called regardless', async () => {
    const w = await world()
    await w.decide()
    await w.send(['a', WRONG], ['b', { score: 1, attempt: 1 }])
    expect(await w.marks()).toBe('a b')
  })
})

describe('corrections and voidings', () => {
  test('keep the mark and the attempt', async () => {
    const w = await world()
    await w.send(['b', { attempt: 2 }])
    w.clock.advance(1000)
    await w.send(['a', DOWN], ['b', { score: 1 }])
    const { log_index } = await w.registry.admin.voidObservations({ id: 'router', since: w.clock.iso() })
    expect((await w.registry.admin.getEntry({ index: log_index + 1 })).results).toMatchObject([
      { score: 1, fallback: true, restores: { outcome: 'ungraded', fallback: true } },
    ])
    await w.registry.admin.voidObservations({ id: 'router', since: w.clock.iso(-5000) })
    await w.send(['b', { score: 0.5 }])
    expect(await w.marks()).toBe('b* a b* b*')
    expect((await w.logged()).map(({ attempt }) => attempt)).toEqual([2, undefined, 2, undefined])
    expect(await w.hop()).toMatchObject({ delegate_id: 'b', fallback: true })
  })

  test('gain one only by what they add', async () => {
    const w = await world()
    await w.send(['b', {}], ['c', {}], ['new', {}])
    const decision_id = await w.decide()
    await w.send(['b', { score: 1 }], ['c', { decision_id }], ['new', { attempt: 2 }])
    expect(await w.marks()).toBe('b c new b c* new*')
  })
})

test('the search for a task that is named without end is refused, and holds up no other', async () => {
  const w = await world()
  for (let n = 0; n < 2600; n += 100)
    await Promise.all(Array.from({ length: 100 }, () => w.decide({ exclude: ['new'] })))
  await expect(w.send(['b', WRONG])).rejects.toMatchObject(refusal('TOO_LARGE', /its own id/))
  expect(await w.send(['b', { ...WRONG, task_id: 'u' }])).toMatchObject({ accepted: 1 })
})

describe("the client's loop", () => {
  const failure = (category, code = 'NO') => new LdpError({ code, category, message: 'no' })

  test.each([
    [[failure('quality'), failure('transport')], 'a b* b*', ['failed', 'unavailable', undefined]],
    [[failure('transport'), failure('transport'), failure('transport')], 'a a b b'],
    [[failure('transport'), new Error('crash')], 'a a b*', ['unavailable', 'failed', undefined]],
    [[failure('transport'), failure('transport'), failure('quality')], 'a a b c*'],
    [[failure('runtime', '429'), failure('runtime', 'RATE_LIMITED')], 'a a b'],
    [[failure('identity'), failure('policy', 'SESSION_REJECTED')], 'a b c', ['unavailable', 'unavailable', undefined]],
  ])('marks its fallbacks and their retries (%#)', async (errors, expected, outcomes?) => {
    const w = await world({})
    const left = [...errors]
    const routing = w.loop({ call: () => (left.length ? Promise.reject(left.shift()) : { output: 1 }), score: () => 1 })
    await routing.route({ ...w.query, input: 1 })
    await routing.flush()
    expect(await w.marks()).toBe(expected)
    if (outcomes) expect((await w.logged()).map(({ outcome }) => outcome)).toEqual(outcomes)
  })

  test('takes a contract for a grade only if it checked the output', async () => {
    const w = await world({})
    const schema = (output_schema) => ({ task_specification: { description: 'x', input_schema: {}, output_schema } })
    const review = (coverage, method = 'human_review') => ({
      verification: { verification_methods: [{ method, coverage }] },
    })
    const hooks = { condition: () => true, review: () => true }
    const cases = [
      [undefined, 'ungraded'],
      [{ policy: { budget: { max_tokens: 10 } } }, 'ungraded'],
      [{ success_criteria: ['cel: usage.tokens_used < 10.0'] }, 'ungraded'],
      [{ success_criteria: ['it is polite'] }, 'ungraded'],
      [{ policy: { safety_constraints: ['it sends no mail'] } }, 'ungraded', hooks],
      [{ ...schema({ title: 'anything' }), ...review(1, 'format_check') }, 'ungraded'],
      [review(0), 'ungraded', hooks],
      [{ success_criteria: ['cel: [1].all(n, output.n > 0.0)'] }, 1],
      [{ success_criteria: ['it is polite'] }, 1, hooks],
      [schema({ type: 'object' }), 1],
      [review(1), 1, hooks],
    ]
    const routing = w.loop({ call: () => ({ output: { n: 1 }, usage: { tokens_used: 5 } }) })
    for (const [n, [terms, , hooks]] of cases.entries()) {
      const contract = terms && { objective: 'x', ...terms }
      await routing.route({ ...w.query, task_id: `t${n}`, input: 1, contract, hooks })
    }
    await routing.flush()
    expect((await w.logged()).map(({ outcome, score }) => outcome ?? score)).toEqual(cases.map(([, result]) => result))
  })
})

test('an audit names a mark or an outcome that is false or missing', async () => {
  const w = await world()
  const decision_id = await w.decide()
  await w.decide({ task_id: 'unnamed' })
  await w.decide({ task_id: 'later' })
  await w.decide({ task_id: 'later', exclude: ['a'] })
  const reports = {
    plain: ['a', { task_id: 'plain', score: 0 }],
    down: ['a', { ...DOWN, decision_id }],
    afterOutage: ['b', { error: 'crashed', decision_id }],
    listed: ['c', { score: 1, decision_id }],
    unnamed: ['b', { task_id: 'unnamed', score: 1 }],
    later: ['b', { task_id: 'later', score: 1 }],
    attempt: ['b', { task_id: 'attempt', attempt: 2 }],
    corrected: ['b', { task_id: 'attempt', score: 1 }],
    costed: ['a', { task_id: 'plain', cost_usd: 1 }],
  }
  const first = await w.registry.size()
  await w.send(...Object.values(reports))
  const dir = await exported(w.registry)
  const entries = entriesOf(dir)
  const forged = (list) => auditFolder(forge(dir, list, w.registry.server().registry.keyring.log))
  const caught = async (name, change, cause, before = entries) => {
    const log_index = first + Object.keys(reports).indexOf(name)
    await expect(forged([...before.slice(0, log_index), { ...entries[log_index], ...change }])).rejects.toMatchObject({
      log_index,
      message: expect.stringMatching(cause),
    })
  }
  await forged(entries)
  for (const name of ['plain', 'down', 'afterOutage', 'costed']) await caught(name, { fallback: true }, /is marked as/)
  for (const name of ['listed', 'unnamed', 'later', 'attempt'])
    await caught(name, { fallback: undefined }, /not marked/)
  await caught('corrected', { fallback: undefined }, /drops the fallback mark/)
  await caught('corrected', { attempt: undefined }, /drops the attempt/)
  await caught('costed', { score: undefined, outcome: 'ungraded' }, /drops the score/)
  await caught('plain', { outcome: 'ungraded' }, /its outcome is "ungraded"/)
  await caught('afterOutage', { outcome: 'unavailable' }, /gives "failed"/)
  await caught('down', { outcome: undefined }, /gives "unavailable"/)

  const { scales: _scales, ...parameters } = entries[0].policy
  const genesis = { ...entries[0], policy: { ...parameters, rule: 1, optimism: 10 } }
  const underRule1 = [genesis, ...entries.slice(1, first - 4)]
  await forged([...underRule1, entries[first]])
  for (const change of [{ fallback: true }, { outcome: 'failed' }, { attempt: 2 }, { score: undefined }]) {
    await expect(forged([...underRule1, { ...entries[first], ...change }])).rejects.toThrow(/under rule 1/)
  }
})
