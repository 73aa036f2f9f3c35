// Every route of the table, served by the same steps: catch up, authorise, admit, read, run, answer.
import type { Context, Hono } from 'hono'
import { LIMITS } from '../protocol/limits.ts'
import { OPERATIONS, type Operation, ROUTES } from '../protocol/routes/index.ts'
import type { Route } from '../protocol/routes/route.ts'
import { VISITOR } from '../registry/access/access.ts'
import { Call, Serialised } from '../registry/call.ts'
import { HANDLERS } from '../registry/operations/index.ts'
import type { Registry } from '../registry/registry.ts'
import type { Admission } from './admission.ts'
import { authorise } from './authenticate.ts'
import { CHUNK_BYTES, longReply } from './long-reply.ts'
import { type Monitor, REQUEST_ID, type Trace } from './monitor.ts'
import { COMMON_HEADERS } from './problem.ts'
import { bodySize, idempotencyOf, inputReader, readBody } from './request.ts'

const honoPath = ({ path }: Route): string => path.replace('{path}', ':path{.+}').replace(/\{(\w+)\}/g, ':$1')

export function mountApi(
  app: Hono,
  registry: Registry,
  isPublic: boolean,
  monitor: Monitor,
  admission: Admission,
): void {
  function serve(operation: Operation, route: Route): (c: Context) => Promise<Response> {
    const handler = HANDLERS[operation] as (call: Call, input: unknown) => unknown
    const readInput = inputReader(route)
    const hasBody = route.method !== 'GET'
    const status = route.status ?? 200
    const headers: Record<string, string> = { ...COMMON_HEADERS, 'content-type': route.media ?? 'application/json' }
    if (operation === 'tile') headers['cache-control'] = 'private, max-age=31536000, immutable'
    // Wallets and verifiers in browsers fetch it from their own origins.
    if (operation === 'statusList') headers['access-control-allow-origin'] = '*'
    // Liveness must not depend on the database, and readiness reads the head itself.
    const catchesUp = operation !== 'live' && operation !== 'health'
    // The answer to a write is short, and must not be refused once the write is logged.
    const mayBeLong = !hasBody || operation === 'composeContracts'

    async function answer(c: Context, trace: Trace): Promise<Response> {
      const catchingUp = catchesUp && registry.ledger.refresh()
      if (catchingUp) await catchingUp
      const caller = authorise(c, registry, operation, route, isPublic)
      trace.party = caller.id
      // Visitors have one share between them, which a few long bodies would fill.
      const mostBytes = caller === VISITOR ? LIMITS.visitorBodyBytes : LIMITS.bodyBytes
      // Probes and public keys are answered from memory, and must not be refused because visitors are busy.
      const place =
        route.roles === 'public' && !hasBody
          ? undefined
          : admission.enter(caller.id, hasBody ? bodySize(c, mostBytes) : 0)
      try {
        const turn = !hasBody && place?.turnToRead(operation)
        if (turn) await turn
        const body = hasBody ? await readBody(c, mostBytes, place?.grow) : undefined
        const call = new Call(registry, caller, body === undefined ? undefined : idempotencyOf(c, caller.id, body))
        const reply = await handler(call, readInput(c, body))
        const content = (
          operation === 'metrics'
            ? reply + monitor.metrics.render()
            : reply instanceof Serialised
              ? reply.json
              : route.media
                ? reply
                : JSON.stringify(reply)
        ) as string | Uint8Array
        const init = { status, headers: { ...headers, [REQUEST_ID]: trace.id } }
        const isLong = content.length > CHUNK_BYTES && mayBeLong && c.req.method !== 'HEAD'
        const response = isLong
          ? longReply(admission, place ? caller.id : `\n${operation}`, content, init)
          : new Response(content as BodyInit, init)
        monitor.end(trace, status)
        return response
      } finally {
        place?.leave()
      }
    }

    return (c) => {
      const trace = monitor.begin(c, operation)
      return answer(c, trace).catch((error) => monitor.refuse(trace, error))
    }
  }

  for (const operation of OPERATIONS) {
    const route: Route = ROUTES[operation]
    app.on(route.method, honoPath(route), serve(operation, route))
  }
}
