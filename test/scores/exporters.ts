// The official OpenTelemetry SDK, pointed at a registry of ours.
import { ROOT_CONTEXT, trace } from '@opentelemetry/api'
import { OTLPLogExporter as JsonLogs } from '@opentelemetry/exporter-logs-otlp-http'
import { OTLPLogExporter as ProtobufLogs } from '@opentelemetry/exporter-logs-otlp-proto'
import { OTLPTraceExporter as JsonTraces } from '@opentelemetry/exporter-trace-otlp-http'
import { OTLPTraceExporter as ProtobufTraces } from '@opentelemetry/exporter-trace-otlp-proto'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { LoggerProvider } from '@opentelemetry/sdk-logs'
import { TracerProvider } from '@opentelemetry/sdk-trace'
import { expect, onTestFinished } from 'vitest'

const EXPORTERS = { protobuf: [ProtobufTraces, ProtobufLogs], json: [JsonTraces, JsonLogs] }
export const EVALUATION = 'gen_ai.evaluation.result'

export const chat = (model, more = {}) => ({ 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': model, ...more })
export const result = (name, value, more = {}) => ({
  'gen_ai.evaluation.name': name,
  'gen_ai.evaluation.score.value': value,
  ...more,
})

/** Spans and events are kept until a test sends them, so that it chooses their order and can send them again. */
export function telemetry(url, apiKey, { encoding, compression = 'none', resource: attributes = {} }) {
  const [traces, logs] = EXPORTERS[encoding].map(
    (Exporter, at) =>
      new Exporter({
        url: `${url}/otlp/v1/${['traces', 'logs'][at]}`,
        headers: { authorization: `Bearer ${apiKey}` },
        compression,
      }),
  )
  onTestFinished(() => Promise.all([traces.shutdown(), logs.shutdown()]))
  const [spans, records] = [[], []]
  const resource = resourceFromAttributes(attributes)
  const tracer = new TracerProvider({
    resource,
    spanProcessors: [{ onStart() {}, onEnd: (span) => spans.push(span) }],
  }).getTracer('test')
  const logger = new LoggerProvider({ resource, processors: [{ onEmit: (record) => records.push(record) }] }).getLogger(
    'test',
  )
  const within = (span) => (span ? trace.setSpan(ROOT_CONTEXT, span) : ROOT_CONTEXT)
  const send = async (exporter, items) =>
    expect(await new Promise((done) => exporter.export(items, done))).toEqual({ code: 0 })
  return {
    /** A span of 250 ms. Its `task` is the id that the registry gives it by default. */
    span(attributes, { parent, during } = {}) {
      const startTime = Date.now() - 1000
      const span = tracer.startSpan('call', { attributes, startTime: new Date(startTime) }, within(parent))
      during?.(span)
      span.end(new Date(startTime + 250))
      return Object.assign(span, { task: `${span.spanContext().traceId}-${span.spanContext().spanId}` })
    },
    evaluate: (span, attributes, more) =>
      logger.emit({ eventName: EVALUATION, attributes, context: within(span), ...more }),
    sendSpans: () => send(traces, spans),
    sendLogs: (from = 0, to = undefined) => send(logs, records.slice(from, to)),
  }
}
