// A caller's request for a model's answer.

import type { IncomingHttpHeaders } from 'node:http'
import { fail } from '../protocol/errors.ts'
import { isObject } from '../protocol/is-object.ts'
import { LIMITS } from '../protocol/limits.ts'
import { Id } from '../protocol/values.ts'
import { type Member, membersOf } from './json-members.ts'
import type { Json } from './protocols/json.ts'
import type { Continuation, Protocol } from './protocols/protocol.ts'

export interface ModelRequest {
  protocol: Protocol
  /** The body as it was sent. A long stream empties it, once no fallback or judge can need it. */
  members: Member[]
  streamOptions: Json
  headers: IncomingHttpHeaders
  skill: string
  session?: string
  continuation: Continuation
  isStream: boolean
  /** Anthropic's SDK marks its beta routes in the query. */
  isBeta: boolean
}

const decoder = new TextDecoder('utf-8', { fatal: true })
const TASK_ID = new RegExp(`^[ -~]{1,${LIMITS.idLength}}$`)

export function textIn(body: Buffer): string {
  try {
    return decoder.decode(body)
  } catch {
    return fail('INVALID_JSON', 'the body is not JSON: it is not UTF-8, or is compressed')
  }
}

/** Clients encode other characters in headers in different ways, and a score would then miss its task. */
export function taskIdOf(headers: IncomingHttpHeaders): string {
  const given = headers['x-vouchlog-task'] as string | undefined
  if (!given) return crypto.randomUUID()
  if (TASK_ID.test(given)) return given
  return fail('INVALID_REQUEST', `x-vouchlog-task: must be 1 to ${LIMITS.idLength} printable ASCII characters`)
}

function parseBody(text: string): { members: Member[]; json: Json } {
  try {
    return { members: membersOf(text), json: JSON.parse(text) }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    return fail('INVALID_JSON', `the body is not JSON: ${error.message}`)
  }
}

export function readRequest(
  protocol: Protocol,
  headers: IncomingHttpHeaders,
  query: string,
  body: Buffer,
): ModelRequest {
  const { members, json } = parseBody(textIn(body))
  const skill = Id.safeParse(json?.model).data
  if (skill === undefined) fail('INVALID_REQUEST', 'model: must name a skill, and GET /v1/models lists them')
  // Some providers take "true" for true, and an answer that the proxy did not expect would count against the delegate.
  if (typeof (json.stream ?? false) !== 'boolean') fail('INVALID_REQUEST', 'stream: must be true or false')
  if (!isObject(json.stream_options ?? {})) fail('INVALID_REQUEST', 'stream_options: must be an object')
  if (protocol.name === 'responses' && json.background)
    fail('INVALID_REQUEST', 'background: the proxy must see an answer to report on it, so ask for a stream instead')
  return {
    protocol,
    members,
    streamOptions: json.stream_options,
    headers,
    skill,
    session: (headers['x-vouchlog-session'] as string | undefined) || undefined,
    continuation: protocol.continuationOf(json),
    isStream: json.stream === true,
    isBeta: query !== '' && new URLSearchParams(query).get('beta') === 'true',
  }
}
