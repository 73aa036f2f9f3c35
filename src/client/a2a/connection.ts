// The SDK's client for one call to one agent, over a `fetch` that bounds replies and follows no redirect.
import { AgentCard, SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk'
import { type Client, ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client'
import { type AgentInterface, SPOKEN_BINDINGS } from '../../a2a/interfaces.ts'
import { LdpError, ldpError, quote } from '../../protocol/errors.ts'
import { boundedFetch, type FetchError, limitBody } from '../bounded-fetch.ts'
import { endpointUrl, type HttpOptions, replyLimit, statusError, unreachableAt } from '../delegate-http.ts'
import { typedError, unsupported } from './errors.ts'
import type { A2aEvent } from './messages.ts'

/** Statuses whose body may hold an A2A error, which says more than the status does. */
const EXPLAINED = [400, 404, 409, 415, 500, 501]

/** The last message is enough: it is the answer of an agent that gives no artifact. */
const historyLength = 1

export class Connection {
  readonly #url: URL
  readonly #options: HttpOptions
  readonly #client: Promise<Client>
  #response: Response | undefined

  constructor({ url, binding, version, tenant, streams }: AgentInterface, options: HttpOptions) {
    if (!SPOKEN_BINDINGS.includes(binding)) {
      throw unsupported(
        `the agent's card offers ${quote(binding)}, and the router speaks ${SPOKEN_BINDINGS.join(' and ')}`,
      )
    }
    this.#url = endpointUrl(url)
    this.#options = options
    const transport = { fetchImpl: this.#fetch as typeof fetch, legacyCompat: { enabled: true } }
    const transports = [new JsonRpcTransportFactory(transport), new RestTransportFactory(transport)]
    // The SDK is given only what it needs, since it refuses many cards that stray from the specification.
    const card = AgentCard.fromJSON({
      supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: version, tenant }],
      capabilities: { streaming: streams },
    })
    this.#client = new ClientFactory({ transports, clientConfig: { polling: true } }).createFromAgentCard(card)
  }

  async *stream(message: object, signal: AbortSignal): AsyncGenerator<A2aEvent> {
    try {
      const events = (await this.#client).sendMessageStream(SendMessageRequest.fromJSON({ message }), { signal })
      for await (const event of events) yield StreamResponse.toJSON(event) as A2aEvent
    } catch (error) {
      throw this.#typed(error)
    }
  }

  /** Asks the agent to answer at once with a task, and not to wait for the task's end. */
  send(message: object, signal: AbortSignal): Promise<A2aEvent> {
    return this.#ask(async (client) => {
      const request = SendMessageRequest.fromJSON({ message, configuration: { returnImmediately: true } })
      const value = await client.sendMessage(request, { signal })
      const payload =
        'messageId' in value ? ({ $case: 'message', value } as const) : ({ $case: 'task', value } as const)
      return StreamResponse.toJSON({ payload }) as A2aEvent
    })
  }

  get(id: string, signal: AbortSignal): Promise<A2aEvent> {
    return this.#ask(async (client) => {
      const task = await client.getTask({ id, tenant: '', historyLength }, { signal })
      return { task: Task.toJSON(task) as A2aEvent['task'] }
    })
  }

  cancel(id: string, signal: AbortSignal): Promise<unknown> {
    return this.#ask((client) => client.cancelTask({ id, tenant: '', metadata: undefined }, { signal }))
  }

  #ask<T>(request: (client: Client) => Promise<T>): Promise<T> {
    return this.#client.then(request).catch((error) => Promise.reject(this.#typed(error)))
  }

  #typed(error: unknown): unknown {
    return typedError(error, this.#response, this.#url.host)
  }

  readonly #fetch = (url: string, init: RequestInit): Promise<Response> => {
    const { fetch, headers: given } = this.#options
    const headers = new Headers(given)
    for (const [name, value] of new Headers(init.headers)) headers.set(name, value)
    const unreachable = unreachableAt(this.#url)
    return boundedFetch(url, { ...init, redirect: 'manual', headers, fetch, unreachable }, async (response) => {
      this.#response = response
      if (!response.ok && !EXPLAINED.includes(response.status)) {
        await response.body?.cancel()
        throw statusError(response, this.#url.host)
      }
      const reader = limitBody(response, ...replyLimit(this.#options)).body?.getReader()
      // The SDK reads the body, and would pass a broken connection off as a bad reply.
      const broken = (cause: FetchError): never => {
        throw cause instanceof LdpError ? cause : ldpError('UNREACHABLE', unreachable(cause), { cause })
      }
      const body =
        reader &&
        new ReadableStream<Uint8Array>({
          async pull(controller): Promise<void> {
            const { done, value } = await reader.read().catch(broken)
            if (done) controller.close()
            else controller.enqueue(value)
          },
          cancel: (reason) => reader.cancel(reason),
        })
      return new Response(body, { status: response.status, headers: response.headers })
    })
  }
}
