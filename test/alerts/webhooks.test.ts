import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { Webhook } from 'standardwebhooks'
import { expect, onTestFinished, test, vi } from 'vitest'
import { readRelayConfig } from '../../src/relay/config.ts'
import { runRelay } from '../relay/support.ts'
import { claim } from '../support/registry.ts'
import { world } from './support.ts'

const [SECRET, NEXT] = [1, 2].map((byte) => `whsec_${Buffer.alloc(32, byte).toString('base64')}`)

async function setUp(answer = () => [200]) {
  const registry = await world()
  const got = []
  const server = createServer(async (request, response) => {
    const message = { headers: request.headers, body: await text(request), at: Date.now() }
    const [status, headers] = answer(message)
    got.push({ ...message, status })
    response.writeHead(status, headers).end()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const reply = async (text) =>
    registry.fixer.fileReply({ id: (await registry.lab.attest(claim('fixer', 0.4))).id, text })
  return { registry, got, reply, url: `http://127.0.0.1:${server.address().port}/hush-hush` }
}

/** Runs rounds of one job by hand, to spare the runner's back-off. */
function roundsOf({ admin }, webhook, env) {
  const [job] = readRelayConfig(JSON.stringify({ webhooks: [webhook] }), env).jobs
  const kept = {}
  const save = async (saved) => {
    kept.progress = structuredClone(saved)
  }
  const { signal } = new AbortController()
  const round = () =>
    kept.progress ? job.run({ registry: admin, ...kept, save, signal }) : job.begin(admin, signal).then(save)
  return Object.assign(() => round().catch((error) => error.message), { jobName: job.name })
}

const taken = (got) => got.filter(({ status }) => status === 200).map(({ body }) => JSON.parse(body).data.text)

test('a new webhook starts from now, is signed by each secret, and resumes at another relay', async () => {
  const { registry, got, reply, url } = await setUp()
  const start = () => runRelay(registry, { webhooks: [{ url, secret_env: 'S' }] }, { S: `${SECRET} ${NEXT}` })
  await reply('before')
  const first = await start()
  await first.close()
  await reply('naïve ✓')
  await start()
  await vi.waitFor(() => expect(taken(got)).toEqual(['naïve ✓']))
  const { id, type, timestamp, data } = (await registry.events())[1]
  for (const secret of [SECRET, NEXT])
    expect(new Webhook(secret).verify(got[0].body, got[0].headers)).toEqual({ type, timestamp, data })
  expect(got[0].headers['webhook-id']).toBe(id)
  expect(JSON.stringify(await registry.admin.listRelayJobs())).not.toContain('hush')
})

test('a broken receiver loses nothing and keeps the order', async () => {
  let status = 500
  const { registry, got, reply, url } = await setUp(() => [status])
  const round = roundsOf(registry, { url, secret_env: 'S' }, { S: SECRET })
  await round()
  for (const text of 'abc') await reply(text)
  for (let tries = 0; tries < 6; tries++) expect(await round()).toMatch(/:\d+ answered 500$/)
  status = 200
  expect(await round()).toEqual([])
  expect(taken(got)).toEqual([...'abc'])
})

test('events that are always refused are set aside, reported and tried again', async () => {
  let isFixed = false
  const { registry, got, reply, url } = await setUp(({ body }) => [!isFixed && body.includes('poison') ? 400 : 200])
  const round = roundsOf(registry, { url, secret_env: 'S' }, { S: SECRET })
  await round()
  for (const text of ['poison 1', 'poison 2', 'a', 'b']) await reply(text)
  for (let tries = 0; tries < 4; tries++) await round()
  expect(taken(got)).toEqual(['a', 'b'])
  expect(await round()).toEqual(Array(2).fill(expect.stringMatching(/refuses evt_/)))
  isFixed = true
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 6 * 60_000)
  onTestFinished(() => later.mockRestore())
  await round()
  expect(await round()).toEqual([])
  expect(taken(got)).toEqual(['a', 'b', 'poison 1', 'poison 2'])
})

test('Slack gets escaped text, several events at once, and its Retry-After', async () => {
  const answers = [[429, { 'retry-after': '1.2' }]]
  const { registry, got, reply, url } = await setUp(() => answers.pop() ?? [200])
  const round = roundsOf(registry, { url_env: 'SLACK_URL', format: 'slack' }, { SLACK_URL: url })
  expect(round.jobName).toBe('webhook SLACK_URL')
  await round()
  await reply('<!channel> & <https://x.example|this>\nfake')
  await reply('second')
  expect(await round()).toMatch(/:\d+ answered 429$/)
  await round()
  expect(got[1].at - got[0].at).toBeGreaterThan(1150)
  const lines = JSON.parse(got[1].body).text.split('\n')
  expect(lines).toHaveLength(2)
  expect(lines[0]).toContain('&lt;!channel&gt; &amp; &lt;https://x.example|this&gt; fake')
})

test.each([
  [{ url: 'http://127.0.0.1/x' }, /secret_env: name a variable/],
  [{ url: 'http://127.0.0.1/x', secret_env: 'SHORT' }, /at least 16 bytes/],
  [{ format: 'slack' }, /either url or url_env/],
  [{ url_env: 'SHORT', format: 'slack' }, /url_env: must be an http/],
  [{ url_env: 'SHORT', events: ['delegate.sad'] }, /events/],
])('a bad webhook is refused: %j', (webhook, message) => {
  expect(() => readRelayConfig(JSON.stringify({ webhooks: [webhook] }), { SHORT: 'abcd' })).toThrow(message)
})
