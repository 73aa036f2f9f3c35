// The proxy beside Portkey's gateway, on the same mock provider. Only the proxy logs a decision and a report for each call.
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { httpRequest, type Load, type Measured, runLoad } from './load.ts'
import { type Baseline, reportAmount, reportRate, SECONDS } from './report.ts'
import { ADMIN_KEY, CLI, newFolder, type Process, startProcess, startVouchlog, type Vouchlog } from './stage.ts'

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))
const PORTKEY = here('portkey/node_modules/@portkey-ai/gateway/build/start-server.js')
const STREAMS = 2000
const STREAM_SECONDS = 10
const WARM_UP_CALLS = 15_000

interface Work {
  name: string
  path: string
  body: object
  /** Portkey's name for a provider of this protocol. */
  provider?: string
  /** Whether the calls take turns among 64 sessions. */
  inSessions?: boolean
}

const promptOf = (kilobytes: number): object[] => [{ role: 'user', content: 'A question. '.repeat(80 * kilobytes) }]
const path = '/v1/chat/completions'
const CHAT: Work = { name: 'chat calls of 1 KB', path, body: { messages: promptOf(1) } }
const OTHER_WORK: Work[] = [
  { name: 'Responses calls of 1 KB', path: '/v1/responses', body: { input: promptOf(1) } },
  {
    name: 'Messages calls of 1 KB',
    path: '/v1/messages',
    body: { messages: promptOf(1), max_tokens: 200 },
    provider: 'anthropic',
  },
  { ...CHAT, name: 'chat calls in 64 sessions', inSessions: true },
  { name: 'chat calls of 1 MB', path, body: { messages: promptOf(1000) } },
]
/** Under Node 20, Portkey answers every stream with status 500. */
const STREAM: Work = { name: 'chat streams of 100 chunks', path, body: { ...CHAT.body, stream: true, max_tokens: 100 } }

interface Gateway {
  name: string
  url: string
  key: string
  headersFor(work: Work): string
  /** The processes that work on its calls, besides the mock. */
  processes: Process[]
  /** How many it has been sent. */
  calls: number
}

/** Sends at most `most` calls. */
function send(gateway: Gateway, work: Work, load: Omit<Load, 'urls' | 'request'>, most = Infinity): Promise<Measured> {
  const requests = Array.from({ length: work.inSessions ? 64 : 1 }, (_, n) => {
    const headers = gateway.headersFor(work) + (work.inSessions ? `x-vouchlog-session: ${n}\r\n` : '')
    return httpRequest('POST', work.path, gateway.key, { model: 'chat', ...work.body }, headers)
  })
  const request = (n: number): Buffer | undefined => {
    if (n >= most) return undefined
    gateway.calls++
    return requests[n % requests.length]
  }
  return runLoad({ ...load, urls: [gateway.url], request })
}

async function measureChat(gateway: Gateway, mock: Process, peer?: Baseline): Promise<Baseline> {
  const { name, processes } = gateway
  const cpuTime = (): number => processes.reduce((sum, one) => sum + one.cpuTime(), 0)
  await send(gateway, CHAT, { seconds: 300 }, WARM_UP_CALLS)
  const [cpuBefore, callsBefore] = [cpuTime(), gateway.calls]
  const { perSecond, generator } = await send(gateway, CHAT, { seconds: SECONDS })
  reportRate(`${name}: ${CHAT.name}`, perSecond, peer, 2, generator)
  const microseconds = (1e6 * (cpuTime() - cpuBefore)) / (gateway.calls - callsBefore)
  reportAmount(`${name}: processor time for a call`, microseconds, 'µs')
  const alone = { connections: 1, seconds: SECONDS / 2 }
  const direct = await send({ ...gateway, url: mock.url }, CHAT, alone)
  const through = await send(gateway, CHAT, alone)
  reportAmount(`${name}: added to the median of calls made one at a time`, through.median - direct.median, 'ms', 2)
  return { name, perSecond }
}

