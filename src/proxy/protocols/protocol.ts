// What the proxy must know of a provider's protocol. It reads requests and answers, and never translates them.
import { type Json, listOf, textOf } from './json.ts'

export const PROTOCOL_NAMES = ['chat', 'responses', 'messages'] as const
export type ProtocolName = (typeof PROTOCOL_NAMES)[number]

/** Counts that do not overlap, under the names of their prices. `output` includes reasoning. */
export interface Tokens {
  input: number
  cached_input: number
  cache_write: number
  cache_write_1h: number
  output: number
}

export interface ToolCall {
  id: string
  name: string
  /** As JSON text. */
  arguments: string
}

/** What has been read of an answer so far. */
export interface Reading {
  /** A stream's text is kept only if something will check it. */
  readonly keepsText: boolean
  id?: string
  text: string
  toolCalls: Map<number | string, ToolCall>
  /** About how much memory they take. */
  toolCallBytes: number
  /** Ids under which the provider has stored the answer or its parts, the answer's own first. */
  storedIds: string[]
  /** As the provider gave it. */
  usage?: Json
  /** Whether a stream that ended now would be whole. */
  isComplete: boolean
}

/** How a request depends on earlier answers. */
export interface Continuation {
  /** The tool calls whose results it brings. */
  toolCallIds: string[]
  /** An answer, or a part of one, that only its provider can read back. */
  storedId?: string
  /** A conversation that a provider keeps. */
  conversation?: string
}

export interface ErrorDetails {
  status: number
  code: string
  message: string
}

export interface Protocol {
  name: ProtocolName
  /** Under `/v1`. */
  path: string
  continuationOf(request: Json): Continuation
  /** Returns false if the body is no answer in this protocol. */
  readAnswer(body: Json, reading: Reading): boolean
  /** Returns true for the stream's last event. */
  readEvent(event: Json, reading: Reading): boolean
  /** The error that a body or an event tells of, though its status was 200. */
  errorIn(body: Json): Json
  tokensOf(usage: Json): Tokens
  errorBody(error: ErrorDetails): object
  /** The event that ends a broken stream. */
  errorEvent(error: ErrorDetails): string
}

export const newReading = (keepsText: boolean): Reading => ({
  keepsText,
  id: undefined,
  text: '',
  toolCalls: new Map(),
  toolCallBytes: 0,
  storedIds: [],
  usage: undefined,
  isComplete: false,
})

/** Whether the request names something that only one provider holds. */
export const needsStored = ({ storedId, conversation }: Continuation): boolean =>
  (storedId ?? conversation) !== undefined

export const lastAnswerIn = (messages: Json): Json => listOf(messages).findLast((one) => one?.role === 'assistant')

/** Even an empty tool call takes memory. */
const TOOL_CALL_BYTES = 1024

const bytesOf = (call: ToolCall): number => call.id.length + call.name.length + call.arguments.length

/** Adds to the tool call with this index or id. Streams bring its arguments in pieces. */
export function addToolCall(reading: Reading, place: Json, id: Json, name: Json, piece: Json): void {
  const key = typeof place === 'number' ? place : textOf(place)
  const known = reading.toolCalls.get(key)
  const call = known ?? { id: '', name: '', arguments: '' }
  reading.toolCallBytes += known ? -bytesOf(known) : TOOL_CALL_BYTES + String(key).length
  call.id ||= textOf(id)
  call.name ||= textOf(name)
  if (reading.keepsText) call.arguments += textOf(piece)
  reading.toolCallBytes += bytesOf(call)
  reading.toolCalls.set(key, call)
}
