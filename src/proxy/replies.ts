// What the proxy writes to a caller.
import type { ServerResponse } from 'node:http'
import { TaskFailed } from '../client/routing/task.ts'
import type { LdpError } from '../protocol/errors.ts'
import { textOf } from './protocols/json.ts'
import type { ErrorDetails, Protocol } from './protocols/protocol.ts'
import type { ProviderError } from './upstream/failures.ts'

export const STREAM_HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-cache',
  // nginx would otherwise hold events back.
  'x-accel-buffering': 'no',
}

export function send(
  response: ServerResponse,
  status: number,
  body: string | Buffer,
  headers?: Record<string, string>,
): void {
  const length = String(Buffer.byteLength(body))
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': length, ...headers }).end(body)
}

/** `decodeURIComponent` reads it back, and most ids need no decoding. */
export const asHeaderValue = (id: string): string => id.replace(/[^!-$&-~]/gu, encodeURIComponent)

/** Statuses that are about the request, or that tell an SDK to try again later. */
const isPassedOn = (status: number): boolean => [400, 413, 422, 429].includes(status) || status >= 500

/** The codes that OpenAI's SDKs document. */
const USUAL_CODES: Record<string, string> = { UNKNOWN_SKILL: 'model_not_found', UNAUTHENTICATED: 'invalid_api_key' }

function detailsOf(error: LdpError): ErrorDetails {
  const { code, message } = error
  const isDelegates = error instanceof TaskFailed
  // The caller's own key is fine, so it must not get a 401.
  if (isDelegates && code === 'UNAUTHENTICATED')
    return { status: 502, code: 'provider_key_refused', message: `${message}: check its key in the proxy's settings` }
  let { status } = error
  if (code === 'TIMEOUT') status = isDelegates ? 504 : 503
  else if (code === 'EMPTY_POOL' || (code === 'UNREACHABLE' && !isDelegates)) status = 503
  else if (isDelegates && !isPassedOn(status)) status = 502
  return { status, code: USUAL_CODES[code] ?? code.toLowerCase(), message }
}

/** Answers with the provider's own error if there is one. A stream that has begun ends with an error event. */
export function refuse(response: ServerResponse, protocol: Protocol, error: LdpError, provider?: ProviderError): void {
  const details = detailsOf(error)
  if (response.headersSent) {
    const given = provider && JSON.parse(provider.body).error
    const [code, message] = [textOf(given?.code) || details.code, textOf(given?.message) || details.message]
    response.end(
      protocol.errorEvent({ status: given?.type === 'overloaded_error' ? 529 : details.status, code, message }),
    )
  } else if (provider) send(response, provider.status, provider.body, provider.headers)
  else send(response, details.status, JSON.stringify(protocol.errorBody(details)))
}

/** Resolves when a slow caller has caught up or gone. One that reads nothing for `ms` is disconnected. */
export function drained(response: ServerResponse, ms: number): Promise<void> {
  return new Promise((resume) => {
    const timer = setTimeout(() => response.destroy(), ms)
    const end = (): void => {
      clearTimeout(timer)
      response.off('drain', end).off('close', end)
      resume()
    }
    response.on('drain', end).on('close', end)
  })
}