async function measureEach(gateway: Gateway, works: Work[], peers: Baseline[] = []): Promise<Baseline[]> {
  const rates: Baseline[] = []
  for (const [place, work] of works.entries()) {
    await send(gateway, work, { seconds: SECONDS / 4 })
    const { perSecond, generator } = await send(gateway, work, { seconds: SECONDS / 2 })
    reportRate(`${gateway.name}: ${work.name}`, perSecond, peers[place], undefined, generator)
    rates.push({ name: gateway.name, perSecond })
  }
  return rates
}

async function portkey(mock: Process): Promise<Baseline[]> {
  if (!existsSync(PORTKEY)) {
    console.error("To compare with Portkey's gateway, run: npm install --ignore-scripts --prefix bench/portkey")
    return []
  }
  const running = await startProcess(['--import', here('portkey/loopback.js'), PORTKEY, '--headless'])
  const headersFor = ({ provider = 'openai' }: Work): string =>
    `x-portkey-provider: ${provider}\r\nx-portkey-custom-host: ${mock.url}/v1\r\n`
  const gateway = { name: 'Portkey', url: running.url, key: 'none', headersFor, processes: [running], calls: 0 }
  const rates = [await measureChat(gateway, mock), ...(await measureEach(gateway, OTHER_WORK))]
  await running.stop()
  return rates
}

function startProxy(registry: Vouchlog, mock: Process): Promise<Process> {
  const file = join(newFolder(), 'proxy.json')
  const delegate = { base_url: `${mock.url}/v1`, usd_per_million: { input: 0.25, output: 2 } }
  writeFileSync(file, JSON.stringify({ delegates: { a: delegate, b: delegate, c: delegate }, skills: { chat: {} } }))
  const env = { VOUCHLOG_URL: registry.url, VOUCHLOG_API_KEY: ADMIN_KEY, VOUCHLOG_LOG_LEVEL: 'error' }
  const flags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? []
  return startProcess([...flags, CLI, 'proxy', '--config', file, '--register', '--port', '0'], env)
}

async function holdStreams(gateway: Gateway, running: Process): Promise<void> {
  const slow = { ...STREAM, body: { ...STREAM.body, slow: true, max_tokens: STREAM_SECONDS } }
  const load = send(gateway, slow, { connections: STREAMS, seconds: 60 }, STREAMS)
  await sleep(STREAM_SECONDS * 900)
  const metrics = await fetch(`${gateway.url}/metrics`, { headers: { authorization: `Bearer ${gateway.key}` } })
  const open = Number(/^vouchlog_proxy_open_calls (\d+)/m.exec(await metrics.text())?.[1])
  await load
  reportAmount(`Peak memory, with ${open.toLocaleString('en')} streams open at once`, running.peakMemory(), 'MB', 300)
}

export async function proxy(): Promise<void> {
  const mock = await startProcess(['--import', 'tsx', here('mock-provider.ts')])
  const [chatPeer, ...otherPeers] = await portkey(mock)
  const registry = await startVouchlog()
  const { api_key: key } = await registry.admin.enrol({ id: 'app', role: 'router' })
  const running = await startProxy(registry, mock)
  const logSize = async (): Promise<number> => (await registry.admin.health()).log_size
  const before = await logSize()
  const [name, processes] = ['The proxy and its registry', [running, registry]]
  const gateway = { name, url: running.url, key, headersFor: (): string => '', processes, calls: 0 }
  await measureChat(gateway, mock, chatPeer)
  // The process that has just been under full load, so that its memory is no fresher than in real use.
  await holdStreams(gateway, running)
  await measureEach(gateway, [...OTHER_WORK, STREAM], otherPeers)
  await running.stop()
  const [logged, due] = [(await logSize()) - before, 2 * gateway.calls]
  if (logged !== due) throw new Error(`${due} decisions and reports were due, and ${logged} were logged`)
  await Promise.all([registry.stop(), mock.stop()])
}
