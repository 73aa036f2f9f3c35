// From Node's HTTP server to the app, and back.
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http'
import { getRequestListener } from '@hono/node-server'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Send } from '../../http/api.ts'

export type Fetch = (request: Request, bindings: object) => Response | Promise<Response>

/**
 * Handles the requests of one pass of the event loop together, once all have been read. Each step's code then stays in
 * the processor's caches instead of alternating with the kernel's, which doubles the rate of small answers.
 */
export function requestListener(fetch: Fetch): RequestListener {
  // By default the adapter would replace the global Request and Response with its own.
  const listener = getRequestListener(fetch, { overrideGlobalObjects: false })
  const arrived: [IncomingMessage, ServerResponse][] = []
  const handleAll = (): void => {
    for (const [request, response] of arrived.splice(0)) listener(request, response)
  }
  return (request, response) => {
    if (arrived.push([request, response]) === 1) setImmediate(handleAll)
  }
}

/** Building one of Node's own `Response` objects would double the cost of a cached ranking, from 25 to 50 µs. */
export const sendDirectly: Send = (c, content, status, headers) => {
  headers['content-length'] = String(Buffer.byteLength(content))
  const outgoing: ServerResponse = c.env.outgoing.writeHead(status, headers)
  // A batch's replies are then written back to back, so a client is woken once and not for each: 5% more decisions.
  process.nextTick(() => outgoing.end(content))
  return RESPONSE_ALREADY_SENT
}
