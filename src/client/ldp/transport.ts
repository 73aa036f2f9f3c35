// One message to a delegate and its reply. Every way that this can go wrong becomes a typed LdpError.

import { LdpError } from '../../protocol/errors.ts'
import { type Envelope, readEnvelope } from '../../protocol/ldp/messages.ts'
import { boundedFetch, limitBody } from '../bounded-fetch.ts'
import {
  badReply,
  endpointUrl,
  type HttpOptions,
  replyLimit,
  serialise,
  statusError,
  unreachableAt,
} from '../delegate-http.ts'
import { isSignedWith, signed } from './signing.ts'

interface Transport extends HttpOptions {
  signingSecret?: string
}

/** Where a delegate with this card's `endpoint` takes messages. */
export function messagesUrl(endpoint: string): URL {
  const url = endpointUrl(endpoint)
  url.pathname = `${url.pathname.replace(/\/$/, '')}/ldp/messages`
  return url
}

export async function post(url: URL, message: Envelope, transport: Transport, signal: AbortSignal): Promise<Envelope> {
  const { fetch, signingSecret } = transport
  const headers = { ...transport.headers, 'content-type': 'application/json' }
  const body = serialise(signingSecret ? signed(message, signingSecret) : message)
  const text = await boundedFetch(
    url,
    { method: 'POST', headers, body, signal, fetch, unreachable: unreachableAt(url) },
    async (response) => {
      if (response.ok) return limitBody(response, ...replyLimit(transport)).text()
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
