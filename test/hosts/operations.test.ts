import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { originOf, readAdminKey, readPublicUrl } from '../../src/hosts/settings.ts'
import { Logger } from '../../src/http/logger.ts'
import { commandLine } from '../support/cli.ts'
import { reports, scratchFolder, startRegistry } from '../support/registry.ts'
import { adminKey, SETTINGS, secret } from './support.ts'

const jsonLines = (output) => output.match(/^\{.*/gm).map((line) => JSON.parse(line))

/** Sends a request's headers and half its body. `finish` sends the rest. */
async function halfSent(url, key, value) {
  const body = JSON.stringify(value)
  const socket = connect(new URL(url).port, '127.0.0.1')
  const headers = `host: test\r\nauthorization: Bearer ${key}\r\ncontent-length: ${body.length}\r\nexpect: 100-continue`
  socket.write(`POST /v1/observations HTTP/1.1\r\n${headers}\r\n\r\n${body.slice(0, 10)}`)
  await once(socket, 'readable')
  return { answer: text(socket), finish: () => socket.write(body.slice(10)) }
}

test("logs are JSON lines with each answer's request id, and no key or request text", async () => {
  const server = await commandLine().serve([], { ...SETTINGS, VOUCHLOG_LOG_LEVEL: 'debug' })
  const { body, headers } = await server.raw('POST', '/v1/principals', { id: 'router', role: 'router' })
  await server.raw('GET', `/v1/rankings?${body.api_key}=1`, undefined, { 'x-request-id': 'from-the-proxy' })
  const lost = await server.raw('GET', `/v1/${body.api_key}`, undefined, { 'x-request-id': '"not an id"' })
  await server.stop()
  await expect.poll(server.output).toContain('"stopped"')
  expect(jsonLines(server.output())).toMatchObject([
    { level: 'debug', request_id: headers.get('x-request-id'), operation: 'enrol', party: 'admin', status: 201 },
    { level: 'warn', request_id: 'from-the-proxy', operation: 'rank', status: 400, code: 'INVALID_REQUEST' },
    { request_id: lost.headers.get('x-request-id'), operation: 'other', status: 404 },
    { level: 'info', message: 'stopping' },
    { level: 'info', message: 'stopped', log_size: 3 },
  ])
  for (const hidden of [secret, adminKey, body.api_key, 'not an id']) expect(server.output()).not.toContain(hidden)
})

test('by default a flood of refusals is cut short and counted, and hides no error', () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const lines = []
  const logger = new Logger('info', (line) => lines.push(JSON.parse(line)) > 0)
  for (let n = 0; n < 1000; n++) for (const level of ['debug', 'warn']) logger.log(level, 'request')
  logger.log('error', 'request')
  vi.advanceTimersByTime(1000)
  logger.log('warn', 'request')
  expect(lines).toHaveLength(22)
  expect(lines.slice(20)).toMatchObject([{ level: 'error', dropped: 980 }, { level: 'warn' }])
})

test('a log that nobody reads holds up neither requests nor the exit', async () => {
  const server = await commandLine().serve([], { VOUCHLOG_LOG_LEVEL: 'debug' })
  server.child.stderr.pause()
  const socket = connect(new URL(server.url).port, '127.0.0.1')
  const request = (connection) => `GET /livez HTTP/1.1\r\nhost: test\r\nconnection: ${connection}\r\n\r\n`
  socket.write(request('keep-alive').repeat(4999) + request('close'))
  expect((await text(socket)).match(/"alive"/g)).toHaveLength(5000)
  expect(await server.stop()).toEqual([0, null])
})

