// What calling a delegate over HTTP has in common, whatever the protocol.
import { fail, LdpError, quote } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import type { FetchError } from './bounded-fetch.ts'
import { HttpError } from './routing/call-errors.ts'

export interface HttpOptions {
  fetch?: typeof fetch
  headers?: Record<string, string>
  maxReplyBytes?: number
}

export const badReply = (message: string): LdpError =>
  new LdpError({ code: 'INVALID_REPLY', category: 'runtime', message, retryable: false })

/** The last arguments of `limitBody`. */
export const replyLimit = ({ maxReplyBytes = LIMITS.bodyBytes }: HttpOptions): [number, () => LdpError] => [
  maxReplyBytes,
  () => badReply(`the reply is too large: the limit is ${maxReplyBytes} bytes`),
]

export const unreachableAt =
  ({ host }: URL) =>
  ({ cause }: FetchError): string =>
    `${host} could not be reached${cause?.code ? `: ${quote(cause.code)}` : ''}`

export function endpointUrl(endpoint: string): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined
  if (url && ['http:', 'https:'].includes(url.protocol) && !url.username && !url.password) return url
  const message = 'the endpoint must be an http or https address, with no user name or password'
  throw new LdpError({ code: 'INVALID_ENDPOINT', category: 'identity', message })
}

export function statusError({ status, headers }: Response, host: string): LdpError {
  const message = `${host} answered HTTP ${status}`
  const undelivered = (code: string, note = ''): LdpError =>
    new LdpError({ code, category: 'transport', retryable: false, message: message + note })
  // A browser hides a redirect's status as 0.
  if (status < 400) return undelivered('REDIRECTED', ', a redirect, which is not followed')
  // Both protocols reject a task's input in their own words. These statuses reject the envelope, so the caller is not to blame.
  return status === 400 || status === 422 ? undelivered('HTTP_ERROR') : new HttpError(status, message, headers)
}

/** For anything that holds a task's input. */
export function serialise(value: unknown): string {
  try {
    return JSON.stringify(value)
  } catch (cause) {
    return fail('INVALID_REQUEST', `the task's input is not plain JSON: ${(cause as Error).message}`, { cause })
  }
}
