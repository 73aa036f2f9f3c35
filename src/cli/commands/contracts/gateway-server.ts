// LDP's SDKs read a card, with no key, from the address that they then send tasks to. This is such an address for each
// delegate: the card comes from the registry, and messages go on to the delegate, so the registry never sees a task.

import { createServer } from 'node:http'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { LRUCache } from 'lru-cache'
import { boundedFetch, limitBody } from '../../../client/bounded-fetch.ts'
import type { Client } from '../../../client/client.ts'
import { replyLimit } from '../../../client/delegate-http.ts'
import { messagesUrl } from '../../../client/ldp/transport.ts'
import { requestListener } from '../../../hosts/node/listener.ts'
import { listen } from '../../../http/listening.ts'
import { fail, LdpError, ldpError } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'

export interface Gateway {
  url: string
  addressOf(delegateId: string): string
  close(): void
}

const ENDPOINT_LIFE_MS = 5000

export async function startGateway(client: Client, port: number): Promise<Gateway> {
  // A stale endpoint is reused while the registry is down, so that LDP sessions survive a short outage.
  const endpoints = new LRUCache<string, string>({
    max: 10_000,
    ttl: ENDPOINT_LIFE_MS,
    allowStaleOnFetchRejection: true,
    noDeleteOnFetchRejection: true,
    fetchMethod: async (id) => (await client.ldpIdentity({ id })).endpoint,
  })
  const limit = bodyLimit({
    maxSize: LIMITS.bodyBytes,
    onError: () => fail('TOO_LARGE', `a message is over the limit of ${LIMITS.bodyBytes} bytes`),
  })
  const app = new Hono()
    .use((c, next) => {
      // It has no key of its own, so a web page must not reach it.
      const isLocal = ['127.0.0.1', 'localhost'].includes(new URL(c.req.url).hostname)
      return isLocal && !c.req.header('origin')
        ? next()
        : fail('FORBIDDEN', 'the gateway serves programs on this machine only')
    })
    .on('GET', ['/:id/ldp/identity', '/:id/.well-known/ldp-identity'], async (c) => {
      const id = c.req.param('id') as string
      return c.json({ ...(await client.ldpIdentity({ id })), endpoint: addressOf(id) })
    })
    .post('/:id/ldp/messages', limit, async (c) => {
      const target = messagesUrl((await endpoints.fetch(c.req.param('id'))) as string)
      const headers = { 'content-type': 'application/json' }
      const { signal } = c.req.raw
      const body = await c.req.arrayBuffer()
      const unreachable = (): string => `${target.host} could not be reached`
      const request = { method: 'POST', headers, body, signal, redirect: 'error', unreachable } as const
      return boundedFetch(target, request, async (answer) => {
        // A reply is read whole, so that one that is too large or cut short becomes an error, and not half a message.
        const reply = answer.body && (await limitBody(answer, ...replyLimit({})).arrayBuffer())
        return new Response(reply, { status: answer.status, headers })
      })
    })
    .onError((thrown) => {
      const error = thrown instanceof LdpError ? thrown : ldpError('INTERNAL', thrown.message)
      return Response.json(error, { status: error.status })
    })

  const server = createServer(requestListener(app.fetch))
  const { url } = await listen(server, { host: '127.0.0.1', port })
  const addressOf = (id: string): string => `${url}/${encodeURIComponent(id)}`
  return { url, addressOf, close: () => server.close().closeAllConnections() }
}
