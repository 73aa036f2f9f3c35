// One message to a delegate and its reply. Every way that this can go wrong becomes a typed LdpError.
import { type ErrorCategory, fail, LdpError, ldpError, quote } from '../protocol/errors.ts'
import { type Envelope, readEnvelope } from '../protocol/ldp-messages.ts'
import { bounded } from './bounded.ts'

export interface Transport {
  fetch: typeof fetch
  headers?: Record<string, string>
  maxReplyBytes: number
}

export const badReply = (message: string): LdpError =>
  new LdpError({ code: 'INVALID_REPLY', category: 'runtime', message, retryable: false })

/** Where a delegate with this card's `endpoint` takes messages. */
export function messagesUrl(endpoint: string): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password) {
    const message = 'the endpoint must be an http or https address, with no user name or password'
    throw new LdpError({ code: 'INVALID_ENDPOINT', category: 'identity', message })
  }
  url.pathname = `${url.pathname.replace(/\/$/, '')}/ldp/messages`
  return url
}

function statusError(status: number, host: string): LdpError {
  const error = (code: string, category: ErrorCategory, retryable: boolean, note = ''): LdpError =>
    new LdpError({ code, category, retryable, message: `${host} answered HTTP ${status}${note}` })
  // A browser hides a redirect's status as 0.
  if (status < 400) return error('REDIRECTED', 'transport', false, ', a redirect, which is not followed')
  if (status === 401 || status === 403) return error('UNAUTHENTICATED', 'identity', false)
  return error('HTTP_ERROR', 'transport', status >= 500 || status === 408 || status === 429)
}

function serialise(message: Envelope): string {
  try {
    return JSON.stringify(message)
  } catch (cause) {
    return fail('INVALID_REQUEST', `the task's input is not plain JSON: ${(cause as Error).message}`, { cause })
  }
}

/** An aborted `signal` must hold an LdpError as its reason. */
export async function post(url: URL, message: Envelope, transport: Transport, signal: AbortSignal): Promise<Envelope> {
  const { fetch: send, maxReplyBytes } = transport
  const headers = { ...transport.headers, 'content-type': 'application/json' }
  const body = serialise(message)
  const tooLarge = (): LdpError => badReply(`the reply is too large: the limit is ${maxReplyBytes} bytes`)
  let text: string
  try {
    const response = await send(url, { method: 'POST', headers, body, redirect: 'manual', signal })
    if (!response.ok) {
      await response.body?.cancel()
      throw statusError(response.status, url.host)
    }
    text = await bounded(response, maxReplyBytes, tooLarge).text()
  } catch (cause) {
    signal.throwIfAborted()
    if (cause instanceof LdpError) throw cause
    const { code } = ((cause as Error).cause ?? {}) as { code?: string }
    throw ldpError('UNREACHABLE', `${url.host} could not be reached${code ? `: ${quote(code)}` : ''}`, { cause })
  }
  try {
    return readEnvelope(text, 'the reply')
  } catch (error) {
    throw badReply(`${url.host} did not answer in LDP: ${(error as Error).message}`)
  }
}
