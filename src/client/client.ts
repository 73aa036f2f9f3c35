// A method for each route of the API, for any runtime that has `fetch`.

import { ERROR_CATEGORIES, fail, LdpError } from '../protocol/errors.ts'
import { extended } from '../protocol/extended.ts'
import { type Input, OPERATIONS, type Operation, type Reply, ROUTES } from '../protocol/routes/index.ts'
import { pathParameters, type Route } from '../protocol/routes/route.ts'
import { boundedFetch, type FetchError } from './bounded-fetch.ts'
import { backoff, sleep } from './waiting.ts'

export interface ClientOptions {
  url: string
  apiKey?: string
  /** How often a request is sent again after an outage or overload. Writes carry an Idempotency-Key, so this is safe. */
  retries?: number
  timeoutMs?: number
  fetch?: (url: string, init: RequestInit) => Promise<Response>
}

export interface CallOptions {
  signal?: AbortSignal
  /** By default a new one for each call. */
  idempotencyKey?: string
}

type Method<O extends Operation> =
  Record<string, never> extends Input<O>
    ? (input?: Input<O>, options?: CallOptions) => Promise<Reply<O>>
    : (input: Input<O>, options?: CallOptions) => Promise<Reply<O>>

export type Client = { [O in Operation]: Method<O> } & { readonly url: string }

export const newIdempotencyKey = (): string => crypto.getRandomValues(new BigUint64Array(2)).join('-')

/** Whether the registry itself has not answered. A proxy's 404 counts, but its 413 is about the request. */
export const isRegistryDown = (error: unknown): boolean =>
  error instanceof LdpError && (error.retryable || (error.code === 'UNREACHABLE' && error.status !== 413))

export function createClient(options: ClientOptions): Client {
  const url = options.url.replace(/\/+$/, '')
  const parsed = /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url) : undefined
  if (!parsed || parsed.username || parsed.password) {
    fail(
      'INVALID_REQUEST',
      "the registry's address must be a URL with no user name or password, such as http://127.0.0.1:8787",
    )
  }
  if (options.apiKey !== undefined && !/^[!-~]+$/.test(options.apiKey)) {
    fail('UNAUTHENTICATED', 'the API key is empty, or holds spaces or other characters that no key has')
  }
  const methods = OPERATIONS.map((operation) => [
    operation,
    (input: object = {}, call: CallOptions = {}) => request({ ...options, url }, ROUTES[operation], input, call),
  ])
  return { ...Object.fromEntries(methods), url }
}

/** Every page of a list: `for await (const page of pages(client.history, { kind: 'card' }))`. */
export async function* pages<I extends { cursor?: string } | undefined, P extends { next_cursor: string | null }>(
  list: (input: I) => Promise<P>,
  input: NoInfer<I>,
): AsyncGenerator<P> {
  for (let cursor: string | null | undefined = input?.cursor; cursor !== null; ) {
    const page: P = await list({ ...input, cursor })
    yield page
    cursor = page.next_cursor
  }
}

async function request(options: ClientOptions, route: Route, input: object, call: CallOptions): Promise<unknown> {
  const { target, body } = encode(route, input)
  const headers: Record<string, string> = {}
  if (options.apiKey !== undefined && route.roles !== 'public') headers.authorization = `Bearer ${options.apiKey}`
  if (body !== undefined) {
    headers['content-type'] = 'application/json'
    headers['idempotency-key'] = call.idempotencyKey ?? newIdempotencyKey()
  }
  for (let attempt = 0; ; attempt++) {
    try {
      return await send(options, route, target, { method: route.method, headers, body, signal: call.signal })
    } catch (error) {
      if (!(error instanceof LdpError && error.retryable) || attempt >= (options.retries ?? 3)) throw error
      await sleep(backoff(attempt), call.signal)
      call.signal?.throwIfAborted()
    }
  }
}

function encode(route: Route, input: object): { target: string; body?: string } {
  const rest: Record<string, unknown> = { ...input }
  let target = route.path
  for (const name of pathParameters(route)) {
    const value = String(rest[name] ?? fail('INVALID_REQUEST', `${name} is required`))
    // A URL would resolve these, and reach another route.
    if (/^\.{0,2}$/.test(value)) fail('INVALID_REQUEST', `${name}: "${value}" is not an id`)
    target = target.replace(`{${name}}`, () => (name === 'path' ? value : encodeURIComponent(value)))
    delete rest[name]
  }
  if (route.method !== 'GET') return { target, body: JSON.stringify(rest) }
  const query = new URLSearchParams()
  for (const [name, value] of Object.entries(rest)) {
    // A query string cannot hold an empty list, and leaving it out would remove the filter.
    if (Array.isArray(value) && value.length === 0) fail('INVALID_REQUEST', `${name}: the list is empty`)
    for (const item of [value ?? []].flat()) query.append(name, String(item))
  }
  return { target: query.size > 0 ? `${target}?${query}` : target }
}

function send(
  options: ClientOptions,
  route: Route,
  target: string,
  init: Omit<RequestInit, 'redirect'>,
): Promise<unknown> {
  const { url, fetch, timeoutMs = 60_000 } = options
  const unreachable = ({ cause, message }: FetchError): string =>
    `no answer from a registry at ${url} (${cause?.code ?? message})`
  return boundedFetch(
    url + target,
    extended(init, { fetch, timeout: AbortSignal.timeout(timeoutMs), unreachable }),
    async (response) => {
      if (!response.ok) throw await refusal(url, response)
      if (route.media === 'application/octet-stream') return new Uint8Array(await response.arrayBuffer())
      return route.media ? response.text() : response.json()
    },
  )
}

async function refusal(url: string, response: Response): Promise<LdpError> {
  const { status, headers } = response
  if (headers.get('content-type')?.startsWith('application/problem+json')) {
    const problem = await response.json()
    // Proxies send problem documents too, but none with an LDP category.
    if (ERROR_CATEGORIES.includes(problem?.category)) return new LdpError(problem, { status })
  } else await response.body?.cancel()
  const message = `${url} answered ${status}, and not as a Vouchlog registry does: check the address, and any proxy before it`
  return new LdpError(
    { code: 'UNREACHABLE', category: 'transport', message, retryable: status >= 500 || status === 429 },
    { status },
  )
}
