import { onTestFinished } from 'vitest'
import { Logger } from '../../src/http/logger.ts'
import { readConfig } from '../../src/proxy/config.ts'
import { findGaps } from '../../src/proxy/register.ts'
import { startProxy } from '../../src/proxy/server.ts'
import { claim, startRegistry } from '../support/registry.ts'
import { reply, startProvider } from './provider.ts'

export const PATHS = ['/v1/chat/completions', '/v1/responses', '/v1/messages']
export const USER = [{ role: 'user', content: 'a private prompt' }]
/** What a mock's answer costs at the prices below. */
export const COST = (60 * 1 + 40 * 0.1 + 20 * 5) / 1e6
export const failing = (status, headers?) => (response) =>
  reply(response, status, { error: { message: `status ${status} for key-of-a`, type: 'some_error' } }, headers)

/** A proxy before `a` and `b`, which rank in that order for the skill `code`. */
export async function scene({ skill = {}, delegate = {}, limits = {}, skills = {}, routers = undefined } = {}) {
  const [registry, a, b] = await Promise.all([startRegistry(), startProvider('a'), startProvider('b')])
  const usd_per_million = { input: 1, cached_input: 0.1, output: 5 }
  const file = {
    delegates: {
      a: { base_url: `${a.url}/v1`, model: 'model-a', api_key_env: 'A', usd_per_million, ...delegate },
      b: { base_url: `${b.url}/v1`, model: 'model-b', api_key_env: 'B', usd_per_million },
    },
    skills: { code: { explore: false, ...skill }, ...skills },
    routers,
    limits: { shutdown_seconds: 0, ...limits },
  }
  const config = await readConfig(JSON.stringify(file), { A: 'key-of-a', B: 'key-of-b' })
  for (const gap of await findGaps(registry.admin, config)) await gap.fill()
  const [router, lab] = await Promise.all([registry.enrol('app', 'router'), registry.issuer('lab')])
  await Promise.all([lab.attest(claim('a', 0.9)), lab.attest(claim('b', 0.6))])

  const [lines, keysSent] = [[], []]
  const connect = (key) => keysSent.push(key) && registry.as(key)
  async function start() {
    const logger = new Logger('debug', (line) => lines.push(line) > 0)
    const proxy = await startProxy({ config, host: '127.0.0.1', port: 0, connect, ownKey: 'chosen', logger })
    let closing: Promise<unknown> | undefined
    const close = () => (closing ??= proxy.close())
    onTestFinished(close)
    const send = (path, body?, headers = {}, signal?) =>
      fetch(proxy.url + path, {
        method: body === undefined ? 'GET' : 'POST',
        body: body?.constructor === Object ? JSON.stringify(body) : body,
        headers: { authorization: `Bearer ${router.apiKey}`, ...headers },
        signal,
      })
    async function ask(more = {}, headers = {}, path = PATHS[0]) {
      const response = await send(path, { model: 'code', messages: USER, ...more }, headers)
      const text = await response.text()
      const [task, by, decision] = ['task', 'delegate', 'decision'].map((name) =>
        response.headers.get(`x-vouchlog-${name}`),
      )
      const json = response.headers.get('content-type').includes('json') ? JSON.parse(text) : undefined
      return { status: response.status, headers: response.headers, text, json, task, by, decision }
    }
    return { url: proxy.url, close, send, ask }
  }
  const proxy = await start()
  const entries = async (kind) => (await registry.admin.history({ kind, proofs: false, limit: 1000 })).entries
  /** Stops the proxy, so that every report is in. */
  const reports = () => proxy.close().then(() => entries('observation'))
  const outcomes = async () => (await reports()).map((one) => `${one.delegate_id} ${one.outcome ?? one.score}`)
  return { ...proxy, registry, router, lab, a, b, lines, keysSent, start, entries, reports, outcomes }
}
