import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, it, onTestFinished } from 'vitest'
import { startDelegate } from '../../examples/ldp-delegate.ts'
import { LdpCaller } from '../../src/client/ldp/caller.ts'
import { readContract } from '../../src/contracts/index.ts'
import { LdpError } from '../../src/protocol/errors.ts'
import { trustDocument } from '../contracts/documents.ts'

const card = { delegate_id: 'echo', model_version: '1', capabilities: [{ name: 'echo' }] }
const task = { skill: 'echo', input: 'hi' }

async function delegate(handle = ({ input }) => ({ output: input })) {
  const running = await startDelegate({ card, handle })
  onTestFinished(running.close)
  return running.endpoint
}

async function plainServer(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

/** A caller whose traffic is recorded, and whose replies to tasks can be altered. */
function watched({ alter = (body) => body, ...options } = {}) {
  const types = []
  const caller = new LdpCaller({
    ...options,
    async fetch(url, init) {
      types.push(JSON.parse(init.body).body.type)
      const reply = await (await fetch(url, init)).json()
      return Response.json(reply.body.type === 'TASK_RESULT' ? { ...reply, body: alter(reply.body) } : reply)
    },
  })
  return { caller, types }
}

it('shares one session between tasks, and closes it', async () => {
  const endpoint = await delegate()
  const { caller, types } = watched()
  const results = await Promise.all([1, 2, 3].map((input) => caller.submit(endpoint, { ...task, input })))
  await caller.close()
  expect(results.map(({ output }) => output)).toEqual([1, 2, 3])
  expect(types).toEqual(['HELLO', 'SESSION_PROPOSE', 'TASK_SUBMIT', 'TASK_SUBMIT', 'TASK_SUBMIT', 'SESSION_CLOSE'])
})

it.each([[{ a: null, b: [null], c: 'é' }], [null], [false], [0], ['']])('carries %j unchanged', async (input) => {
  expect((await new LdpCaller().submit(await delegate(), { ...task, input })).output).toEqual(input)
})

it('sends a trust contract in LDP fields, without its review coverage', async () => {
  const endpoint = await delegate(({ contract }) => ({ output: contract }))
  const { output } = await new LdpCaller().submit(endpoint, { ...task, contract: readContract(trustDocument()) })
  expect(output.policy).toEqual({ failure_policy: 'fail_closed', safety_constraints: [] })
  expect(Object.keys(output).sort()).toEqual(['contract_id', 'created_at', 'objective', 'policy', 'success_criteria'])
})

it('keeps the category and partial output of a failure', async () => {
  const sent = { code: 'UNSURE', category: 'quality', message: 'gave up', partial_output: { draft: null } }
  const endpoint = await delegate(() => Promise.reject(new LdpError(sent)))
  await expect(new LdpCaller().submit(endpoint, task)).rejects.toMatchObject({ ...sent, retryable: false })
})

it.each([
  [
    { type: 'TASK_FAILED', error: 'it broke' },
    { code: 'TASK_FAILED', message: 'it broke', retryable: true },
  ],
  [
    { type: 'TASK_FAILED', error: null },
    { code: 'TASK_FAILED', category: 'runtime' },
  ],
  [{ task_id: 'another' }, { code: 'INVALID_REPLY', message: expect.stringContaining('another task') }],
  [{ type: 'TASK_UPDATE' }, { code: 'INVALID_REPLY', message: expect.stringContaining('TASK_UPDATE') }],
  [{ provenance: { tokens_used: -1 } }, { code: 'INVALID_REPLY', message: expect.stringContaining('tokens_used') }],
])('types the reply %j', async (change, error) => {
  const { caller } = watched({ alter: (body) => ({ ...body, ...change }) })
  await expect(caller.submit(await delegate(), task)).rejects.toMatchObject(error)
})

it('opens a new session after the delegate loses one', async () => {
  const endpoint = await delegate()
  const faults = [{ type: 'TASK_FAILED', error: { category: 'session' } }]
  const { caller, types } = watched({ alter: (body) => ({ ...body, ...faults.pop() }) })
  await expect(caller.submit(endpoint, task)).rejects.toMatchObject({ category: 'session', retryable: true })
  expect((await caller.submit(endpoint, task)).output).toBe('hi')
  expect(types.filter((type) => type === 'SESSION_PROPOSE')).toHaveLength(2)
})

it('shows the input to no delegate of another domain or name', async () => {
  const endpoint = await delegate()
  const [foreign, misled] = [watched({ trustDomain: 'other' }), watched()]
  await expect(foreign.caller.submit(endpoint, task)).rejects.toMatchObject({ code: 'SESSION_REJECTED' })
  await expect(misled.caller.submit(endpoint, { ...task, delegate_id: 'x' })).rejects.toMatchObject({
    code: 'WRONG_DELEGATE',
  })
  expect([...foreign.types, ...misled.types]).not.toContain('TASK_SUBMIT')
})

it('times out, and can be aborted without harm to other tasks', async () => {
  const endpoint = await delegate(({ input }) => (input === 'hang' ? new Promise(() => {}) : { output: input }))
  const caller = new LdpCaller()
  const controller = new AbortController()
  const aborted = caller.submit(endpoint, { ...task, input: 'hang', signal: controller.signal })
  const other = caller.submit(endpoint, task)
  controller.abort()
  await expect(aborted).rejects.toMatchObject({ code: 'ABORTED', retryable: false })
  expect((await other).output).toBe('hi')
  await expect(caller.submit(endpoint, { ...task, input: 'hang', timeoutMs: 20 })).rejects.toMatchObject({
    code: 'TIMEOUT',
    retryable: true,
  })
})

it('stops reading a reply that is too large', async () => {
  const endpoint = await plainServer((_, response) => response.write('x'.repeat(5000)))
  await expect(new LdpCaller({ maxReplyBytes: 1000 }).hello(endpoint)).rejects.toThrow('the limit is 1000 bytes')
})

it('follows no redirect', async () => {
  const paths = []
  const endpoint = await plainServer((request, response) => {
    paths.push(request.url)
    response.writeHead(307, { location: '/elsewhere' }).end()
  })
  await expect(new LdpCaller().hello(`${endpoint}/a/`)).rejects.toMatchObject({ code: 'REDIRECTED', retryable: false })
  expect(paths).toEqual(['/a/ldp/messages'])
})

it.each([
  [(response) => response.writeHead(503).end(), { code: 'HTTP_ERROR', retryable: true }],
  [(response) => response.writeHead(404).end(), { code: 'HTTP_ERROR', retryable: false }],
  [(response) => response.writeHead(401).end(), { category: 'identity' }],
  [(response) => response.end('<html>'), { code: 'INVALID_REPLY' }],
  [(response) => response.end('{"body":7}'), { code: 'INVALID_REPLY' }],
  [(response) => response.destroy(), { code: 'UNREACHABLE', category: 'transport', retryable: true }],
])('types transport fault %#', async (respond, error) => {
  const endpoint = await plainServer((_, response) => respond(response))
  await expect(new LdpCaller().submit(endpoint, task)).rejects.toMatchObject(error)
})

it('takes an error status of 400 for no fault of the task, and 413 for one', async () => {
  const answering = async (status) =>
    new LdpCaller().submit(await plainServer((_, response) => response.writeHead(status).end()), task)
  await expect(answering(400)).rejects.toMatchObject({ code: 'HTTP_ERROR', category: 'transport' })
  await expect(answering(413)).rejects.toMatchObject({ code: 'INVALID_REQUEST', status: 413 })
})

it('refuses an endpoint that is not HTTP, and sends nothing', async () => {
  const { caller, types } = watched()
  await expect(caller.submit('ldp://delegate.invalid', task)).rejects.toMatchObject({ code: 'INVALID_ENDPOINT' })
  expect(types).toEqual([])
})
