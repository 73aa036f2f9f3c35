// What passes through the proxy, and what happens when a call goes wrong.
import { once } from 'node:events'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { membersOf, objectText } from '../../src/proxy/json-members.ts'
import { reply, SSE, sse } from './provider.ts'
import { COST, failing, PATHS, scene, USER } from './support.ts'

const streamed = { model: 'code', messages: USER, stream: true }

test('only the model changes, and only the listed headers pass', async () => {
  const w = await scene({ delegate: { headers: { 'OpenAI-Project': 'ours' } } })
  await w.registry.delegate('a', { model_version: 'model-a', endpoint: `${w.b.url}/v1` })
  const rest = '"seed": 12345678901234567890,"x":{"2":1.0,"1":"\\"}é","model":"inner"}'
  const answer = '{"choices":[{}], "output":[],"content":[],"n":12345678901234567890}'
  w.a.instead = (response) =>
    response
      .writeHead(200, { 'set-cookie': 'a=b', 'x-request-id': 'r1', 'content-encoding': 'gzip' })
      .end(gzipSync(answer))
  for (const path of PATHS) {
    const headers = {
      cookie: 'c',
      'openai-project': 'theirs',
      'anthropic-beta': 'b',
      'x-api-key': w.router.apiKey,
      'x-vouchlog-task': path,
    }
    const response = await w.send(path, `{"mod\\u0065l":"dear",${rest},"model":"code"}`, headers)
    expect(await response.text()).toBe(answer)
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'x-request-id': 'r1',
      'x-vouchlog-task': path,
      'x-vouchlog-delegate': 'a',
      'x-vouchlog-decision': expect.stringMatching(/^decision:\d+$/),
    })
    expect(response.headers.has('set-cookie')).toBe(false)
    const call = w.a.calls.at(-1)
    expect(call.raw).toBe(`{"model":"model-a",${rest}}`)
    const key = path === '/v1/messages' ? { 'x-api-key': 'key-of-a' } : { authorization: 'Bearer key-of-a' }
    expect(call.headers).toMatchObject({ ...key, 'anthropic-beta': 'b', 'openai-project': 'ours' })
    expect(JSON.stringify(call.headers)).not.toMatch(new RegExp(`${w.router.apiKey}|cookie|vouchlog`))
  }
})

