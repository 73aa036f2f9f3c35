// A delegate that answers as `LdpServer` of the Rust crate does, going by its source.
import { createHmac } from 'node:crypto'
import { expect, test } from 'vitest'
import { routed } from '../routing/support.ts'

const SIGNED_MEMBERS = {
  HELLO: ['delegate_id'],
  SESSION_ACCEPT: ['session_id'],
  TASK_SUBMIT: ['task_id', 'skill'],
  TASK_RESULT: ['task_id'],
}

function signature({ from, to, session_id, timestamp, message_id, nonce, body }, secret) {
  const members = (SIGNED_MEMBERS[body.type] ?? []).map((name) => body[name]).join('|')
  const text = `${from}|${to}|${session_id}|${timestamp}|${message_id}${nonce ? `|${nonce}` : ''}|${members}|${body.type}`
  return createHmac('sha256', secret).update(text).digest('hex')
}

const rustDelegate = (secret) => async (_, init) => {
  const message = JSON.parse(init.body)
  const { body, session_id } = message
  const isExempt = !secret || (body.type === 'HELLO' && !message.signature)
  if (!isExempt && message.signature !== signature(message, secret)) return new Response('', { status: 400 })
  if (body.type === 'TASK_SUBMIT' && !('input' in body)) return new Response('', { status: 422 })
  const capabilities = [{ name: 'code', description: null, quality: null, domains: [] }]
  const answer = {
    HELLO: { type: 'CAPABILITY_MANIFEST', capabilities: { capabilities, supported_modes: ['text'] } },
    SESSION_PROPOSE: { type: 'SESSION_ACCEPT', session_id, negotiated_mode: 'text' },
    TASK_SUBMIT: { type: 'TASK_RESULT', task_id: body.task_id, output: { echo: body.input }, provenance: {} },
    SESSION_CLOSE: { type: 'SESSION_CLOSE', reason: 'acknowledged' },
  }[body.type]
  const timestamp = '2027-01-04T10:00:00.123456789+00:00'
  const reply = { ...message, from: 'a', to: message.from, body: answer, timestamp, nonce: 'n', provenance: null }
  return Response.json({ ...reply, signature: secret && signature(reply, secret) })
}

test.each([
  ['with no secret', undefined, undefined, { output: { echo: null } }, 'a 1'],
  ['with its secret', 'ours', 'ours', { output: { echo: null } }, 'a 1'],
  ["with each endpoint's secret", 'ours', (at) => at.endsWith('/a') && 'ours', { output: { echo: null } }, 'a 1'],
  ['without its secret', 'ours', undefined, { code: 'HTTP_ERROR' }, 'a unavailable'],
  ['that should sign and does not', undefined, 'ours', { code: 'BAD_SIGNATURE' }, 'a unavailable'],
])('a Rust delegate %s', async (_, secret, signingSecret, result, report) => {
  const w = await routed({ ldp: { fetch: rustDelegate(secret), signingSecret }, score: () => 1 })
  await w.registry.delegate('a', { endpoint: 'http://127.0.0.1:1/a' })
  expect(await w.route({ input: undefined, delegates: ['a'] })).toMatchObject(result)
  expect(await w.logged()).toEqual([report])
})
