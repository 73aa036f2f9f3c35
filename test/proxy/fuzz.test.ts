// Damaged requests from callers, and damaged answers from providers, in each protocol.
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { byteEdits, edits, forAll, nested } from '../support/mutations.ts'
import { listen, reply, SSE, sse } from './provider.ts'
import { PATHS, scene, USER } from './support.ts'

const [CHAT, RESPONSES, MESSAGES] = PATHS
const tools = [{ name: 'weather' }]
const REQUESTS = {
  [CHAT]: {
    stream_options: { include_obfuscation: false },
    messages: [
      { role: 'assistant', tool_calls: [{ id: 'c' }] },
      { role: 'tool', tool_call_id: 'c' },
    ],
  },
  [RESPONSES]: {
    previous_response_id: 'r',
    conversation: { id: 'v' },
    input: [
      { type: 'item_reference', id: 'i' },
      { type: 'function_call_output', call_id: 'c' },
    ],
  },
  [MESSAGES]: { messages: [{ role: 'assistant', content: [{ type: 'tool_use', id: 'c' }] }, ...USER] },
}

function expectError(path, text) {
  const { type, error } = JSON.parse(text)
  expect(error).toMatchObject({ type: expect.any(String), message: expect.any(String) })
  if (path === MESSAGES) expect(type).toBe('error')
}

test.each(PATHS)('a damaged request to %s is served or refused, and no delegate is blamed', async (path) => {
  const s = await scene()
  const statuses = new Set()
  await forAll(120, edits, fc.boolean(), async (edit, stream) => {
    const response = await s.send(path, new Blob([edit({ model: 'code', stream, ...REQUESTS[path] })]))
    const text = await response.text()
    statuses.add(response.status)
    expect([200, 400, 404], text).toContain(response.status)
    if (!response.ok) expectError(path, text)
  })
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400]))
  expect((await s.ask({}, {}, path)).status).toBe(200)
  expect(s.lines.join('')).not.toMatch(/a delegate failed|the proxy failed|were lost/)
})

test.each([
  ['too many values', `"messages":[${'{},'.repeat(1e6)}{}]`, 413, /JSON values/],
  ['deep nesting', `"stream_options":{"a":${nested(20_000)}}`, 400, /nested too deep/],
  ['text for a boolean', '"stream":"true"', 400, /stream: must be true or false/],
  ['text for an object', '"stream_options":"abc"', 400, /stream_options: must be an object/],
])('a request with %s is refused', async (_, member, status, message) => {
  const s = await scene()
  const response = await s.send(CHAT, `{"model":"code","stream":true,${member}}`)
  expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringMatching(message)])
})

test('a damaged score is taken or refused', async () => {
  const s = await scene()
  const { task } = await s.ask()
  await forAll(100, edits, async (edit) => {
    const response = await s.send('/v1/scores', new Blob([edit({ scores: [{ task_id: task, name: 'n', score: 1 }] })]))
    expect(response.status, await response.text()).toBeLessThan(500)
  })
  expect((await s.send('/v1/scores', `{"scores":[${'{},'.repeat(5e6)}{}]}`)).status).toBe(413)
})

const EXPECTED = /^(INVALID_REPLY|ANSWER_CUT|PROVIDER_ERROR|RATE_LIMITED|UNAVAILABLE|INVALID_REQUEST|HTTP_ERROR)$/
const ERROR = { type: 'error', error: { type: 'api_error', code: 'broken', message: 'no' } }
const dataOf = (event) => (event.includes('[DONE]') ? '[DONE]' : JSON.parse(event.slice(event.indexOf('{'))))
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))
const withEvent = (events, at, data, end) => bytes(...events.slice(0, at), 'data: ', data, ...end)

/** Each is given the usual answer, and returns the status, headers and body to send instead. */
const wholeAnswers = fc.oneof(
  edits.map((edit) => ({ whole }) => [200, {}, edit(whole)]),
  fc.tuple(edits, fc.constantFrom(200, 204, 302, 400, 429, 503, 999)).map(([edit, status]) => () => [
    status,
    {},
    edit(ERROR),
  ]),
  byteEdits.map((edit) => ({ whole }) => [200, { 'content-encoding': 'gzip' }, edit(gzipSync(JSON.stringify(whole)))]),
  fc.constantFrom('é', 'â\x82¬', '').map((id) => ({ whole }) => [
    200,
    { 'x-request-id': id },
    bytes(JSON.stringify(whole)),
  ]),
)
const streams = fc.oneof(
  fc.tuple(edits, fc.nat()).map(([edit, place]) => ({ events }) => {
    const at = place % events.length
    return [200, SSE, withEvent(events, at, edit(dataOf(events[at])), ['\n\n', ...events.slice(at + 1)])]
  }),
  fc.tuple(edits, fc.nat(2), fc.constantFrom('', '\n\n')).map(([edit, at, end]) => ({ events }) => [
    200,
    SSE,
    withEvent(events, at, edit(ERROR), [end]),
  ]),
  byteEdits.map((edit) => ({ events }) => [200, SSE, edit(events.join(''))]),
)

test.each(PATHS.flatMap((path) => [false, true].map((stream) => [path, stream])))(
  "a damaged answer from %s (stream: %s) is passed on, or is its delegate's typed failure",
  async (path, stream) => {
    // A judge makes the proxy keep the answer's text.
    const url = await listen((_request, _body, response) => reply(response, 200, { score: null }))
    const s = await scene({ skill: { judge: { url } } })
    const failures = new Set()
    await forAll(80, stream ? streams : wholeAnswers, fc.boolean(), async (damage, hasTools) => {
      s.a.instead = s.b.instead = (response, answer) => {
        const [status, headers, body] = damage(answer)
        response.writeHead(status, headers).end(body)
      }
      const response = await s.send(path, { model: 'code', stream, tools: hasTools ? tools : [] })
      const text = await response.text()
      if (!response.ok) expect(JSON.parse(text).error, text).toBeTruthy()
      expect(response.status, text).not.toBe(500)
      for (const { code } of s.lines.splice(0).map((line) => JSON.parse(line))) if (code) failures.add(code)
      for (const code of failures) expect(code, text).toMatch(EXPECTED)
    })
    expect(failures.size).toBeGreaterThan(1)
    s.a.instead = s.b.instead = undefined
    expect((await s.ask({ stream }, {}, path)).status).toBe(200)
    expect(await s.close()).toEqual({ lost: 0 })
  },
)

test('an error that cannot be written again, in a last event with no end, fails only its call', async () => {
  const s = await scene()
  s.a.instead = (response) => response.writeHead(200, SSE).end(`data: {"error":{"a":${nested(20_000)}}}`)
  expect(await s.ask({ stream: true })).toMatchObject({ status: 200, by: 'b' })
  expect(await s.outcomes()).toEqual(['a failed', 'b ungraded'])
})

test('a stream of endless tool calls is cut', async () => {
  const s = await scene()
  const tool_calls = (from) => Array.from({ length: 10_000 }, (_, n) => ({ index: from + n }))
  s.a.instead = (response) => {
    response.writeHead(200, SSE)
    for (let n = 0; n < 10; n++) response.write(sse({ choices: [{ delta: { tool_calls: tool_calls(n * 10_000) } }] }))
  }
  expect((await s.ask({ stream: true })).text.slice(-300)).toMatch(/over the limit/)
})