test('editing an object as text agrees with editing it as a value', () => {
  const objects = fc.dictionary(fc.oneof(fc.constantFrom('model', 'usage', '\\', '"'), fc.string()), fc.jsonValue())
  const property = fc.property(objects, fc.nat(2), (object, indent) => {
    const changes = { model: 'm', usage: undefined }
    const edited = objectText(membersOf(JSON.stringify(object, null, indent)), changes)
    expect(JSON.parse(edited)).toEqual(JSON.parse(JSON.stringify({ ...object, ...changes })))
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

describe('streams', () => {
  test('are what the provider would have sent the caller, and are priced', async () => {
    const w = await scene()
    const sent = () => w.a.calls.at(-1).answer.events
    const asked = { stream: true, stream_options: { include_usage: true } }
    for (const path of PATHS) expect((await w.ask(asked, {}, path)).text).toBe(sent().join(''))
    const { text } = await w.ask({ stream: true })
    expect(text).toBe(sent().toSpliced(-2, 1).join('').replaceAll(',"usage":null', ''))
    // Compressed, with CRLF, and with no blank line at the end.
    w.a.instead = (response, { events }) =>
      response
        .writeHead(200, { ...SSE, 'content-encoding': 'gzip' })
        .end(gzipSync(events.join('').trim().replaceAll('\n', '\r\n')))
    expect((await w.ask(asked)).text).toBe(sent().join(''))
    w.a.instead = (response, { events }) => response.writeHead(200, SSE).end(events.slice(0, -1).join('').trim())
    expect((await w.ask(asked)).text).toBe(sent().slice(0, -1).join(''))
    expect((await w.reports()).map(({ cost_usd }) => cost_usd)).toEqual(Array(6).fill(COST))
  })

  test('fall back on an error in the first event, and never after it', async () => {
    const w = await scene()
    const overloaded = sse({ type: 'error', error: { type: 'overloaded_error', message: 'Busy' } })
    w.a.instead = (response) => response.writeHead(200, SSE).end(`: wait\n\n${overloaded}`)
    expect(await w.ask({ stream: true }, {}, PATHS[2])).toMatchObject({ status: 200, by: 'b' })
    w.a.instead = (response, { events }) => response.writeHead(200, SSE).end(events[0] + overloaded)
    expect((await w.ask({ stream: true }, {}, PATHS[2])).text).toMatch(/^event: message_start.*overloaded_error.*Busy/s)
    w.a.instead = (response, { events }) => response.writeHead(200, SSE).end(events[0] + events[1].slice(0, 30))
    expect((await w.ask({ stream: true })).text).toMatch(/^data: [^\n]*\n\ndata: \{"error"[^\n]*answer_cut"\}\}\n\n$/)
    expect(await w.outcomes()).toEqual(['a unavailable', 'b ungraded', 'a unavailable', 'a failed'])
  })

  test('outlast the timeout while events keep coming, and end after a silence', async () => {
    const w = await scene({ skill: { timeout_seconds: 0.4 } })
    w.a.instead = (response, { events }) => {
      response.writeHead(200, SSE)
      let left = 12
      const timer = setInterval(() => (left-- > 0 ? response.write(events[0]) : clearInterval(timer)), 50)
    }
    const { text } = await w.ask({ stream: true })
    expect([text.match(/"hel"/g).length, text.includes('answer_cut')]).toEqual([12, true])
  })

  test('wait for a slow caller, and one that leaves cancels the call without blame', async () => {
    const w = await scene()
    const event = sse({ choices: [{ delta: { content: 'x'.repeat(100_000) } }] })
    const upstream = { sent: 0, closed: undefined }
    w.a.instead = (response) => {
      upstream.closed = once(response, 'close')
      const pour = () => upstream.sent++ < 2000 && response.write(event, (error) => error || pour())
      response.writeHead(200, SSE)
      pour()
    }
    const leaving = new AbortController()
    const response = await w.send(PATHS[0], streamed, {}, leaving.signal)
    let before: number
    do {
      before = upstream.sent
      await new Promise((resume) => setTimeout(resume, 100))
    } while (upstream.sent > before)
    expect([response.status, upstream.sent < 1000]).toEqual([200, true])
    leaving.abort()
    await upstream.closed
    expect(await w.outcomes()).toEqual(['a ungraded'])
  })
})

describe('failures', () => {
  test.each([
    ['a dropped connection', (response) => response.destroy(), 'unavailable'],
    ['a redirect', failing(307, { location: '/v1/responses' }), 'unavailable'],
    ['an empty stream', (response) => response.writeHead(200, SSE).end('data: [DONE]\n\n'), 'failed', true],
    ['a page of HTML', (response) => response.end('<html>'), 'failed'],
    ['an error with status 200', (response) => reply(response, 200, { error: { message: 'no' } }), 'failed'],
  ])('%s falls back', async (_, instead, outcome, stream = false) => {
    const w = await scene()
    w.a.instead = instead
    expect(await w.ask({ stream })).toMatchObject({ status: 200, by: 'b' })
    expect(await w.outcomes()).toEqual([`a ${outcome}`, 'b ungraded'])
  })

  test("a caller's 400 is passed on once, however often it comes", async () => {
    const w = await scene()
    for (let round = 1; round <= 5; round++) {
      w.a.instead = w.b.instead = failing(400)
      expect(await w.ask()).toMatchObject({ status: 400, json: { error: { type: 'some_error' } } })
      w.a.instead = w.b.instead = undefined
      await w.ask()
      expect(w.a.calls.length + w.b.calls.length).toBe(2 * round)
    }
    expect(await w.reports()).toHaveLength(5)
  })

  test('the last failure reaches the caller, and no prompt, answer or key reaches a log', async () => {
    const w = await scene({ skill: { timeout_seconds: 0.3 } })
    await w.registry.admin.setStatus({ id: 'b', status: 'suspended' })
    await w.ask()
    w.a.instead = failing(401)
    expect(await w.ask()).toMatchObject({ status: 502, json: { error: { code: 'provider_key_refused' } } })
    w.a.instead = () => {}
    expect(await w.ask({}, {}, PATHS[2])).toMatchObject({ status: 504, json: { error: { type: 'timeout_error' } } })
    w.a.instead = failing(429, { 'retry-after': '30' })
    const limited = await w.ask()
    expect([limited.status, limited.headers.get('retry-after'), limited.json.error.message]).toEqual([
      429,
      '30',
      'status 429 for [key]',
    ])
    expect([(await w.ask()).status, w.a.calls.length]).toEqual([429, 4])
    await w.send(PATHS[0], '{"a private prompt')
    const metrics = await (await w.send('/metrics')).text()
    expect(metrics).toContain('vouchlog_proxy_attempts_total{skill="code",delegate="a",result="TIMEOUT"} 1')
    await w.close()
    expect(JSON.stringify([w.lines, metrics, await w.entries()])).not.toMatch(/private|hello|key-of/)
  })

  test('a delegate is not called in a protocol that it does not speak', async () => {
    const w = await scene({ delegate: { protocols: ['chat'] } })
    expect([(await w.ask({}, {}, PATHS[2])).by, w.a.calls.length]).toEqual(['b', 0])
    const unsaid = await scene()
    unsaid.a.instead = failing(404)
    for (let n = 0; n < 3; n++) expect((await unsaid.ask({}, {}, PATHS[2])).by).toBe('b')
    unsaid.a.instead = undefined
    expect([unsaid.a.calls.length, (await unsaid.ask()).by]).toEqual([1, 'a'])
  })

  test('a bad request is refused in the shape of its protocol, and calls nobody', async () => {
    const w = await scene({ limits: { body_mb: 0.01 } })
    const auditor = await w.registry.enrol('eye', 'auditor')
    const refusals = [
      [{ model: 'gpt-9' }, {}, 404, /gpt-9/],
      [{ model: 5 }, {}, 400, /^model/],
      [{ pad: 'x'.repeat(300_000) }, {}, 413, /limit of 0.01 MB/],
      [{}, { 'x-vouchlog-task': 'é' }, 400, /ASCII/],
      [{}, { authorization: '' }, 401, /API key/],
      [{}, { authorization: `Bearer ${auditor.apiKey}` }, 403, /router's key/],
    ]
    for (const [body, headers, status, words] of refusals) {
      const error = { type: expect.stringMatching(/_error$|too_large/), message: expect.stringMatching(words) }
      expect(await w.ask(body, headers)).toMatchObject({ status, json: { error } })
      expect(await w.ask(body, headers, PATHS[2])).toMatchObject({ status, json: { type: 'error', error } })
    }
    for (const body of ['', 'null', '[]', '{']) expect((await w.send(PATHS[1], body)).status).toBe(400)
    expect((await w.send('/metrics', undefined, { authorization: '' })).status).toBe(401)
    expect(w.a.calls).toEqual([])
  })
})

test("only the file's routers are served, and a provider's key is refused without asking the registry", async () => {
  const w = await scene({ routers: ['app'] })
  const stranger = await w.registry.enrol('stranger', 'router')
  const statuses = async (key) => {
    const headers = { authorization: `Bearer ${key}` }
    return [(await w.ask({}, headers)).status, (await w.send('/metrics', undefined, headers)).status]
  }
  const keys = [w.router.apiKey, stranger.apiKey, w.lab.apiKey, 'sk-left-in-the-environment', 'chosen']
  expect((await Promise.all(keys.map(statuses))).join(' ')).toBe('200,200 403,403 403,403 401,401 401,401')
  expect(new Set(w.keysSent)).toEqual(new Set(keys.toSpliced(3, 1)))
})

test("a provider's error that repeats the prompt reaches only the caller", async () => {
  const w = await scene()
  const error = { code: 'a private prompt', type: 'private_prompt', message: 'a private prompt with key-of-a' }
  w.b.instead = failing(503)
  w.a.instead = (response) => reply(response, 200, { error })
  for (const path of PATHS) await w.ask({}, {}, path)
  w.a.instead = (response, { events }) => response.writeHead(200, SSE).end(events[0] + sse({ type: 'error', error }))
  await w.registry.admin.setStatus({ id: 'b', status: 'suspended' })
  for (const path of PATHS) expect((await w.ask({ stream: true }, {}, path)).text).toContain('prompt with [key]')
  const metrics = await (await w.send('/metrics')).text()
  await w.close()
  expect(JSON.stringify([w.lines, metrics, await w.entries()])).not.toMatch(/private|key-of/)
})

test('a shutdown finishes open calls and logs them, and a full proxy refuses more', async () => {
  const w = await scene({ limits: { shutdown_seconds: 30, open_calls: 1 } })
  let finish: () => void
  w.a.instead = (response, { whole }) => {
    finish = () => reply(response, 200, whole)
  }
  const open = w.ask()
  await vi.waitUntil(() => finish, { interval: 5, timeout: 10_000 })
  expect([(await w.ask()).status, (await w.send('/healthz')).status]).toEqual([503, 200])
  const closed = w.close()
  finish()
  expect([(await open).status, await closed, await w.outcomes()]).toEqual([200, { lost: 0 }, ['a ungraded']])
})

test('a shutdown that can wait no longer ends a stream with an error', async () => {
  const w = await scene()
  w.a.instead = (response, { events }) => response.writeHead(200, SSE).write(events[0])
  const response = await w.send(PATHS[0], streamed)
  const [text] = await Promise.all([response.text(), w.close()])
  expect([text.includes('shutting down'), await w.outcomes()]).toEqual([true, ['a ungraded']])
})
