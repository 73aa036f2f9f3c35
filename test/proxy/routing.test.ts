// Sessions, checks, scores and outages of the registry.
import { describe, expect, test, vi } from 'vitest'
import { claim } from '../support/registry.ts'
import { listen, reply } from './provider.ts'
import { failing, PATHS, scene, USER } from './support.ts'

const session = { 'x-vouchlog-session': 'ann@example.com' }
const scoreOf = async (w, id) => (await w.router.lineage({ id })).hops.at(-1)?.score
const soon = (check) => vi.waitFor(check, { interval: 10, timeout: 10_000 })

describe('staying with a delegate', () => {
  test('a session stays at every proxy, and moves for good when its delegate fails', async () => {
    const w = await scene()
    const other = await w.start()
    w.a.instead = failing(503)
    expect((await w.ask({}, session)).by).toBe('b')
    w.a.instead = undefined
    expect([(await other.ask({}, session)).by, (await w.ask({}, session)).by, (await other.ask()).by]).toEqual([
      'b',
      'b',
      'a',
    ])
    w.b.instead = failing(503)
    expect((await other.ask({}, session)).by).toBe('a')
    w.b.instead = undefined
    expect((await w.ask({}, session)).by).toBe('a')
    await w.registry.admin.setStatus({ id: 'a', status: 'suspended' })
    expect((await w.ask({}, session)).by).toBe('b')
    expect(JSON.stringify(await w.entries())).not.toContain('ann@')
  })

  test('a session whose calls share a task id is found by another proxy', async () => {
    const w = await scene()
    const headers = { ...session, 'x-vouchlog-task': 'shared' }
    w.a.instead = failing(503)
    await w.ask({}, headers)
    w.a.instead = undefined
    await w.ask({ tools: [{}] }, headers)
    expect((await (await w.start()).ask({}, session)).by).toBe('b')
  })

  test("a session's first calls agree, though they come together and decisions are drawn at random", async () => {
    const w = await scene({ skills: { fresh: {} } })
    const answers = await Promise.all(Array.from({ length: 16 }, () => w.ask({ model: 'fresh' }, session)))
    expect(new Set(answers.map(({ by, status }) => `${by} ${status}`)).size).toBe(1)
  })

  test('a tool loop and a stored answer are continued at another proxy, and a stored answer nowhere else', async () => {
    const w = await scene()
    const other = await w.start()
    w.a.instead = failing(503)
    const { message } = (await w.ask({ tools: [{}] })).json.choices[0]
    const { id } = (await w.ask({}, {}, PATHS[1])).json
    w.a.instead = undefined
    const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'sunny' }
    expect((await other.ask({ messages: [...USER, message, result] })).by).toBe('b')
    expect((await other.ask({ previous_response_id: id }, {}, PATHS[1])).by).toBe('b')
    w.b.instead = failing(503)
    expect(await other.ask({ previous_response_id: id }, {}, PATHS[1])).toMatchObject({ status: 503, by: 'b' })
    expect(await other.ask({ messages: [...USER, message, result] })).toMatchObject({ status: 200, by: 'a' })
  })

  test("a retry's tool call is continued at its own proxy, and at another by its session", async () => {
    const w = await scene()
    const other = await w.start()
    const continuing = ({ json }) => {
      const { message } = json.choices[0]
      const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'rain' }
      return { tools: [{}], messages: [...USER, message, result] }
    }
    w.a.instead = failing(503)
    const first = await w.ask({ tools: [{}] }, session)
    w.a.instead = undefined
    w.b.instead = (response) => {
      w.b.instead = undefined
      failing(503)(response)
    }
    const next = continuing(await w.ask(continuing(first), session))
    expect(w.b.calls).toHaveLength(3)
    expect([(await w.ask(next)).by, (await other.ask(next, session)).by]).toEqual(['b', 'b'])
  })
})

