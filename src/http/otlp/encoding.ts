// What OTLP's two encodings have in common.

import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Event, Span } from '../../registry/operations/telemetry/telemetry.ts'

export interface Encoding {
  media: string
  readSpans(body: Uint8Array): Span[]
  readLogRecords(body: Uint8Array): Event[]
  /** An export's response. `field` is the JSON name of the count. With no message, the success is full. */
  response(field: string, rejected: number, message: string): string | Uint8Array
  /** A `google.rpc.Status`. */
  status(message: string): string | Uint8Array
}

export const STATUS_CODE_ERROR = 2

/** Makes a function to call for each item that is decoded. An empty one takes two bytes to send, and far more to hold. */
export function itemCounter(): () => void {
  let count = 0
  return () => {
    if (++count <= LIMITS.otlpItems) return
    fail('TOO_LARGE', `the export has over ${LIMITS.otlpItems} spans, events and log records: send smaller batches`)
  }
}
