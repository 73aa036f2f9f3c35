// What the OpenTelemetry SDK exports, damaged.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { SpanStatusCode } from '@opentelemetry/api'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { byteEdits, edits, forAll, nested } from '../support/mutations.ts'
import { chat, EVALUATION, result, telemetry } from './exporters.ts'
import { scene } from './support.ts'

const MEDIA = { json: 'application/json', protobuf: 'application/x-protobuf' }
const TRACES = '/otlp/v1/traces'

/** The SDK's bodies, by path. */
async function exportsIn(encoding) {
  const bodies = {}
  const server = createServer(async (request, response) => {
    bodies[request.url] = await buffer(request)
    response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const resource = { 'vouchlog.skill': 'code', 'vouchlog.scale.stars': '1..5' }
  const sdk = telemetry(`http://127.0.0.1:${server.address().port}`, 'key', { encoding, resource })
  const facts = { 'gen_ai.usage.input_tokens': 3, 'gen_ai.response.id': 'r', 'vouchlog.cost_usd': 0.5 }
  const span = sdk.span(chat('a', facts), { during: (one) => one.addEvent(EVALUATION, result('tone', 0.5)) })
  sdk.span(chat('b', { 'vouchlog.attempt': 2, 'vouchlog.task_id': 't' }), {
    during: (one) => one.setStatus({ code: SpanStatusCode.ERROR, message: '503 down' }),
  })
  sdk.evaluate(span, result('stars', 4, { 'gen_ai.response.id': 'r' }))
  await Promise.all([sdk.sendSpans(), sdk.sendLogs()])
  return bodies
}

test.each(['json', 'protobuf'])(
  'a damaged export in %s is taken or refused, and what is taken replays',
  async (encoding) => {
    const [s, bodies] = [await scene(), await exportsIn(encoding)]
    const damages = encoding === 'json' ? edits.map((edit) => (body) => edit(JSON.parse(body))) : byteEdits
    const paths = fc.constantFrom(...Object.keys(bodies))
    const statuses = new Set()
    await forAll(250, paths, damages, fc.nat(5), byteEdits, async (path, damage, zipping, damageZip) => {
      const body = damage(bodies[path])
      const sent = [gzipSync(body), damageZip(gzipSync(bodies[path]))][zipping] ?? body
      const headers = { 'content-type': MEDIA[encoding], 'content-encoding': sent === body ? 'identity' : 'gzip' }
      const reply = await s.raw('POST', path, sent, headers)
      statuses.add(reply.status)
      expect(reply.headers.get('content-type')).toBe(MEDIA[encoding])
      expect(JSON.stringify(reply.body).length).toBeLessThan(5000)
    })
    expect(statuses).toEqual(new Set([200, 400]))
    expect(await s.entries('observation')).not.toEqual([])
    await s.expectSound()
  },
)

test.each([
  ['json', `{"resourceSpans":[{"later":${nested(300_000)}}]}`, 200],
  ['json', `{"resourceSpans":${nested(1e6)}}`, 413],
  // Each byte opens a group of an unknown field.
  ['protobuf', Buffer.alloc(1e6, 0x7b), 400],
])('deep nesting in %s is passed over or refused: %#', async (encoding, body, status) => {
  const s = await scene()
  const headers = { 'content-type': MEDIA[encoding], 'content-encoding': 'gzip' }
  expect((await s.raw('POST', TRACES, gzipSync(body), headers)).status).toBe(status)
})
