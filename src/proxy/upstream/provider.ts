// Requests to one configured delegate. Its address and key come from the proxy's file, and from nowhere else.
import type { IncomingHttpHeaders } from 'node:http'
import { pipeline, type Readable, type Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import type { Dispatcher } from 'undici'
import { HttpError } from '../../client/routing/call-errors.ts'
import type { Work } from '../../client/routing/task.ts'
import type { LdpError } from '../../protocol/errors.ts'
import { type DelegateConfig, MEBIBYTE } from '../config.ts'
import { objectText } from '../json-members.ts'
import { objectIn } from '../protocols/json.ts'
import { needsStored, type Protocol, type ProtocolName, type Tokens } from '../protocols/protocol.ts'
import type { ModelRequest } from '../request.ts'
import { passingOn, unreachable } from './failures.ts'
import { readAnswer } from './limits.ts'

/** Everything else that a caller sends, its key and cookies above all, stops at the proxy. */
const TO_PROVIDER = ['anthropic-version', 'anthropic-beta', 'openai-beta', 'user-agent', 'traceparent', 'tracestate']
/** The rest, such as rate limits and organisations, describe an account that is not the caller's. */
const TO_CALLER = ['x-request-id', 'request-id', 'retry-after', 'retry-after-ms']

const KNOWN_HOSTS: Record<string, ProtocolName[]> = {
  'api.openai.com': ['chat', 'responses'],
  'api.anthropic.com': ['messages'],
}
const DECOMPRESSORS = new Map<unknown, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])
/** How long a delegate that lacked a protocol's route is left out of calls in that protocol. */
const NO_ROUTE_MS = 600_000

export interface ProviderReply {
  isStream: boolean
  /** Those that go on to the caller. */
  headers: Record<string, string>
  body: Readable
  /** Whether the proxy asked for the stream's usage, and the caller did not. */
  hidesUsage: boolean
}

function pick(headers: IncomingHttpHeaders, names: string[], picked: Record<string, string>): Record<string, string> {
  for (const name of names) if (headers[name] !== undefined) picked[name] = String(headers[name])
  return picked
}

/** Providers are asked not to compress, since that holds events back, but some do. */
function decompressed({ headers, body }: Dispatcher.ResponseData): Readable {
  const decompressor = DECOMPRESSORS.get(headers['content-encoding'])
  return decompressor ? pipeline(body, decompressor(), () => {}) : body
}

export class Provider {
  readonly #config: DelegateConfig
  readonly #dispatcher: Dispatcher
  readonly #url: URL
  readonly #protocols: ProtocolName[] | undefined
  /** Where the file does not say: until when each protocol is left out. It is 0 once the delegate has answered in it. */
  readonly #leftOutUntil = new Map<ProtocolName, number>()

  constructor(config: DelegateConfig, dispatcher: Dispatcher) {
    this.#config = config
    this.#dispatcher = dispatcher
    this.#url = new URL(config.base_url)
    this.#protocols = config.protocols ?? KNOWN_HOSTS[this.#url.hostname]
  }

  maySpeak({ name }: Protocol): boolean {
    return this.#protocols?.includes(name) ?? true
  }

