// The little that the registry reads of OpenTelemetry's data. Nothing else leaves the decoders, and no message content.

import { bytesToHex } from '@noble/hashes/utils.js'
import { sha256 } from '#platform'
import { fail, quote } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { Observation } from '../../../protocol/routes/evidence.ts'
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
  'exception.type',
  'event.name',
  'http.response.status_code',
] as const
const DIALECTS = [
  'ai.operationId',
  'gen_ai.usage.prompt_tokens',
  'gen_ai.usage.completion_tokens',
  'llm.request.type',
  'openinference.span.kind',
  'llm.request.model_name',
  'llm.invocation_parameters',
  'llm.model_name',
  'llm.provider',
  'llm.system',
  'llm.token_count.prompt',
  'llm.token_count.completion',
] as const
const READ = new Set<string>([...CONVENTIONS, ...DIALECTS])
/** The AI SDK puts this before the attributes that its caller gives it. */
const AI_SDK_METADATA = 'ai.telemetry.metadata.'

type AttributeName = (typeof CONVENTIONS | typeof DIALECTS)[number] | `vouchlog.${string}`
export type Value = string | number | boolean
export type Attributes = Map<AttributeName, Value>

/** The name under which an attribute is kept, if it is. */
export function keptName(key: string): AttributeName | undefined {
  if (READ.has(key)) return key as AttributeName
  const name = key.startsWith(AI_SDK_METADATA) ? key.slice(AI_SDK_METADATA.length) : key
  return name.startsWith('vouchlog.') ? (name as AttributeName) : undefined
}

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
  /** What `causeAtStart` finds in the message of its status. */
  statusCause: string | undefined
  events: Event[]
}

export const NANOS_PER_MS = 1e6
const RESPONSE_ID_LENGTH = Observation.shape.response_id.unwrap().maxLength as number

export const hasSpanId = ({ traceId, spanId }: Signal): boolean =>
  /^(?!0+$)[\da-f]{32}$/.test(traceId) && /^(?!0+$)[\da-f]{16}$/.test(spanId)

/** Text that is too long for an id is cut, and is then still too long. Thousands of items may share one value. */
export function textOf(attributes: Attributes, name: AttributeName): string | undefined {
  const value = attributes.get(name)
  return value === undefined || value === '' ? undefined : String(value).slice(0, LIMITS.idLength + 1)
}

/** Gateways pack their own state into an id, which can make it longer than an observation's may be. */
export function responseIdOf(attributes: Attributes): string | undefined {
  const id = String(attributes.get('gen_ai.response.id') ?? '')
  return id.length > RESPONSE_ID_LENGTH ? bytesToHex(sha256(id)) : id || undefined
}

/** A number may come as text, as all do from OTEL_RESOURCE_ATTRIBUTES. */
export function numberOf(attributes: Attributes, name: AttributeName): number | undefined {
  const value = attributes.get(name)
  if (value === undefined) return undefined
  if (typeof value !== 'string' || isDecimal(value)) return Number(value)
  return fail('INVALID_REQUEST', `${name} is ${quote(value)}, which is not a number`)
}
