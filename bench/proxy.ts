// The proxy beside Portkey's gateway, on the same mock provider. Only the proxy logs a decision and a report for each call.
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { httpRequest, runLoad } from './load.ts'
import { type Baseline, reportAmount, reportRate, SECONDS } from './report.ts'
import { ADMIN_KEY, CLI, newFolder, type Process, startProcess, startVouchlog, type Vouchlog } from './stage.ts'

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))
const PORTKEY = here('portkey/node_modules/@portkey-ai/gateway/build/start-server.js')
const PATH = '/v1/chat/completions'
const CHAT = { model: 'chat', messages: [{ role: 'user', content: 'A question. '.repeat(80) }] }
const STREAMS = 2000
const STREAM_SECONDS = 10
const WARM_UP_CALLS = 15_000

interface Gateway {
  name: string
  url: string
  request: Buffer
  /** The processes that work on its calls, besides the mock. */
  processes: Process[]
}

function startProxy(registry: Vouchlog, mock: Process): Promise<Process> {
  const file = join(newFolder(), 'proxy.json')
  const delegate = { base_url: `${mock.url}/v1`, usd_per_million: { input: 0.25, output: 2 } }
  writeFileSync(file, JSON.stringify({ delegates: { a: delegate, b: delegate, c: delegate }, skills: { chat: {} } }))
  const env = { VOUCHLOG_URL: registry.url, VOUCHLOG_API_KEY: ADMIN_KEY, VOUCHLOG_LOG_LEVEL: 'error' }
  const flags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? []
  return startProcess([...flags, CLI, 'proxy', '--config', file, '--register', '--port', '0'], env)
}

/** Returns its rate, and how many calls it was sent in all. */
async function measureGateway(gateway: Gateway, mock: Process, peer?: Baseline): Promise<Baseline & { calls: number }> {
  const { name, url, request, processes } = gateway
  let calls = 0
  const next = (): Buffer => {
    calls++
    return request
  }
  const cpuTime = (): number => processes.reduce((sum, one) => sum + one.cpuTime(), 0)
  await runLoad({ urls: [url], request: (n) => (n < WARM_UP_CALLS ? next() : undefined), seconds: 300 })
  const [cpuBefore, callsBefore] = [cpuTime(), calls]
  const { perSecond, generator } = await runLoad({ urls: [url], request: next, seconds: SECONDS })
  reportRate(`${name}: chat calls of 1 KB`, perSecond, peer, 2, generator)
  reportAmount(`${name}: processor time for a call`, (1e6 * (cpuTime() - cpuBefore)) / (calls - callsBefore), 'µs')
  const alone = { connections: 1, seconds: SECONDS / 2 }
  const direct = await runLoad({ ...alone, urls: [mock.url], request: () => request })
  const through = await runLoad({ ...alone, urls: [url], request: next })
  reportAmount(`${name}: added to the median of calls made one at a time`, through.median - direct.median, 'ms', 2)
  return { name, perSecond, calls }
}

async function portkey(mock: Process): Promise<Baseline | undefined> {
  if (!existsSync(PORTKEY)) return undefined
  const gateway = await startProcess(['--import', here('portkey/loopback.js'), PORTKEY, '--headless'])
  const headers = `x-portkey-provider: openai\r\nx-portkey-custom-host: ${mock.url}/v1\r\n`
  const request = httpRequest('POST', PATH, 'none', CHAT, headers)
  const measured = await measureGateway({ name: 'Portkey', url: gateway.url, request, processes: [gateway] }, mock)
  await gateway.stop()
  return measured
}

async function holdStreams(proxy: Process, key: string): Promise<void> {
  const request = httpRequest('POST', PATH, key, { ...CHAT, stream: true, max_tokens: STREAM_SECONDS })
  const load = runLoad({
    urls: [proxy.url],
    request: (n) => (n < STREAMS ? request : undefined),
    connections: STREAMS,
    seconds: 60,
  })
  await sleep(STREAM_SECONDS * 900)
  const metrics = await (await fetch(`${proxy.url}/metrics`, { headers: { authorization: `Bearer ${key}` } })).text()
  const open = Number(/^vouchlog_proxy_open_calls (\d+)/m.exec(metrics)?.[1])
  await load
  reportAmount(`Peak memory, with ${open.toLocaleString('en')} streams open at once`, proxy.peakMemory(), 'MB', 300)
}

export async function proxy(): Promise<void> {
  const mock = await startProcess(['--import', 'tsx', here('mock-provider.ts')])
  const peer = await portkey(mock)
  const registry = await startVouchlog()
  const { api_key } = await registry.admin.enrol({ id: 'app', role: 'router' })
  const running = await startProxy(registry, mock)
  const logSize = async (): Promise<number> => (await registry.admin.health()).log_size
  const before = await logSize()
  const request = httpRequest('POST', PATH, api_key, CHAT)
  const gateway = { name: 'The proxy and its registry', url: running.url, request, processes: [running, registry] }
  const { calls } = await measureGateway(gateway, mock, peer)
  // The process that has just been under full load, so that its memory is no fresher than in real use.
  await holdStreams(running, api_key)
  await running.stop()
  const [logged, due] = [(await logSize()) - before, 2 * (calls + STREAMS)]
  if (logged !== due) throw new Error(`${due} decisions and reports were due, and ${logged} were logged`)
  await Promise.all([registry.stop(), mock.stop()])
}
