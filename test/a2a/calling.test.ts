import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { toIdentityCard } from '../../src/a2a/agent-card.ts'
import { agentInterfaceOf, LDP_BINDING } from '../../src/a2a/interfaces.ts'
import { routed, who } from '../routing/support.ts'
import { startAgent } from './agents.ts'

/** `a` is the agent under test, and `b` a fallback that always answers. */
async function scene(kind = {}, options = {}) {
  const world = await routed(options)
  const [agent, spare] = [await startAgent(kind), await startAgent()]
  spare.work = ({ reply }) => reply({ text: 'spare' })
  const register = (delegate_id, card) => world.registry.admin.putCard({ ...toIdentityCard(card, 'v1'), delegate_id })
  await register('a', agent.card)
  await register('b', spare.card)
  return {
    ...world,
    agent,
    spare,
    register,
    alone: (more) => world.route({ delegates: ['a'], maxAttempts: 1, ...more }),
  }
}

const untilCanceled = ({ start, canceled }) => start() ?? canceled
const KINDS = ['JSONRPC', 'HTTP+JSON'].flatMap((binding) =>
  ['1.0', '0.3'].flatMap((version) => [false, true].map((streaming) => ({ binding, version, streaming }))),
)

test.each(KINDS)('$binding $version, streaming $streaming: messages, tasks, failure and cancellation', async (kind) => {
  const { agent, alone, routing } = await scene(kind)
  agent.work = ({ reply, message }) => reply(message.parts[0])
  expect((await alone({ input: 'hello' })).output).toBe('hello')
  expect((await alone({ input: { sum: [1, 2] } })).output).toEqual({ sum: [1, 2] })
  expect(agent.requests[0].headers['a2a-version']).toBe(kind.version)

  agent.work = async ({ start, add, end }) => {
    start()
    add({ text: 'one, ' })
    await sleep(40)
    add({ text: 'two' }, true)
    end()
  }
  const events = []
  expect((await alone({ onEvent: (event) => events.push(event) })).output).toBe('one, two')
  const kinds = events.flatMap(Object.keys)
  const isStreamed = kind.streaming && (kind.binding === 'JSONRPC' || kind.version === '1.0')
  if (isStreamed) expect(kinds).toEqual(['task', 'artifactUpdate', 'artifactUpdate', 'statusUpdate'])
  else expect(events.at(-1).task.status.state).toBe('TASK_STATE_COMPLETED')

  agent.work = ({ start, add, end }) => [start(), add({ text: 'half' }), end('FAILED', 'out of ideas')]
  expect(await alone()).toMatchObject({
    code: 'TASK_FAILED',
    message: expect.stringContaining('out of ideas'),
    partial_output: 'half',
  })

  agent.work = untilCanceled
  const caller = new AbortController()
  expect((await alone({ signal: caller.signal, onEvent: () => caller.abort() })).code).toBe('ABORTED')
  await routing.close()
  expect(agent.canceled).toHaveLength(1)
})

test('each way of ending a task has its error and its blame, and the fallback serves', async () => {
  const { agent, route, logged, routing } = await scene({ streaming: true })
  const endings = [
    ['REJECTED', 'TASK_REJECTED', 'failed'],
    ['CANCELED', 'TASK_CANCELED', 'failed'],
    ['INPUT_REQUIRED', 'INPUT_REQUIRED', 'failed'],
    ['AUTH_REQUIRED', 'AUTH_REQUIRED', 'unavailable'],
  ]
  for (const [state, code, outcome] of endings) {
    agent.work = ({ start, end }) => [start(), end(state, 'a secret reason')]
    const done = await route()
    expect([done.output, who(done), done.attempts[0].error.code]).toEqual(['spare', ['a', 'b'], code])
    expect((await logged()).at(-2)).toBe(`a ${outcome}`)
  }
  await routing.close()
  expect(agent.requests.filter(({ body }) => body.method === 'CancelTask')).toHaveLength(2)
})

test('a timeout cancels the task, even one whose id comes after the timeout', async () => {
  const { agent, alone, routing } = await scene()
  agent.work = (task) => sleep(150).then(() => untilCanceled(task))
  expect((await alone({ timeoutMs: 50 })).code).toBe('TIMEOUT')
  await routing.close()
  expect(agent.canceled).toHaveLength(1)
})

