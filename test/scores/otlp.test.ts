import { gzipSync } from 'node:zlib'
import { DiagLogLevel, diag, SpanStatusCode } from '@opentelemetry/api'
import { expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.ts'
import { holds } from '../audit/support.ts'
import { chat, EVALUATION, result, telemetry } from './exporters.ts'
import { scene } from './support.ts'

const SECRET = 'the patient is called Quillfeather'

async function instrumented(options = {}) {
  const s = await scene()
  const warnings = []
  diag.setLogger({ warn: (...words) => warnings.push(words.join(' ')) }, DiagLogLevel.WARN)
  onTestFinished(() => diag.disable())
  return { ...s, warnings, ...telemetry(s.url(), s.router.apiKey, { encoding: 'protobuf', ...options }) }
}

test.each([
  ['protobuf', 'none', 'sendSpans', 'sendLogs'],
  ['protobuf', 'gzip', 'sendLogs', 'sendSpans'],
  ['json', 'gzip', 'sendSpans', 'sendLogs'],
  ['json', 'none', 'sendLogs', 'sendSpans'],
])('the SDK in %s, compression %s: %s and then %s', async (encoding, compression, ...order) => {
  const s = await instrumented({ encoding, compression })
  const usage = { 'gen_ai.usage.input_tokens': 30, 'gen_ai.usage.output_tokens': 12, 'vouchlog.cost_usd': 0.25 }
  const agent = s.span({
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.id': 'run-1',
    'gen_ai.agent.name': 'a',
  })
  const inner = s.span(chat('b', { ...usage, 'gen_ai.response.id': 'r1', 'gen_ai.input.messages': SECRET }), {
    parent: agent,
  })
  const judged = s.span(chat('c'), { during: (span) => span.addEvent(EVALUATION, result('tone', 1)) })
  s.span({ 'gen_ai.operation.name': 'execute_tool' }, { parent: agent })
  s.span(chat('unknown'))
  s.evaluate(agent, result('correct', 0.5, { 'gen_ai.evaluation.explanation': SECRET }), { body: SECRET })
  s.evaluate(undefined, result('correct', 0.25, { 'gen_ai.response.id': 'r1' }))
  s.evaluate(judged, result('correct', 0))
  s.evaluate(undefined, result('correct', 1))
  s.evaluate(agent, {}, { eventName: 'gen_ai.user.message', body: SECRET })

  for (const step of order) await s[step]()
  expect(await s.scores()).toEqual({ [`${agent.task} a`]: 0.5, [`${inner.task} b`]: 0.25, [`${judged.task} c`]: 0.5 })
  expect((await s.latest())[`${inner.task} b`]).toMatchObject({
    skill: 'code',
    latency_ms: 250,
    tokens_used: 42,
    cost_usd: 0.25,
  })
  expect(s.warnings.join()).toMatch(/"rejectedSpans":"?1\b.*no delegate has the id/)
  expect(s.warnings.join()).toMatch(/"rejectedLogRecords":"?1\b.*names no call/)

  const size = await s.size()
  for (const step of order) await s[step]()
  expect(await s.size()).toBe(size)
  const metrics = await s.admin.metrics()
  for (const line of ['span",outcome="logged"} 3', 'span",outcome="duplicate"} 3', 'span",outcome="rejected"} 2'])
    expect(metrics).toContain(`vouchlog_otlp_items_total{item="${line}\n`)
  await s.expectSound()
  await s.stop()
  expect(holds(s.settings.data, 'Quillfeather')).toBe(false)
})

const failing = (message, type) => ({
  during(span) {
    span.setStatus({ code: SpanStatusCode.ERROR, message })
    if (type) span.recordException({ name: type, message, stack: message })
  },
})

test.each(['protobuf', 'json'])("an error in %s is an outage, a failure or the caller's own", async (encoding) => {
  const s = await instrumented({ encoding })
  const agent = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'a' }
  const cases = [
    ['unavailable', { ...agent, 'error.type': '429' }],
    ['unavailable', { ...agent, 'error.type': 'openai.APITimeoutError' }],
    ['unavailable', agent, failing(SECRET, 'InternalServerError')],
    ['unavailable', agent, failing(`APIError: Error code: 503 - ${SECRET}`)],
    ['unavailable', chat('a'), failing(`Cannot connect to API: ${SECRET}`, 'AI_APICallError')],
    ['unavailable', chat('a'), failing('Overloaded', 'AI_APICallError')],
    ['failed', { ...agent, 'error.type': 'ValueError' }],
    ['failed', { ...agent, 'error.type': `cancel the visit of Dr.Quillfeather` }],
    ['failed', { ...agent, 'error.type': 'Quillfeather' }],
    ['failed', agent, failing(SECRET, SECRET)],
    [undefined, chat('a'), failing(SECRET, 'AI_APICallError')],
    [undefined, chat('a', { 'error.type': 'BadRequestError' })],
    [undefined, chat('a', { 'http.response.status_code': 400 }), failing(SECRET, 'AI_APICallError')],
    [undefined, chat('a'), failing(`400 ${SECRET}`, 'invalid_value')],
    [undefined, chat('a'), failing('Request was aborted.', 'Error')],
    [undefined, chat('a'), failing(SECRET, 'AbortError')],
  ]
  const spans = cases.map(([, ...span]) => s.span(...span))
  await s.sendSpans()
  const logged = await s.latest()
  expect(spans.map(({ task }) => logged[`${task} a`]?.outcome)).toEqual(cases.map(([outcome]) => outcome))
  await s.stop()
  expect(holds(s.settings.data, 'Quillfeather')).toBe(false)
})

test('the spans of OpenInference, the AI SDK and older OpenLLMetry are calls too, each counted once', async () => {
  const s = await instrumented()
  await s.delegate('openai/mini')
  const asked = (model) => JSON.stringify({ instructions: SECRET, model })
  const inference = { 'openinference.span.kind': 'LLM', 'llm.model_name': 'b', 'llm.token_count.prompt': 1 }
  s.span({ ...inference, 'llm.invocation_parameters': asked('a') })
  s.span({ ...inference, 'llm.invocation_parameters': asked('a').slice(0, 50) })
  s.span({ ...inference, 'llm.invocation_parameters': asked('code') })
  s.span({ ...inference, 'openinference.span.kind': 'CHAIN' })
  const sdk = { 'gen_ai.system': 'openai.chat', 'gen_ai.request.model': 'mini', 'gen_ai.usage.input_tokens': 2 }
  s.span({ ...sdk, 'ai.operationId': 'ai.streamText.doStream', 'ai.telemetry.metadata.vouchlog.task_id': 't' })
  s.span({ ...sdk, 'ai.operationId': 'ai.streamText' })
  s.span({ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.request.model': 'a' })
  s.span({ 'llm.request.type': 'chat', 'gen_ai.request.model': 'c', 'gen_ai.usage.completion_tokens': 3 })
  s.span({ 'llm.request.type': 'embedding', 'gen_ai.request.model': 'c' })
  const response = { 'gen_ai.response.id': 'resp_'.padEnd(500, 'x') }
  s.span(chat('a', { ...response, 'gen_ai.usage.input_tokens': Number.NaN }))
  await s.sendSpans()
  expect(await s.entries('observation')).toMatchObject([
    { delegate_id: 'a', tokens_used: 1 },
    { delegate_id: 'b', tokens_used: 1 },
    { delegate_id: 'openai/mini', tokens_used: 2, task_id: 't' },
    { delegate_id: 'c', tokens_used: 3 },
    { delegate_id: 'a' },
  ])
  s.evaluate(undefined, result('review', 0.5, response))
  await s.sendLogs()
  expect(Object.values(await s.scores())).toEqual([null, null, null, null, 0.5])
  expect(s.warnings).toEqual([])
  await s.stop()
  expect(holds(s.settings.data, 'Quillfeather')).toBe(false)
})

test('values are brought to a scale of 0 to 1, or else rejected', async () => {
  const s = await instrumented({ resource: { 'vouchlog.scale.stars': '1..5', 'vouchlog.scale.toxicity': '1..0' } })
  const label = (text) => ({ 'gen_ai.evaluation.score.label': text })
  const cases = [
    [result('stars', 4), 0.75],
    [result('toxicity', 0.25), 0.75],
    [result('verdict', undefined, label('pass')), 1],
    [result('fluency', 4, label('pass')), 1],
    [result('harm', 0, label('pass')), 1],
    [result('f1', 0.8, label('pass')), 0.8],
    [result('stars', 6), null],
    [result('grade', 3), null],
    [result('grade', 1), null],
    [result('mood', undefined, label('wistful')), null],
    [result('crashed', 0, { 'error.type': 'timeout' }), null],
  ]
  for (const [attributes] of cases) s.evaluate(s.span(chat('a')), attributes)
  await s.sendSpans()
  await s.sendLogs()
  expect(Object.values(await s.scores())).toEqual(cases.map(([, score]) => score))
})

test('a call that is also reported counts once, and an old export does not undo a newer score', async () => {
  const s = await instrumented()
  await s.report(s.call('looped', 'a', { latency_ms: 7 }), s.call('proxied', 'b', { response_id: 'r' }))
  await s.report(s.call('copycat', 'c', { response_id: 'r' }))
  const span = s.span(chat('a', { 'vouchlog.task_id': 'looped' }))
  const proxied = s.span(chat('code', { 'gen_ai.response.model': 'b', 'gen_ai.response.id': 'r' }))
  s.evaluate(span, result('review', 0.1), { timestamp: new Date(Date.now() - 5000) })
  s.evaluate(span, result('review', 0.9))
  s.evaluate(proxied, result('review', 0.5, { 'gen_ai.response.id': 'r' }))
  await s.sendSpans()
  await s.sendLogs(1)
  await s.sendLogs(0, 1)
  expect(await s.scores()).toEqual({ 'looped a': 0.9, 'proxied b': 0.5, 'copycat c': null })
  expect((await s.latest())['looped a'].latency_ms).toBe(7)
  expect(s.warnings).toEqual([])
  await s.expectSound()
})

test("a span needs a skill, and a delegate that is open to its reporter's domain", async () => {
  const s = await instrumented({ resource: { 'vouchlog.skill': 'prose' } })
  await s.delegate('openai/writer', { skill: 'prose' })
  await s.enrol('vault', 'delegate', { trust_domain: 'bank', skills: ['prose'] })
  for (const model of ['a', 'vault', 'writer']) s.span(chat(model, { 'gen_ai.provider.name': 'openai' }))
  await s.sendSpans()
  expect(await s.entries('observation')).toMatchObject([{ delegate_id: 'openai/writer', skill: 'prose' }])
  expect(s.warnings.join()).toMatch(/"rejectedSpans":2.*not open to the trust domain.*has no skill/)
})

test('a huge value that many spans share is refused briefly', async () => {
  const s = await instrumented({ resource: { 'vouchlog.skill': 'x'.repeat(5e6) } })
  for (let n = 0; n < 3000; n++) s.span(chat('a'))
  await s.sendSpans()
  expect(s.warnings.join()).toMatch(/^.{0,100}"rejectedSpans":3000.*skill: must have at most.{0,300}$/)
})

test('refusals are a Status in the encoding of the request', async () => {
  const s = await scene()
  const [JSON_TYPE, PROTOBUF] = [{ 'content-type': 'application/json' }, { 'content-type': 'application/x-protobuf' }]
  const post = (body, headers) => s.raw('POST', '/otlp/v1/traces', body, headers)
  const zipped = { ...JSON_TYPE, 'content-encoding': 'gzip' }
  const auditor = await s.enrol('auditor', 'auditor')
  const emptySpans = Buffer.from(`0a868008${'12828008'}${'1200'.repeat(LIMITS.otlpItems + 1)}`, 'hex')
  for (const [body, headers, status, message] of [
    ['{}', { ...JSON_TYPE, authorization: 'Bearer no' }, 401, /key/],
    ['{}', { ...JSON_TYPE, authorization: `Bearer ${auditor.apiKey}` }, 403, /otlp/],
    ['{}', { 'content-type': 'text/plain' }, 415, /Content-Type/],
    ['{}', { ...JSON_TYPE, 'content-encoding': 'br' }, 415, /gzip/],
    ['{}', zipped, 400, /not gzip/],
    [gzipSync(Buffer.alloc(LIMITS.otlpBodyBytes + 1), { level: 1 }), zipped, 413, /limit/],
    [SECRET, JSON_TYPE, 400, /^the body is not JSON in UTF-8$/],
    ['{"resourceSpans":[1]}', JSON_TYPE, 400, /resourceSpans must be a list/],
    [Buffer.from('0a05120312', 'hex'), PROTOBUF, 400, /not an OTLP export in Protobuf/],
    [emptySpans, PROTOBUF, 413, /smaller batches/],
  ]) {
    const reply = await post(body, headers)
    expect([reply.status, reply.body.message ?? reply.body]).toEqual([status, expect.stringMatching(message)])
    expect(reply.headers.get('content-type')).toBe((headers === PROTOBUF ? PROTOBUF : JSON_TYPE)['content-type'])
  }
  expect(await post('{"later":1}', JSON_TYPE)).toMatchObject({ status: 200, body: {} })
  expect(await post(new Uint8Array(), PROTOBUF)).toMatchObject({ status: 200, body: '' })
})