  /** Whether it has lately answered 404 in a protocol that it has never been seen to speak. */
  lacksRoute({ name }: Protocol): boolean {
    return (this.#leftOutUntil.get(name) ?? 0) > Date.now()
  }

  /** Resolves with the start of a successful reply. `idleMs` is the longest silence in its body. */
  async send(request: ModelRequest, signal: AbortSignal, idleMs: number): Promise<ProviderReply> {
    const { protocol, streamOptions, isStream } = request
    const { model, stream_usage } = this.#config
    const hidesUsage = isStream && protocol.name === 'chat' && stream_usage && !streamOptions?.include_usage
    const changes = hidesUsage ? { model, stream_options: { ...streamOptions, include_usage: true } } : { model }
    const reply = await this.#dispatcher
      .request({
        origin: this.#url.origin,
        path: this.#pathOf(request),
        method: 'POST',
        headers: this.#headersOf(request),
        // Given text, undici would keep both the text and its bytes.
        body: Buffer.from(objectText(request.members, changes)),
        signal,
        headersTimeout: 0,
        bodyTimeout: idleMs,
      })
      .catch((cause) => {
        throw unreachable(cause)
      })
    const headers = pick(reply.headers, TO_CALLER, {})
    if (reply.statusCode >= 300) throw await this.#failure(request, reply, headers)
    this.#leftOutUntil.set(protocol.name, 0)
    // Some servers label their streams as plain text.
    const isJson = String(reply.headers['content-type']).includes('json')
    return { isStream: isStream && !isJson, headers, body: decompressed(reply), hidesUsage }
  }

  usageOf(tokens: Tokens | undefined): NonNullable<Work['usage']> {
    if (!tokens) return {}
    const { input, cached_input, cache_write, cache_write_1h, output } = tokens
    const tokens_used = input + cached_input + cache_write + cache_write_1h + output
    // Servers that do not count send zeros, which must not make them look free.
    if (tokens_used === 0) return {}
    const prices = this.#config.usd_per_million
    if (!prices) return { tokens_used }
    const writing = prices.cache_write ?? prices.input
    const millionths =
      input * prices.input +
      cached_input * (prices.cached_input ?? prices.input) +
      cache_write * writing +
      cache_write_1h * (prices.cache_write_1h ?? writing) +
      output * prices.output
    return { tokens_used, cost_usd: Math.round(millionths * 1e6) / 1e12 }
  }

  /** Providers' errors sometimes repeat the key that they were sent. */
  withoutKey(text: string): string {
    const { apiKey } = this.#config
    return apiKey ? text.replaceAll(apiKey, '[key]') : text
  }

  #pathOf({ protocol, isBeta }: ModelRequest): string {
    const { pathname, search } = this.#url
    const base = pathname.replace(/\/+$/, '')
    // Anthropic's base URLs leave the version out, and OpenAI's have it.
    const version = protocol.name === 'messages' && !base.endsWith('/v1') ? '/v1' : ''
    return `${base}${version}${protocol.path}${search}${isBeta ? `${search ? '&' : '?'}beta=true` : ''}`
  }

  #headersOf({ protocol, headers: given }: ModelRequest): Record<string, string> {
    const isAnthropic = protocol.name === 'messages'
    const { apiKey, api_key_header = isAnthropic ? 'x-api-key' : 'authorization', headers: fixed } = this.#config
    const headers = pick(given, TO_PROVIDER, { 'content-type': 'application/json', 'accept-encoding': 'identity' })
    if (isAnthropic) headers['anthropic-version'] ??= '2023-06-01'
    if (apiKey) headers[api_key_header] = api_key_header === 'authorization' ? `Bearer ${apiKey}` : apiKey
    return Object.assign(headers, fixed)
  }

  async #failure(
    { protocol, continuation }: ModelRequest,
    reply: Dispatcher.ResponseData,
    headers: Record<string, string>,
  ): Promise<LdpError> {
    const status = reply.statusCode
    const body = String(await readAnswer(decompressed(reply), MEBIBYTE).catch(() => ''))
    // A stored answer that is not found is the caller's mistake, and says nothing of the delegate.
    const isLost = status === 404 && needsStored(continuation)
    const isUnproven = !this.#protocols && this.#leftOutUntil.get(protocol.name) !== 0
    if ((status === 404 || status === 405) && !isLost && isUnproven)
      this.#leftOutUntil.set(protocol.name, Date.now() + NO_ROUTE_MS)
    const error = new HttpError(isLost ? 400 : status, `the delegate answered with status ${status}`, headers)
    const isShown = status >= 400 && error.code !== 'UNAUTHENTICATED' && objectIn(body)?.error
    return isShown ? passingOn(error, { status, body, headers }) : error
  }
}