test.each([false, true])('errors of JSON-RPC and of HTTP are typed (streaming %s)', async (streaming) => {
  const { agent, alone } = await scene({ streaming }, { a2a: { maxReplyBytes: 2000 } })
  const rpc = (code) => (request, response) =>
    response.json({ jsonrpc: '2.0', id: request.body.id, error: { code, message: 'no' } })
  const cases = [
    [rpc(-32602), 'INVALID_REQUEST', 'policy'],
    [rpc(-32005), 'INVALID_REQUEST', 'policy'],
    [rpc(-32601), 'UNSUPPORTED_PROTOCOL', 'transport'],
    [rpc(-32009), 'UNSUPPORTED_PROTOCOL', 'transport'],
    [rpc(-32603), 'AGENT_ERROR', 'runtime'],
    [(_, response) => response.sendStatus(401), 'UNAUTHENTICATED', 'identity'],
    [(_, response) => response.sendStatus(404), 'HTTP_ERROR', 'transport'],
    [(_, response) => response.sendStatus(503), 'HTTP_ERROR', 'transport'],
    [(_, response) => response.redirect(307, agent.url), 'REDIRECTED', 'transport'],
    [(_, response) => response.send('<html>'), 'INVALID_REPLY', 'runtime'],
    [(request) => request.socket.destroy(), 'UNREACHABLE', 'transport'],
  ]
  for (const [front, code, category] of cases) {
    agent.front = front
    expect(await alone()).toMatchObject({ code, category })
  }
  agent.front = undefined
  agent.work = ({ reply }) => reply({ text: 'x'.repeat(3000) })
  expect(await alone()).toMatchObject({ code: 'INVALID_REPLY', message: expect.stringContaining('2000 bytes') })
})

test('a cut stream and a failed poll do not send the task again', async () => {
  const { agent, alone } = await scene({ streaming: true })
  let polled: (sent: unknown) => void
  const wasPolled = new Promise((resolve) => {
    polled = resolve
  })
  agent.front = (_request, response, next) => (agent.requests.length === 2 ? polled(response.sendStatus(502)) : next())
  agent.work = async ({ start, end }) => {
    start()
    await wasPolled
    end('COMPLETED', 'done')
  }
  expect((await alone({ onEvent: () => agent.requests[0].socket.destroy() })).output).toBe('done')
  expect(agent.messages).toHaveLength(1)
})

test('credentials go to their own agent, and a listener that throws fails nothing', async () => {
  const headers = async (_url, id) => (id === 'a' ? { authorization: 'Bearer for-a' } : undefined)
  const { agent, spare, route } = await scene({}, { a2a: { headers } })
  agent.work = ({ start, end }) => [start(), end('REJECTED')]
  expect((await route({ onEvent: () => JSON.parse('{') })).output).toBe('spare')
  expect([agent, spare].map(({ requests }) => requests[0].headers.authorization)).toEqual(['Bearer for-a', undefined])
})

test('an agent that takes only text gets JSON as text, and a caller may write the message', async () => {
  const { agent, alone } = await scene({ modes: ['text/plain'] })
  agent.work = ({ reply, message }) => reply(...message.parts)
  expect((await alone({ input: { a: 1 }, task_id: 't1' })).output).toBe('{"a":1}')
  expect(agent.messages[0].metadata).toEqual({ vouchlog: { skill: 'code', task_id: 't1' } })
  const parts = [{ text: 'see' }, { raw: 'AAEC', mediaType: 'image/png' }]
  expect((await alone({ input: { a2a: { parts, contextId: 'chat' } } })).output).toEqual(parts)
  expect(agent.messages[1].contextId).toBe('chat')
})

test('a fallback that was never called is reached over A2A while the registry is down', async () => {
  const { agent, route, line, logged } = await scene()
  agent.work = ({ reply }) => reply({ text: 'first' })
  expect((await route()).output).toBe('first')
  await logged()
  line.fetch = () => Promise.reject(new TypeError('fetch failed'))
  agent.work = ({ start, end }) => [start(), end('REJECTED')]
  expect((await route()).output).toBe('spare')
})

test('a card that changes its protocol at the same endpoint is read again', async () => {
  const { agent, alone, register, registry } = await scene()
  agent.work = ({ reply }) => reply({ text: 'here' })
  await registry.delegate('a', { endpoint: agent.url })
  expect((await alone()).code).toBe('HTTP_ERROR')
  expect(agent.requests[0].url).toBe('/agent/ldp/messages')
  await register('a', agent.card)
  expect((await alone()).output).toBe('here')
})

describe('the interface that is called', () => {
  const chosen = (card) => agentInterfaceOf(toIdentityCard({ name: 'x', ...card }, 'v1'))
  const grpc = { url: 'x.example:443', protocolBinding: 'GRPC' }

  test('is the first that the router speaks', () => {
    const rest = { url: 'https://x.example', protocolBinding: 'HTTP+JSON', protocolVersion: '1.0', tenant: 'acme' }
    expect(chosen({ supportedInterfaces: [grpc, rest] })).toMatchObject({ url: rest.url, tenant: 'acme' })
    const additionalInterfaces = [null, { url: 'https://y.example', transport: 'JSONRPC' }]
    expect(chosen({ url: grpc.url, preferredTransport: 'GRPC', additionalInterfaces }).url).toBe('https://y.example')
    expect(chosen({ url: rest.url, protocolVersion: '0.2.5' })).toMatchObject({ binding: 'JSONRPC', version: '0.3' })
    expect(chosen({ supportedInterfaces: [{ url: rest.url, protocolBinding: LDP_BINDING }] })).toBeUndefined()
  })

  test('may be none', async () => {
    const { alone, register, agent } = await scene()
    await register('a', { ...agent.card, supportedInterfaces: [grpc] })
    expect(await alone()).toMatchObject({ code: 'UNSUPPORTED_PROTOCOL', message: expect.stringContaining('GRPC') })
  })
})