describe('checks', () => {
  async function judged(skill, judge = {}) {
    const asked = []
    const verdict = { of: ({ output }) => ({ score: output.endsWith('b') ? 0.9 : 0.2 }) }
    const url = await listen((_, raw, response) => {
      asked.push(JSON.parse(raw))
      reply(response, 200, verdict.of(asked.at(-1)))
    })
    return { ...(await scene({ skill: { ...skill, judge: { url, ...judge } } })), asked, verdict }
  }

  test("a judge scores served answers, streams too, and its score is averaged with the caller's", async () => {
    const w = await judged({})
    for (const path of PATHS) {
      const { task } = await w.ask({ stream: true }, {}, path)
      await soon(async () => expect(await scoreOf(w, task)).toBe(0.2))
      expect(w.asked.at(-1)).toMatchObject({ task_id: task, output: 'hello from a', request: { messages: USER } })
    }
    const { task } = await w.ask({ tools: [{}], stream: true })
    expect((await w.send('/v1/scores', { task_id: task, name: 'user', score: 1 })).status).toBe(200)
    await soon(async () => expect(await scoreOf(w, task)).toBe(0.6))
    expect(w.asked.at(-1).tool_calls).toMatchObject([{ name: 'weather', arguments: '{"city":"Oslo"}' }])
    expect(await (await w.send('/v1/scores', { task_id: 'nobody', score: 1 })).json()).toMatchObject({
      code: 'NOT_FOUND',
    })
  })

  test('a score may follow its answer at once, at any proxy or at the registry', async () => {
    const w = await scene()
    const other = await w.start()
    const ways = [(body) => w.send('/v1/scores', body), (body) => other.send('/v1/scores', body), w.router.score]
    const tasks = []
    for (const score of ways) {
      const { task } = await w.ask({ stream: true })
      await score({ task_id: task, score: 0.3 })
      tasks.push(task)
    }
    await w.close()
    expect(await Promise.all(tasks.map((task) => scoreOf(w, task)))).toEqual([0.3, 0.3, 0.3])
  })

  test('a judge sees only its share', async () => {
    const w = await judged({}, { share: 0 })
    await w.ask()
    expect([await w.outcomes(), w.asked]).toEqual([['a ungraded'], []])
  })

  test('a cascade serves only the answer that passed, and still answers when its judge fails', async () => {
    const w = await judged({ strategy: 'cascade', miss_rate: 0 })
    await w.lab.attest(claim('a', 0.6, { cost_per_call_usd: 0.01 }))
    await w.lab.attest(claim('b', 0.9, { cost_per_call_usd: 0.5 }))
    const passed = await w.ask({ stream: true })
    expect([passed.by, passed.headers.get('x-vouchlog-accepted'), passed.text.includes('from a')]).toEqual([
      'b',
      'true',
      false,
    ])
    w.verdict.of = ({ output }) => ({ score: output.endsWith('a') ? 0.4 : 0.1 })
    const best = await w.ask()
    expect([best.by, best.json.model, best.headers.get('x-vouchlog-accepted')]).toEqual(['a', 'model-a', 'false'])
    w.verdict.of = () => ({ score: 85 })
    expect(await w.ask()).toMatchObject({ status: 200, by: 'b' })
    expect(await w.outcomes()).toEqual(['a 0.2', 'b 0.9', 'a 0.4', 'b 0.1', 'a ungraded', 'b ungraded'])
    expect(await w.entries('decision')).toHaveLength(3)
  })

  test('a contract that fails closed holds a stream back until it has passed', async () => {
    const task_specification = { input_schema: {}, output_schema: { type: 'object', required: ['ok'] } }
    const w = await scene({
      skill: { contract: { objective: 'x', task_specification, policy: { failure_policy: 'fail_closed' } } },
    })
    w.b.says = '{"ok":true}'
    const { by, text } = await w.ask({ stream: true })
    expect([by, text.includes('from a')]).toEqual(['b', false])
    w.b.says = 'no'
    const refused = await w.ask()
    expect([refused.status, refused.json.error.code]).toEqual([422, 'contract_violated'])
    expect(await w.outcomes()).toEqual(['a failed', 'b 1', 'a failed', 'b failed'])
  })
})

test('a delegate that leaves the trust domain does not stop calls to the others', async () => {
  const w = await scene()
  await w.ask()
  await w.registry.admin.amend({ id: 'a', trust_domain: 'elsewhere' })
  expect(await w.ask()).toMatchObject({ status: 200, by: 'b' })
})

describe('while the registry is down', () => {
  test('known keys are served in any skill, and their reports and scores are logged afterwards', async () => {
    const idle = { delegates: ['b'], contract: { objective: 'x' } }
    const w = await scene({ skills: { idle, strict: { min_trust: 0.99 } } })
    const [unseen, revoked] = await Promise.all(['unseen', 'revoked'].map((id) => w.registry.enrol(id, 'router')))
    const as = ({ apiKey }) => ({ authorization: `Bearer ${apiKey}` })
    const eye = await w.registry.enrol('eye', 'auditor')
    await Promise.all([w.send('/v1/models', undefined, as(revoked)), w.send('/metrics', undefined, as(eye))])
    await w.registry.admin.replaceApiKey({ id: 'revoked' })
    expect((await w.ask({}, as(revoked))).status).toBe(401)
    w.a.instead = failing(503)
    await w.ask({}, session)
    w.a.instead = undefined
    await w.registry.stop()

    const during = await w.ask()
    expect(during).toMatchObject({ status: 200, by: 'a', decision: 'none' })
    expect([(await w.ask({}, session)).by, (await w.ask({ model: 'idle' })).by]).toEqual(['b', 'b'])
    for (const refused of [w.ask({ model: 'strict' }), w.ask({}, as(unseen)), w.ask({}, as(revoked))])
      expect((await refused).status).toBe(503)
    expect(await (await w.send('/metrics', undefined, as(eye))).text()).toMatch(/undecided_attempts_total\{/)
    expect((await w.send('/v1/scores', { task_id: during.task, score: 0.1 })).status).toBe(202)
    await w.registry.restart()
    expect((await w.send('/v1/scores', { task_id: during.task, score: 0.7 })).status).toBe(200)
    expect([await w.close(), await scoreOf(w, during.task)]).toEqual([{ lost: 0 }, 0.7])
    expect((await w.reports()).filter(({ parent_task_id }) => parent_task_id)).toHaveLength(1)
  })

  test('with outage_seconds at 0, no call is made without a decision', async () => {
    const w = await scene({ limits: { outage_seconds: 0 } })
    await w.ask({}, session)
    await w.registry.stop()
    expect((await w.ask()).status).toBe(503)
  })
})
