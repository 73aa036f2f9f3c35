// Every route of the table is served by the steps of `answer`.

import type { Context } from 'hono'
import { extended } from '../protocol/extended.ts'
import { LIMITS } from '../protocol/limits.ts'
import { type Operation, ROUTES } from '../protocol/routes/index.ts'
import type { Route } from '../protocol/routes/route.ts'
import { VISITOR } from '../registry/access/access.ts'
import { Call, Serialised } from '../registry/call.ts'
import { HANDLERS } from '../registry/operations/index.ts'
import type { Registry } from '../registry/registry.ts'
import type { Admission, Ticket } from './admission.ts'
import { authorise } from './authenticate.ts'
import { CHUNK_BYTES, longReply } from './long-reply.ts'
import { type Monitor, REQUEST_ID, type RequestRecord } from './monitor.ts'
import { COMMON_HEADERS } from './problem.ts'
import { declaredLength, idempotencyOf, inputReader, readBody } from './request.ts'
import { renderTrust } from './trust-metrics.ts'

/** Sends a reply that is whole in memory. It may change `headers`. */
export type Send = (
  c: Context,
  content: string | Uint8Array,
  status: number,
  headers: Record<string, string>,
) => Response

/** What all routes share. */
export interface Api {
  registry: Registry
  isPublic: boolean
  monitor: Monitor
  admission: Admission
  send?: Send
}

const PARTY_BODY = { bytes: LIMITS.bodyBytes }
/** All visitors are admitted as one party, so a few long bodies would shut the rest out. */
const VISITOR_BODY = { bytes: LIMITS.visitorBodyBytes }

export function routeHandler(api: Api, operation: Operation): (c: Context) => Promise<Response> {
  const { registry, isPublic, monitor, admission, send } = api
  const route: Route = ROUTES[operation]
  const handler =
    operation === 'metrics'
      ? async () => monitor.metrics.render(registry) + (await renderTrust(registry))
      : HANDLERS[operation]
  const run = handler as (call: Call, input: unknown) => unknown
  const readInput = inputReader(route)
  const status = route.status ?? 200
  const routeHeaders = headersOf(operation, route)
  const hasBody = route.method !== 'GET'
  // Liveness must not depend on the database, and readiness reads the head itself.
  const catchesUp = operation !== 'live' && operation !== 'health'
  // Probes and public keys are answered from memory, and must not be refused because visitors are busy.
  const needsTicket = hasBody || route.roles !== 'public'
  // Rankings skip the queue for database reads: live ones come from memory, and past ones queue in `Past`.
  const queuesRead = !hasBody && operation !== 'rank' && operation !== 'leaderboard'
  // The answer to a write is short, and must not be refused once the write is logged.
  const mayBeLong = !hasBody || operation === 'composeContracts'

  async function answer(c: Context): Promise<Response> {
    const record = monitor.begin(c, operation)
    let ticket: Ticket | undefined
    try {
      // 1. Catch up with what other replicas have logged.
      const catchingUp = catchesUp && registry.ledger.refresh()
      if (catchingUp) await catchingUp
      // 2. Find the caller, and check its role.
      const caller = authorise(c, registry, operation, isPublic)
      record.party = caller.id
      // 3. Admit the request, or refuse it if its party has too much in progress.
      const limit = caller === VISITOR ? VISITOR_BODY : PARTY_BODY
      if (needsTicket) ticket = admission.admit(caller.id, hasBody ? declaredLength(c, limit) : 0)
      const queued = ticket && queuesRead && admission.queueRead(ticket)
      if (queued) await queued
      // 4. Read the input, and run the handler.
      const body = hasBody ? await readBody(c, limit, (bytes) => admission.reserve(ticket as Ticket, bytes)) : undefined
      const call = new Call(registry, caller, body === undefined ? undefined : idempotencyOf(c, caller.id, body))
      const reply = await run(call, readInput(c, body))
      // 5. Send the reply.
      const response = respond(c, record, reply)
      monitor.end(record, status)
      return response
    } catch (error) {
      return monitor.refuse(record, error)
    } finally {
      if (ticket) admission.release(ticket)
    }
  }

  function respond(c: Context, { id, party }: RequestRecord, reply: unknown): Response {
    const encoded = reply instanceof Serialised ? reply.json : route.media ? reply : JSON.stringify(reply)
    const content = encoded as string | Uint8Array
    const headers = extended(routeHeaders, { [REQUEST_ID]: id })
    if (c.req.method === 'HEAD') return new Response(null, { status, headers })
    if (mayBeLong && content.length > CHUNK_BYTES)
      return longReply(admission, needsTicket ? (party as string) : `\n${operation}`, content, { status, headers })
    return send ? send(c, content, status, headers) : new Response(content as BodyInit, { status, headers })
  }

  return answer
}

function headersOf(operation: Operation, { media = 'application/json' }: Route): Record<string, string> {
  const headers: Record<string, string> = { ...COMMON_HEADERS, 'content-type': media }
  if (operation === 'tile') headers['cache-control'] = 'private, max-age=31536000, immutable'
  // Wallets and verifiers in browsers fetch it from their own origins.
  if (operation === 'statusList') headers['access-control-allow-origin'] = '*'
  return headers
}
