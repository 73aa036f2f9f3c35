// OTLP in JSON. Only the members that are read are checked, since a receiver must pass over those it does not know.

import { fail } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/is-object.ts'
import { causeAtStart } from '../../registry/operations/telemetry/span-errors.ts'
import {
  type Attributes,
  type Event,
  keptName,
  type Span,
  type Value,
} from '../../registry/operations/telemetry/telemetry.ts'
import { requireFewValues } from '../json-values.ts'
import { type Encoding, itemCounter, STATUS_CODE_ERROR } from './encoding.ts'

type Message = Record<string, unknown>

const decoder = new TextDecoder('utf-8', { fatal: true })

const failShape = (name: string, shape: string): never =>
  fail('INVALID_REQUEST', `the body is not an OTLP export in JSON: ${name} must be ${shape}`)

function messageAt(parent: Message, name: string): Message {
  const value = parent[name] ?? {}
  return isObject(value) ? value : failShape(name, 'an object')
}

function listAt(parent: Message, name: string): Message[] {
  const value = parent[name] ?? []
  return Array.isArray(value) && value.every(isObject) ? value : failShape(name, 'a list of objects')
}

function textAt(parent: Message, name: string): string {
  const value = parent[name] ?? ''
  return typeof value === 'string' ? value : failShape(name, 'text')
}

/** A 64-bit number may be written as text. */
function numberAt(parent: Message, name: string): number {
  const value = parent[name] ?? 0
  return typeof value === 'number' || typeof value === 'string' ? Number(value) : failShape(name, 'a number')
}

function timeAt(parent: Message, name: string): number {
  const time = numberAt(parent, name)
  return time >= 0 && time <= 2 ** 64 ? time : failShape(name, 'nanoseconds since 1970')
}

function scalarOf(value: Message): Value | undefined {
  if (typeof value.stringValue === 'string') return value.stringValue
  if (typeof value.boolValue === 'boolean') return value.boolValue
  const name = ['intValue', 'doubleValue'].find((one) => (value[one] ?? undefined) !== undefined)
  return name === undefined ? undefined : numberAt(value, name)
}

function attributesOf(parent: Message): Attributes {
  const attributes: Attributes = new Map()
  for (const attribute of listAt(parent, 'attributes')) {
    const key = keptName(textAt(attribute, 'key'))
    if (key === undefined) continue
    const value = scalarOf(messageAt(attribute, 'value'))
    if (value !== undefined) attributes.set(key, value)
  }
  return attributes
}

/** `identified` is the message that has the ids: for a span's event, the span. */
const signalOf = (item: Message, resource: Attributes, identified = item): Omit<Event, 'name' | 'time'> => ({
  resource,
  attributes: attributesOf(item),
  traceId: textAt(identified, 'traceId').toLowerCase(),
  spanId: textAt(identified, 'spanId').toLowerCase(),
})

function parseBody(body: Uint8Array): Message {
  let value: unknown
  try {
    const text = decoder.decode(body)
    requireFewValues(text)
    value = JSON.parse(text || '{}')
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error
    // The parser's own message would quote the body, and exporters write the answer to their logs.
    fail('INVALID_JSON', 'the body is not JSON in UTF-8')
  }
  return isObject(value) ? value : failShape('it', 'an object')
}

function itemsOf<T>(
  body: Uint8Array,
  [byResource, byScope, items]: [string, string, string],
  read: (item: Message, resource: Attributes) => T,
): T[] {
  return listAt(parseBody(body), byResource).flatMap((group) => {
    const resource = attributesOf(messageAt(group, 'resource'))
    return listAt(group, byScope).flatMap((scope) => listAt(scope, items).map((item) => read(item, resource)))
  })
}

export const json: Encoding = {
  media: 'application/json',
  readSpans(body) {
    const count = itemCounter()
    return itemsOf(body, ['resourceSpans', 'scopeSpans', 'spans'], (span, resource): Span => {
      count()
      const events = listAt(span, 'events').map((event): Event => {
        count()
        return Object.assign(signalOf(event, resource, span), {
          name: textAt(event, 'name'),
          time: timeAt(event, 'timeUnixNano'),
        })
      })
      const status = messageAt(span, 'status')
      return Object.assign(signalOf(span, resource), {
        start: timeAt(span, 'startTimeUnixNano'),
        end: timeAt(span, 'endTimeUnixNano'),
        // OTLP wants the number, but Protobuf's own JSON printers write the name.
        isError: status.code === STATUS_CODE_ERROR || status.code === 'STATUS_CODE_ERROR',
        statusCause: causeAtStart(textAt(status, 'message')),
        events,
      })
    })
  },
  readLogRecords(body) {
    const count = itemCounter()
    return itemsOf(body, ['resourceLogs', 'scopeLogs', 'logRecords'], (record, resource): Event => {
      count()
      const time = timeAt(record, 'timeUnixNano') || timeAt(record, 'observedTimeUnixNano')
      return Object.assign(signalOf(record, resource), { name: textAt(record, 'eventName'), time })
    })
  },
  response: (field, rejected, errorMessage) =>
    JSON.stringify(errorMessage ? { partialSuccess: { [field]: String(rejected), errorMessage } } : {}),
  status: (message) => JSON.stringify({ message }),
}
