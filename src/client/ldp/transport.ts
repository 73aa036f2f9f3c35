// One message to a delegate and its reply. Every way that this can go wrong becomes a typed LdpError.

import { fail, LdpError, quote } from '../../protocol/errors.ts'
import { type Envelope, readEnvelope } from '../../protocol/ldp/messages.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { boundedFetch, type FetchError, limitBody } from '../bounded-fetch.ts'
import { HttpError } from '../routing/call-errors.ts'
import { isSignedWith, signed } from './signing.ts'

interface Transport {
  fetch?: typeof fetch
  headers?: Record<string, string>
  signingSecret?: string
  maxReplyBytes?: number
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

function statusError({ status, headers }: Response, host: string): LdpError {
  const message = `${host} answered HTTP ${status}`
  const undelivered = (code: string, note = ''): LdpError =>
    new LdpError({ code, category: 'transport', retryable: false, message: message + note })
  // A browser hides a redirect's status as 0.
  if (status < 400) return undelivered('REDIRECTED', ', a redirect, which is not followed')
  // LDP rejects a task's input with TASK_FAILED. These statuses reject the envelope, so the caller is not to blame.
  return status === 400 || status === 422 ? undelivered('HTTP_ERROR') : new HttpError(status, message, headers)
}

function serialise(message: Envelope): string {
  try {
    return JSON.stringify(message)
  } catch (cause) {
    return fail('INVALID_REQUEST', `the task's input is not plain JSON: ${(cause as Error).message}`, { cause })
  }
}

export async function post(url: URL, message: Envelope, transport: Transport, signal: AbortSignal): Promise<Envelope> {
  const { fetch, maxReplyBytes = LIMITS.bodyBytes, signingSecret } = transport
  const headers = { ...transport.headers, 'content-type': 'application/json' }
  const body = serialise(signingSecret ? signed(message, signingSecret) : message)
  const tooLarge = (): LdpError => badReply(`the reply is too large: the limit is ${maxReplyBytes} bytes`)
  const unreachable = ({ cause }: FetchError): string =>
    `${url.host} could not be reached${cause?.code ? `: ${quote(cause.code)}` : ''}`
  const text = await boundedFetch(
    url,
    { method: 'POST', headers, body, signal, fetch, unreachable },
    async (response) => {
      if (response.ok) return limitBody(response, maxReplyBytes, tooLarge).text()
      await response.body?.cancel()
      throw statusError(response, url.host)
    },
  )
  const reply = readReply(text, url.host)
  if (!signingSecret || isSignedWith(reply, signingSecret)) return reply
  const fault = `the reply from ${url.host} is not signed with its signing secret`
  throw new LdpError({ code: 'BAD_SIGNATURE', category: 'identity', message: fault })
}

function readReply(text: string, host: string): Envelope {
  try {
    return readEnvelope(text, 'the reply')
  } catch (error) {
    throw badReply(`${host} did not answer in LDP: ${(error as Error).message}`)
  }
}
