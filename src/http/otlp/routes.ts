// OTLP over HTTP. Its bodies, replies and errors are OpenTelemetry's, so these routes are not in the route table.

import type { Context, Hono } from 'hono'
import { quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { ROUTES } from '../../protocol/routes/index.ts'
import { Call } from '../../registry/call.ts'
import { ingestLogRecords, ingestSpans } from '../../registry/operations/telemetry/ingest.ts'
import { type Item, Tally } from '../../registry/operations/telemetry/tally.ts'
import type { Ticket } from '../admission.ts'
import type { Api } from '../api.ts'
import { authoriseRoute } from '../authenticate.ts'
import { REQUEST_ID } from '../monitor.ts'
import { COMMON_HEADERS, refusalHeaders } from '../problem.ts'
import { declaredLength } from '../request.ts'
import { failUnsupported, readExport } from './body.ts'
import type { Encoding } from './encoding.ts'
import { json } from './json.ts'

interface Signal {
  path: string
  /** Its name in metrics and in the server's output. */
  operation: string
  /** What a partial success counts, and the count's name. */
  rejected: [Item, string]
  ingest(call: Call, encoding: Encoding, body: Uint8Array, tally: Tally): Promise<void>
}

const SIGNALS: Signal[] = [
  {
    path: '/otlp/v1/traces',
    operation: 'otlpTraces',
    rejected: ['span', 'rejectedSpans'],
    ingest: (call, encoding, body, tally) => ingestSpans(call, encoding.readSpans(body), tally),
  },
  {
    path: '/otlp/v1/logs',
    operation: 'otlpLogs',
    rejected: ['evaluation', 'rejectedLogRecords'],
    ingest: (call, encoding, body, tally) => ingestLogRecords(call, encoding.readLogRecords(body), tally),
  },
]

const PROTOBUF = 'application/x-protobuf'
let loading: Promise<Encoding> | undefined

/** A server that is sent no Protobuf never spends the time to load its library. */
function loadProtobuf(): Promise<Encoding> {
  loading ??= import('./protobuf.ts').then((module) => module.protobuf)
  return loading
}

async function answer(api: Api, signal: Signal, c: Context): Promise<Response> {
  const { registry, monitor, admission, send } = api
  const record = monitor.begin(c, signal.operation)
  const media = c.req.header('content-type')?.split(';')[0]?.trim().toLowerCase() ?? ''
  const encoding = media === PROTOBUF ? await loadProtobuf() : json
  const respond = (content: string | Uint8Array, status: number, more?: object): Response => {
    const headers = { ...COMMON_HEADERS, ...more, 'content-type': encoding.media, [REQUEST_ID]: record.id }
    return send && status === 200
      ? send(c, content, status, headers)
      : new Response(content as BodyInit, { status, headers })
  }
  let ticket: Ticket | undefined
  try {
    await registry.ledger.refresh()
    const caller = authoriseRoute(c, registry, { method: 'POST', path: signal.path, roles: ROUTES.observe.roles })
    record.party = caller.id
    if (media !== encoding.media)
      failUnsupported(`Content-Type must be ${PROTOBUF} or ${json.media}, not ${quote(media)}`)
    // A body and what it unzips to are held together, and must fit what the host admits from one party.
    const limit = { bytes: Math.min(LIMITS.otlpBodyBytes, (admission.bytesPerParty - LIMITS.requestOverheadBytes) / 2) }
    ticket = admission.admit(caller.id, declaredLength(c, limit))
    const body = await readExport(c, limit, (bytes) => admission.reserve(ticket as Ticket, bytes))
    const tally = new Tally()
    await signal.ingest(new Call(registry, caller), encoding, body, tally)
    monitor.metrics.countTelemetry(tally.counts)
    monitor.end(record, 200)
    const [item, field] = signal.rejected
    return respond(encoding.response(field, tally.counts.get(`${item} rejected`) ?? 0, tally.message), 200)
  } catch (thrown) {
    const { message, status } = monitor.fail(record, thrown)
    return respond(encoding.status(message), status, refusalHeaders(status))
  } finally {
    if (ticket) admission.release(ticket)
  }
}

export function mountOtlp(app: Hono, api: Api): void {
  for (const signal of SIGNALS) app.post(signal.path, (c) => answer(api, signal, c))
}
