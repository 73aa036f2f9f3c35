// OTLP in binary Protobuf. It is read field by field, so that message content is stepped over and never decoded.
// The numbers are those of opentelemetry-proto's common, resource, trace and logs packages.

import { Buffer } from 'node:buffer'
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire'
import { fail, LdpError } from '../../protocol/errors.ts'
import { causeAtStart } from '../../registry/operations/telemetry/span-errors.ts'
import {
  type Attributes,
  type Event,
  keptName,
  type Span,
  type Value,
} from '../../registry/operations/telemetry/telemetry.ts'
import { type Encoding, itemCounter, STATUS_CODE_ERROR } from './encoding.ts'

const { Varint, Bit64, LengthDelimited } = WireType
const tag = (field: number, type: WireType = LengthDelimited): number => (field << 3) | type

/** Traces and logs are wrapped alike: by resource, and then by scope. */
const ENVELOPE = { resourceGroup: tag(1), resource: tag(1), attribute: tag(1), scopeGroup: tag(2), item: tag(2) }
const KEY_VALUE = { key: tag(1), value: tag(2) }
const ANY_VALUE = { string: tag(1), bool: tag(2, Varint), int: tag(3, Varint), double: tag(4, Bit64) }
const SPAN = {
  traceId: tag(1),
  spanId: tag(2),
  start: tag(7, Bit64),
  end: tag(8, Bit64),
  attribute: tag(9),
  event: tag(11),
  status: tag(15),
}
const STATUS = { message: tag(2), code: tag(3, Varint) }
const SPAN_EVENT = { time: tag(1, Bit64), name: tag(2), attribute: tag(3) }
const LOG_RECORD = {
  time: tag(1, Bit64),
  name: tag(12),
  attribute: tag(6),
  traceId: tag(9),
  spanId: tag(10),
  observed: tag(11, Bit64),
}

class Decoder {
  readonly #reader: BinaryReader
  readonly #count = itemCounter()

  constructor(body: Uint8Array) {
    // A view of a Buffer is several times dearer to make than one of a plain array.
    this.#reader = new BinaryReader(new Uint8Array(body.buffer, body.byteOffset, body.length))
  }

  items<T>(read: (resource: Attributes) => T): T[] {
    const items: T[] = []
    const resourceGroup = (resource: Attributes): void =>
      this.#message((field) => {
        if (field === ENVELOPE.resource)
          this.#message((inner) => inner === ENVELOPE.attribute && this.#attribute(resource))
        else if (field === ENVELOPE.scopeGroup)
          this.#message((inner) => inner === ENVELOPE.item && items.push(read(resource)))
      })
    try {
      this.#message((field) => field === ENVELOPE.resourceGroup && resourceGroup(new Map()), this.#reader.len)
    } catch (error) {
      if (error instanceof LdpError) throw error
      fail('INVALID_REQUEST', `the body is not an OTLP export in Protobuf: ${(error as Error).message}`)
    }
    return items
  }

  span(resource: Attributes): Span {
    this.#count()
    const span: Span = {
      resource,
      attributes: new Map(),
      traceId: '',
      spanId: '',
      start: 0,
      end: 0,
      isError: false,
      statusCause: undefined,
      events: [],
    }
    this.#message((field) => {
      if (field === SPAN.attribute) this.#attribute(span.attributes)
      else if (field === SPAN.traceId) span.traceId = this.#id()
      else if (field === SPAN.spanId) span.spanId = this.#id()
      else if (field === SPAN.start) span.start = this.#time()
      else if (field === SPAN.end) span.end = this.#time()
      else if (field === SPAN.event) span.events.push(this.event(resource, SPAN_EVENT))
      else if (field === SPAN.status) this.#status(span)
    })
    for (const event of span.events) Object.assign(event, { traceId: span.traceId, spanId: span.spanId })
    return span
  }

  event(resource: Attributes, fields: Partial<typeof LOG_RECORD>): Event {
    this.#count()
    const event: Event = { resource, attributes: new Map(), traceId: '', spanId: '', name: '', time: 0 }
    let observed = 0
    this.#message((field) => {
      if (field === fields.attribute) this.#attribute(event.attributes)
      else if (field === fields.name) event.name = this.#reader.string()
      else if (field === fields.traceId) event.traceId = this.#id()
      else if (field === fields.spanId) event.spanId = this.#id()
      else if (field === fields.time) event.time = this.#time()
      else if (field === fields.observed) observed = this.#time()
    })
    event.time ||= observed
    return event
  }

  /** Calls `visit` with each field's tag, and skips the fields that it does not read. */
  #message(visit: (field: number) => unknown, length = this.#reader.uint32()): void {
    const reader = this.#reader
    const end = reader.pos + length
    while (reader.pos < end) {
      const field = reader.uint32()
      const { pos } = reader
      if (field >>> 3 === 0) throw new RangeError('a field has the number 0')
      visit(field)
      if (reader.pos === pos) reader.skip(field & 7, field >>> 3)
    }
    if (reader.pos > end) throw new RangeError('a field runs past the end of its message')
  }

  #attribute(attributes: Attributes): void {
    const reader = this.#reader
    let key = ''
    let valueAt = 0
    // Fields may come in any order, so the value is returned to once the key is known.
    this.#message((field) => {
      if (field === KEY_VALUE.key) key = reader.string()
      else if (field === KEY_VALUE.value) valueAt = reader.pos
    })
    const name = keptName(key)
    if (valueAt === 0 || name === undefined) return
    const end = reader.pos
    reader.pos = valueAt
    const value = this.#scalar()
    reader.pos = end
    if (value !== undefined) attributes.set(name, value)
  }

  #scalar(): Value | undefined {
    const reader = this.#reader
    let value: Value | undefined
    this.#message((field) => {
      if (field === ANY_VALUE.string) value = reader.string()
      else if (field === ANY_VALUE.int) value = Number(reader.int64())
      else if (field === ANY_VALUE.double) value = reader.double()
      else if (field === ANY_VALUE.bool) value = reader.bool()
    })
    return value
  }

  #status(span: Span): void {
    this.#message((field) => {
      if (field === STATUS.code) span.isError = this.#reader.int32() === STATUS_CODE_ERROR
      else if (field === STATUS.message) span.statusCause = causeAtStart(this.#reader.string())
    })
  }

  #id(): string {
    const bytes = this.#reader.bytes()
    return bytes.length > 16 ? '' : Buffer.from(bytes).toString('hex')
  }

  #time(): number {
    return this.#reader.fixed32() + this.#reader.fixed32() * 2 ** 32
  }
}

export const protobuf: Encoding = {
  media: 'application/x-protobuf',
  readSpans(body) {
    const decoder = new Decoder(body)
    return decoder.items((resource) => decoder.span(resource))
  },
  readLogRecords(body) {
    const decoder = new Decoder(body)
    return decoder.items((resource) => decoder.event(resource, LOG_RECORD))
  },
  response(_field, rejected, message) {
    if (!message) return new Uint8Array()
    return new BinaryWriter()
      .tag(1, LengthDelimited)
      .fork()
      .tag(1, Varint)
      .int64(rejected)
      .tag(2, LengthDelimited)
      .string(message)
      .join()
      .finish()
  },
  status: (message) => new BinaryWriter().tag(2, LengthDelimited).string(message).finish(),
}
