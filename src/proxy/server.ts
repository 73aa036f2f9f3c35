// The proxy's HTTP server: its limits, its errors and its shutdown.
import { hash } from 'node:crypto'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { Agent } from 'undici'
import type { Client } from '../client/client.ts'
import { listen } from '../http/listening.ts'
import type { Logger } from '../http/logger.ts'
import { inPasses } from '../http/passes.ts'
import { problem } from '../http/problem.ts'
import { fail, LdpError, ldpError } from '../protocol/errors.ts'
import { Affinity } from './affinity.ts'
import { readAll } from './bodies.ts'
import { Callers } from './callers/callers.ts'
import { type Config, MEBIBYTE } from './config.ts'
import { Judges } from './judge.ts'
import type { Services } from './model-call.ts'
import { Monitor } from './monitor.ts'
import { refuse, send } from './replies.ts'
import { type ProxyRoute, routeOf } from './routes.ts'
import { Provider } from './upstream/provider.ts'

export interface ProxyOptions {
  config: Config
  host: string
  port: number
  /** Makes a client of the registry for a caller's key. */
  connect(apiKey: string): Client
  /** The key that the process was started with. It may be an admin's key that an operator chose, in any form. */
  ownKey?: string
  logger?: Logger
}

export interface RunningProxy {
  url: string
  /** Lets open calls finish, and sends the waiting reports. `lost` reports were never logged. */
  close(): Promise<{ lost: number }>
}

/** Longer than the minute for which load balancers keep an idle connection, so that they close it first. */
const KEEP_ALIVE_MS = 75_000
/** How long the last bytes have to reach callers at shutdown. */
const LAST_WRITES_MS = 1000
/** nginx's status for a caller that left. */
const CALLER_LEFT = 499

const shuttingDown = (): LdpError => ldpError('UNAVAILABLE', 'the proxy is shutting down: try again')

/** The requests in progress. */
class Exchanges {
  readonly #services: Services
  readonly #open = new Set<AbortController>()
  #openBytes = 0
  /** Set once the proxy is shutting down. */
  #onIdle: (() => void) | undefined

  constructor(services: Services) {
    this.#services = services
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (response.destroyed) return
    const { monitor, config } = this.#services
    const began = performance.now()
    const [path = '', query = ''] = (request.url as string).split('?', 2)
    const route = routeOf(request, path)
    const controller = new AbortController()
    let bytes = 0
    let code: string | undefined
    const reserve = (length: number): void => {
      const { body_mb, open_body_mb } = config.limits
      if (length > body_mb * MEBIBYTE) fail('TOO_LARGE', `the body is over the limit of ${body_mb} MB`)
      if (this.#openBytes - bytes + length > Math.max(open_body_mb, body_mb) * MEBIBYTE)
        fail('UNAVAILABLE', 'the proxy holds too many large requests: try again in a second')
      this.#openBytes += length - bytes
      bytes = length
    }
    const readBody = (): Promise<Buffer> =>
      readAll(request, reserve).catch((error) => {
        throw error instanceof LdpError ? error : ldpError('INVALID_REQUEST', 'the body was cut short')
      })
    response.on('close', () => {
      const hasLeft = !response.writableEnded
      if (hasLeft) controller.abort()
      monitor.answered(route.operation, hasLeft ? CALLER_LEFT : response.statusCode, performance.now() - began, code)
    })

    // Probes and scrapes are not calls, and a busy proxy must still answer them.
    const calls = route.protocol ? 1 : 0
    this.#open.add(controller)
    monitor.openCalls += calls
    try {
      if (this.#onIdle) {
        response.setHeader('connection', 'close')
        throw shuttingDown()
      }
      if (calls && monitor.openCalls > config.limits.open_calls)
        fail('UNAVAILABLE', `the proxy has ${config.limits.open_calls} calls in progress: try again in a second`)
      await route.answer(this.#services, { request, response, path, query, signal: controller.signal, readBody })
    } catch (thrown) {
      if (!response.destroyed && !response.writableEnded) {
        const error = controller.signal.aborted ? shuttingDown() : this.#explain(thrown)
        code = error.code
        await refuseOn(route, response, error)
      }
    }
    this.#openBytes -= bytes
    monitor.openCalls -= calls
    this.#open.delete(controller)
    if (this.#open.size === 0) this.#onIdle?.()
  }

  /** Refuses new requests, and ends those that are still open after `ms`. */
  async drain(ms: number, disconnect: () => void): Promise<void> {
    const timers = [
      setTimeout(() => {
        for (const controller of this.#open) controller.abort()
      }, ms),
      setTimeout(disconnect, ms + LAST_WRITES_MS),
    ]
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve
      if (this.#open.size === 0) resolve()
    })
    timers.forEach(clearTimeout)
  }

  #explain(thrown: unknown): LdpError {
    if (thrown instanceof LdpError) return thrown
    this.#services.monitor.fault(thrown)
    return ldpError('INTERNAL', "the proxy failed to answer: try again; the proxy's log has the cause")
  }
}

async function refuseOn({ protocol }: ProxyRoute, response: ServerResponse, error: LdpError): Promise<void> {
  if (protocol) return refuse(response, protocol, error)
  const document = problem(error)
  send(response, document.status, await document.text(), Object.fromEntries(document.headers))
}

/** A caller that changed only its base URL still sends its provider's key, which must not go on to the registry. */
function connectIssued({ connect, ownKey }: ProxyOptions, apiKey: string): Client {
  if (apiKey.startsWith('vl_') || (ownKey && hash('sha256', apiKey) === hash('sha256', ownKey))) return connect(apiKey)
  const advice = "send a router's API key in place of the provider's. `vouchlog enrol NAME --role router` makes one"
  return fail('UNAUTHENTICATED', `the API key does not begin with vl_: ${advice}`)
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const { config, host, port, logger } = options
  const dispatcher = new Agent()
  const monitor = new Monitor(logger)
  const callers = new Callers(config, (apiKey) => connectIssued(options, apiKey), monitor)
  const exchanges = new Exchanges({
    config,
    providers: new Map([...config.delegates].map(([id, delegate]) => [id, new Provider(delegate, dispatcher)])),
    callers,
    affinity: new Affinity(),
    judges: new Judges(dispatcher, monitor, config.limits.open_judgements),
    monitor,
  })
  // Requests that arrive together are handled together, so that their decisions share a request to the registry.
  const listener = inPasses((request, response) => exchanges.handle(request, response))
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, listener)
  const { url } = await listen(server, { host, port })
  const disconnect = (): void => server.closeAllConnections()

  async function close(): Promise<{ lost: number }> {
    const closed = new Promise((resolve) => server.close(resolve))
    await exchanges.drain(config.limits.shutdown_seconds * 1000, disconnect)
    await Promise.all([callers.close(), dispatcher.destroy()])
    server.closeIdleConnections()
    const timer = setTimeout(disconnect, LAST_WRITES_MS)
    await closed
    clearTimeout(timer)
    return { lost: monitor.lostReports }
  }
  return { url, close }
}
