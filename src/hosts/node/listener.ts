// From Node's HTTP server to the app, and back.
import type { RequestListener, ServerResponse } from 'node:http'
import { getRequestListener } from '@hono/node-server'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Send } from '../../http/api.ts'
import { inPasses } from '../../http/passes.ts'

export type Fetch = (request: Request, bindings: object) => Response | Promise<Response>

// By default the adapter would replace the global Request and Response with its own.
export const requestListener = (fetch: Fetch): RequestListener =>
  inPasses(getRequestListener(fetch, { overrideGlobalObjects: false }))

/** Building one of Node's own `Response` objects would double the cost of a cached ranking, from 25 to 50 µs. */
export const sendDirectly: Send = (c, content, status, headers) => {
  headers['content-length'] = String(Buffer.byteLength(content))
  const outgoing: ServerResponse = c.env.outgoing.writeHead(status, headers)
  // A batch's replies are then written back to back, so a client is woken once and not for each: 5% more decisions.
  process.nextTick(() => outgoing.end(content))
  return RESPONSE_ALREADY_SENT
}
