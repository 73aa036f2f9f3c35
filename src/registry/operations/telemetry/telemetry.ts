// The little that the registry reads of OpenTelemetry's data. Nothing else leaves the decoders, and no message content.

import { fail, quote } from '../../../protocol/errors.ts'
import { isDecimal } from '../../../protocol/text/decimal.ts'

export const EVALUATION_EVENT = 'gen_ai.evaluation.result'

const CONVENTIONS = [
  'gen_ai.operation.name',
  'gen_ai.provider.name',
  'gen_ai.system',
  'gen_ai.request.model',
  'gen_ai.response.model',
  'gen_ai.response.id',
  'gen_ai.agent.id',
  'gen_ai.agent.name',
  'gen_ai.workflow.name',
  'gen_ai.usage.input_tokens',
  'gen_ai.usage.output_tokens',
  'gen_ai.evaluation.name',
  'gen_ai.evaluation.score.value',
  'gen_ai.evaluation.score.label',
  'error.type',
  'event.name',
  'http.response.status_code',
] as const
const READ = new Set<string>(CONVENTIONS)

type AttributeName = (typeof CONVENTIONS)[number] | `vouchlog.${string}`
export type Value = string | number | boolean
export type Attributes = Map<AttributeName, Value>

export const isRead = (name: string): name is AttributeName => READ.has(name) || name.startsWith('vouchlog.')

/** Ids are in lower-case hex, and empty where there is none. */
interface Signal {
  resource: Attributes
  attributes: Attributes
  traceId: string
  spanId: string
}

/** A log record, or an event of a span. Times are nanoseconds since 1970, and 0 where there is none. */
export interface Event extends Signal {
  name: string
  time: number
}

export interface Span extends Signal {
  start: number
  end: number
  isError: boolean
  events: Event[]
}

export const NANOS_PER_MS = 1e6

export const hasSpanId = ({ traceId, spanId }: Signal): boolean =>
  /^(?!0+$)[\da-f]{32}$/.test(traceId) && /^(?!0+$)[\da-f]{16}$/.test(spanId)

export function textOf(attributes: Attributes, name: AttributeName): string | undefined {
  const value = attributes.get(name)
  return value === undefined || value === '' ? undefined : String(value)
}

/** A number may come as text, as all do from OTEL_RESOURCE_ATTRIBUTES. */
export function numberOf(attributes: Attributes, name: AttributeName): number | undefined {
  const value = attributes.get(name)
  if (value === undefined || typeof value !== 'string' || isDecimal(value))
    return value === undefined ? value : Number(value)
  return fail('INVALID_REQUEST', `${name} is ${quote(value)}, which is not a number`)
}
