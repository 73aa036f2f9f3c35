// Late scores and OpenTelemetry's exports, the latter written by its own SDK.
import { JsonTraceSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { type ReadableSpan, TracerProvider } from '@opentelemetry/sdk-trace'
import { httpRequest } from './load.ts'
import { below, delegateId, type Keys, oneOf, type Pool } from './workload.ts'

const ENCODINGS = { 'application/x-protobuf': ProtobufTraceSerializer, 'application/json': JsonTraceSerializer }

const ended: ReadableSpan[] = []
const tracer = new TracerProvider({
  resource: resourceFromAttributes({ 'service.name': 'bench' }),
  spanProcessors: [{ onStart() {}, onEnd: (span) => ended.push(span), async forceFlush() {}, async shutdown() {} }],
}).getTracer('bench')

export function spanExport(pool: Pool, keys: Keys, count: number, media: keyof typeof ENCODINGS): Buffer {
  for (let n = 0; n < count; n++) {
    const model = delegateId(pool, below(pool.size))
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': model,
      'gen_ai.response.model': model,
      'gen_ai.response.id': `chatcmpl-${crypto.randomUUID()}`,
      'gen_ai.response.finish_reasons': ['stop'],
      'gen_ai.usage.input_tokens': below(4000),
      'gen_ai.usage.output_tokens': below(1000),
      'server.address': 'models.example',
    }
    tracer.startSpan(`chat ${model}`, { attributes, startTime: Date.now() - below(5000) }).end()
  }
  const body = ENCODINGS[media].serializeRequest(ended.splice(0)) as Uint8Array
  const headers = `Content-Type: ${media}\r\nContent-Length: ${body.length}\r\n`
  return Buffer.concat([httpRequest('POST', '/otlp/v1/traces', oneOf(keys.routers), undefined, headers), body])
}

/** A batch of ungraded calls, and the batch that scores them. */
export function callsAndScores(pool: Pool, keys: Keys, count: number): [calls: Buffer, scores: Buffer] {
  const key = oneOf(keys.routers)
  const observations = Array.from({ length: count }, () => ({
    task_id: crypto.randomUUID(),
    delegate_id: delegateId(pool, below(pool.size)),
    skill: pool.skill,
    latency_ms: below(5000),
  }))
  const scores = observations.map(({ task_id }) => ({ task_id, name: 'review', score: below(11) / 10 }))
  return [
    httpRequest('POST', '/v1/observations', key, { observations }),
    httpRequest('POST', '/v1/scores', key, { scores }),
  ]
}
