// Turns whatever `call` threw into an LdpError. SDKs share no error type, but they use similar fields for statuses and
// broken connections.
import { LdpError, type LdpErrorBody } from '../../protocol/errors.ts'

/** An HTTP status other than success. */
export class HttpError extends LdpError {
  /** From `Retry-After`. */
  readonly retry_after_ms: number | undefined

  constructor(status: number, message: string, headers: unknown, options?: ErrorOptions) {
    super({ ...meaningOf(status), message }, { ...options, status })
    this.retry_after_ms = retryAfter(headers)
  }
}

/** These statuses blame the request. The others blame the delegate, its address or the caller's account with it. */
const REFUSALS = [400, 413, 422]

function meaningOf(status: number): Pick<LdpErrorBody, 'code' | 'category'> & { retryable: boolean } {
  if (REFUSALS.includes(status)) return { code: 'INVALID_REQUEST', category: 'policy', retryable: false }
  if (status === 401 || status === 403) return { code: 'UNAUTHENTICATED', category: 'identity', retryable: false }
  return { code: 'HTTP_ERROR', category: 'transport', retryable: status >= 500 || status === 408 || status === 429 }
}

/** Whether the delegate refused the request. An error inside an LDP message has no status, so it cannot fake this. */
export const isRefusal = ({ code, status }: LdpError): boolean =>
  code === 'INVALID_REQUEST' && REFUSALS.includes(status)

function header(headers: unknown, name: string): string | undefined {
  if (typeof headers !== 'object' || headers === null) return undefined
  const value =
    'get' in headers && typeof headers.get === 'function'
      ? headers.get(name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1]
  return value ? String(value) : undefined
}

/** Seconds or a date (RFC 9110, 10.2.3), or the milliseconds that OpenAI and Azure send. */
export function retryAfter(headers: unknown): number | undefined {
  const text = header(headers, 'retry-after') ?? ''
  const stated = /^[\d.]+$/.test(text) ? 1000 * Number(text) : Date.parse(text) - Date.now()
  return [Number(header(headers, 'retry-after-ms')), stated].find((ms) => ms > 0)
}

/** The fields that the errors of OpenAI, Anthropic, the AI SDK, AWS, axios, got, ky and Node use. */
interface ErrorFields {
  name?: unknown
  message?: unknown
  code?: unknown
  status?: unknown
  statusCode?: unknown
  headers?: unknown
  responseHeaders?: unknown
  response?: ErrorFields
  $response?: ErrorFields
  $metadata?: { httpStatusCode?: unknown }
  cause?: ErrorFields
  lastError?: ErrorFields
}

const CAUSES_READ = 5
const CONNECTION_CODE =
  /^(E(CONN\w+|NOTFOUND|AI_AGAIN|TIMEDOUT|PIPE|(HOST|NET)(UNREACH|DOWN))|UND_ERR_(SOCKET|\w+_TIMEOUT)|ERR_NETWORK)$/
const CONNECTION_CLASS = /^(APIConnection(Timeout)?|Timeout)Error$/
/** All that `fetch` says in Node, in Chrome and on Workers. */
const CONNECTION_MESSAGE = /^(fetch failed|Failed to fetch|Network connection lost\.)$/

function statusOf({ status, statusCode, response, $metadata }: ErrorFields): number | undefined {
  const found = [status, statusCode, response?.status, response?.statusCode, $metadata?.httpStatusCode]
  return found.find((value): value is number => typeof value === 'number' && value >= 400 && value < 600)
}

const isDisconnection = (fields: ErrorFields): boolean =>
  CONNECTION_CODE.test(String(fields.code)) ||
  CONNECTION_MESSAGE.test(String(fields.message)) ||
  [fields.name, fields.constructor?.name].some((name) => CONNECTION_CLASS.test(String(name)))

function classify(thrown: unknown): LdpError | undefined {
  if (thrown instanceof LdpError) return thrown
  const [message, options] = [messageOf(thrown), { cause: thrown }]
  let fields = thrown as ErrorFields | undefined
  for (let depth = 0; fields && depth < CAUSES_READ; depth++, fields = fields.cause ?? fields.lastError) {
    const status = statusOf(fields)
    const headers = fields.responseHeaders ?? (fields.response ?? fields.$response)?.headers ?? fields.headers
    if (status) return new HttpError(status, message, headers, options)
    if (isDisconnection(fields)) return new LdpError({ code: 'UNREACHABLE', category: 'transport', message }, options)
  }
  return undefined
}

/** Anything can be thrown, even a value that throws when it is read. */
function unlessItThrows<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}

export const messageOf = (thrown: unknown): string =>
  unlessItThrows(() => String((thrown as ErrorFields | undefined)?.message ?? thrown)) ??
  'a value with no message was thrown'

/** A bug in `call` throws these, but so does reading an output of the wrong shape. */
export const mayBeBug = ({ code, cause }: LdpError): boolean =>
  code === 'CALL_FAILED' && !!unlessItThrows(() => cause instanceof TypeError || cause instanceof ReferenceError)

export const asLdpError = (thrown: unknown): LdpError =>
  unlessItThrows(() => classify(thrown)) ??
  new LdpError({ code: 'CALL_FAILED', category: 'runtime', message: messageOf(thrown) }, { cause: thrown })