test('metrics count requests under labels that callers cannot add to', async () => {
  const { admin, raw, delegate, enrol } = await startRegistry()
  await delegate('a')
  for (const id of ['x', 'y', 'z']) for (const path of [`/v1/delegates/${id}`, `/v1/${id}`]) await raw('GET', path)
  const lines = (await (await enrol('auditor', 'auditor')).metrics()).trimEnd().split('\n')
  for (const line of lines) expect(line).toMatch(/^# (HELP|TYPE) \w+ .+$|^\w+(\{(\w+="[\w.+]+",?)+\})? [\d.e-]+$/)
  expect(lines).toEqual(
    expect.arrayContaining([
      `vouchlog_log_entries ${(await admin.health()).log_size}`,
      'vouchlog_requests_total{operation="getCard",status="404"} 3',
      'vouchlog_requests_total{operation="other",status="404"} 3',
      'vouchlog_request_duration_seconds_bucket{operation="getCard",le="+Inf"} 3',
      'vouchlog_request_duration_seconds_count{operation="getCard"} 3',
    ]),
  )
})

test('SIGTERM stops listening, and finishes a request that is still arriving', async () => {
  const cli = commandLine()
  const server = await cli.serve()
  await server.delegate('a')
  const request = await halfSent(server.url, server.admin.apiKey, { observations: reports('a', 5, 1) })
  const stopped = server.stop()
  await expect.poll(() => server.admin.live().catch(({ code }) => code), { timeout: 5000 }).toBe('UNREACHABLE')
  request.finish()
  expect(await request.answer).toMatch(/200 OK.*"accepted":5/s)
  expect(await stopped).toEqual([0, null])
  expect(await (await cli.serve()).size()).toBe(9)
})

test('a body that stalls is given up', async () => {
  const registry = await startRegistry({ requestTimeoutMs: 1000 })
  const { answer } = await halfSent(registry.url(), registry.admin.apiKey, { observations: reports('a', 5, 1) })
  expect(await answer).toContain('408 Request Timeout')
  await expect.poll(() => registry.admin.metrics()).toContain('{operation="observe",status="400"} 1')
})

test('an unusable VOUCHLOG_HOME does not stop a server that has --data and --keys', async () => {
  const folder = scratchFolder()
  writeFileSync(join(folder, 'file'), '')
  const folders = ['--data', join(folder, 'data'), '--keys', join(folder, 'keys')]
  const server = await commandLine(join(folder, 'file', 'home')).serve(folders, SETTINGS)
  expect(await server.size()).toBe(2)
  expect(await server.stop()).toEqual([0, null])
  expect(server.output()).toContain('VOUCHLOG_HOME is not writable')
})

test('a short admin key is for loopback only', async () => {
  expect(await (await startRegistry({ adminKey: 'short\n' })).as('short').whoami()).toMatchObject({ id: 'admin' })
  await startRegistry({ adminKey: 'short', publicUrl: 'http://localhost:8787' })
  const behindProxy = { adminKey: 'short', publicUrl: 'https://trust.example.com' }
  await expect(startRegistry(behindProxy)).rejects.toMatchObject({ code: 'WEAK_KEY' })
  expect(() => readAdminKey('x'.repeat(23), { exposed: true })).toThrow(/at least 24/)
  expect(readAdminKey('x'.repeat(24), { exposed: true })).toHaveLength(24)
  expect(() => readAdminKey('two words', { exposed: false })).toThrow(/no spaces/)
})

test('a public URL is tidied, or refused before anything is signed', async () => {
  expect(originOf(readPublicUrl(' HTTPS://Trust.Example.com:443/eu/\n'))).toBe('trust.example.com/eu/log')
  const unfit = ['example.com', 'ftp://a', 'https://', 'https:///a', 'https://u:p@a', 'https://a/?b', 'https://a/b c']
  for (const url of unfit) expect(() => readPublicUrl(url), url).toThrow(/VOUCHLOG_PUBLIC_URL must be/)
  await expect(commandLine().serve([], { VOUCHLOG_PUBLIC_URL: 'example.com' })).rejects.toThrow(/VOUCHLOG_PUBLIC_URL/)
  await expect(commandLine().serve([], { VOUCHLOG_LOG_LEVEL: 'loud' })).rejects.toThrow(/must be one of off, error/)
})
