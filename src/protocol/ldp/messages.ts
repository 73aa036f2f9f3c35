// The envelopes that go to and from a delegate's `POST /ldp/messages`.
import { z } from 'zod'
import { LdpContract } from '../contracts.ts'
import { LIMITS } from '../limits.ts'
import { parse, parseJson } from '../parse.ts'
import { Count, Id, toTime } from '../values.ts'
import { Capability, ErrorReport, Provenance } from './documents.ts'

/** Richest first. */
export const PAYLOAD_MODES = ['semantic_frame', 'text']

const Modes = z.array(Id).max(100)
const Capabilities = z.array(Capability).max(LIMITS.skillsPerDelegate)
/** The Python SDK sends the list, and the Rust crate an object that holds it. */
const Manifest = z.preprocess((sent) => (sent as Members)?.capabilities ?? sent, Capabilities)
const Failure = z.union([z.string(), ErrorReport], 'must be text or an LdpError')

const body = <T extends string, S extends z.ZodRawShape>(
  type: T,
  shape: S,
): z.ZodObject<{ type: z.ZodLiteral<T> } & S> => z.object({ type: z.literal(type), ...shape })

export const MessageBody = z.discriminatedUnion('type', [
  body('HELLO', { delegate_id: Id, supported_modes: Modes }),
  body('CAPABILITY_MANIFEST', { capabilities: Manifest }),
  body('SESSION_PROPOSE', {
    config: z.looseObject({
      preferred_payload_modes: Modes.optional(),
      ttl_secs: Count.optional(),
      trust_domain: Id.optional(),
    }),
  }),
  body('SESSION_ACCEPT', { session_id: Id, negotiated_mode: Id }),
  body('SESSION_REJECT', { reason: z.string().optional(), error: Failure.optional() }),
  body('TASK_SUBMIT', { task_id: Id, skill: Id, input: z.unknown().optional(), contract: LdpContract.optional() }),
  body('TASK_UPDATE', { task_id: Id, progress: z.number().optional(), message: z.string().optional() }),
  body('TASK_RESULT', { task_id: Id, output: z.unknown().optional(), provenance: Provenance.optional() }),
  body('TASK_FAILED', { task_id: z.string().optional(), error: Failure.optional() }),
  body('SESSION_CLOSE', { reason: z.string().optional() }),
])
export type MessageBody = z.infer<typeof MessageBody>
export type BodyOf<T extends MessageBody['type']> = Extract<MessageBody, { type: T }>

export const Envelope = z.looseObject({
  message_id: Id,
  /** Empty before a session exists. */
  session_id: z.string(),
  from: z.string(),
  to: z.string(),
  body: MessageBody,
  payload_mode: Id,
  timestamp: z.string(),
  nonce: z.string().optional(),
  signature: z.string().optional(),
  provenance: Provenance.optional(),
})
export type Envelope = z.infer<typeof Envelope>

export interface Addressing {
  from: string
  to: string
  session_id?: string
  payload_mode?: string
}

export function envelope(route: Addressing, content: MessageBody, message: { id: string; now: number }): Envelope {
  const { from, to, session_id = '', payload_mode = 'text' } = route
  return { message_id: message.id, session_id, from, to, body: content, payload_mode, timestamp: toTime(message.now) }
}

type Members = Record<string, unknown> | undefined

/** Lifts a member out of a message that has not been checked yet. */
function take(holder: unknown, name: string): unknown {
  const value = (holder as Members)?.[name]
  if (value !== undefined) delete (holder as NonNullable<Members>)[name]
  return value
}

/** In the envelope `null` means absent, but a task's input and output are the user's own, and keep theirs. */
export function readEnvelope(text: string, what: string): Envelope {
  const raw = parseJson(text, what, true) as { body?: { error?: unknown } } | null
  const [input, output] = [take(raw?.body, 'input'), take(raw?.body, 'output')]
  const partial = take(raw?.body?.error, 'partial_output') ?? undefined
  const message = parse(Envelope, parseJson(JSON.stringify(raw), what), what)
  const content = message.body
  if (content.type === 'TASK_SUBMIT') content.input = input
  if (content.type === 'TASK_RESULT') content.output = output
  if ('error' in content && typeof content.error === 'object') content.error.partial_output = partial
  return message
}
