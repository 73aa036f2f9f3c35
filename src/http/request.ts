// From an HTTP request to an operation's input.

import type { Context } from 'hono'
import { z } from 'zod'
import { sha256, toBase64url } from '#platform'
import { fail, LdpError, quote } from '../protocol/errors.ts'
import { isObject } from '../protocol/is-object.ts'
import { LIMITS } from '../protocol/limits.ts'
import { parse, parseJson } from '../protocol/parse.ts'
import { pathParameters, type Route } from '../protocol/routes/route.ts'
import { isDecimal } from '../protocol/text/decimal.ts'
import { requireFewValues } from './json-values.ts'

type Input = Record<string, unknown>

/** Past this length, validation stops early: listing every fault could take a hundred times the body's length. */
const LONG_BODY = 32 * 1024

const decoder = new TextDecoder('utf-8', { fatal: true })

/** The most bytes that a body may have, and the message that refuses more. */
export interface BodyLimit {
  bytes: number
  refusal?: string
}

function requireWithin(length: number, { bytes, refusal }: BodyLimit): number {
  if (length <= bytes) return length
  return fail('TOO_LARGE', refusal ?? `the body is over the limit of ${bytes} bytes: send it in smaller batches`)
}

/** The length that the body declares, or 0. Call it before `readBody`, which trusts a declared length. */
export const declaredLength = (c: Context, limit: BodyLimit): number =>
  requireWithin(Number(c.req.header('content-length') ?? 0), limit)

type OnChunk = (bytes: number) => void

/** Joins chunks, and stops reading them once they pass the limit. */
export async function gather(
  stream: AsyncIterable<Uint8Array> | [],
  limit: BodyLimit,
  onChunk?: OnChunk,
): Promise<ArrayBuffer> {
  const chunks = []
  let length = 0
  for await (const chunk of stream) {
    length = requireWithin(length + chunk.length, limit)
    onChunk?.(chunk.length)
    chunks.push(chunk as Uint8Array<ArrayBuffer>)
  }
  return new Blob(chunks).arrayBuffer()
}

/** `onChunk` is called as each part of a body of undeclared length arrives. */
export function readBytes(c: Context, limit: BodyLimit, onChunk?: OnChunk): Promise<ArrayBuffer> {
  if (c.req.header('content-length') !== undefined) return c.req.arrayBuffer()
  return gather(c.req.raw.body?.values({ preventCancel: true }) ?? [], limit, onChunk)
}

export async function readBody(c: Context, limit: BodyLimit, onChunk?: OnChunk): Promise<string> {
  try {
    return decoder.decode(await readBytes(c, limit, onChunk))
  } catch (error) {
    if (error instanceof LdpError) throw error
    return fail('INVALID_JSON', 'the body is not JSON: it was cut short, or is not UTF-8')
  }
}

/** Text in a path or a query, as the type that its schema wants. What does not fit is left for the schema to name. */
function typed(schema: z.ZodType, name: string, values: string[]): unknown {
  const { type } = (schema instanceof z.ZodOptional ? (schema.unwrap() as z.ZodType) : schema).def
  if (type === 'array') return values
  if (values.length > 1) fail('INVALID_REQUEST', `the query parameter ${quote(name)} is given more than once`)
  const value = values[0] as string
  if (type === 'number' && isDecimal(value)) return Number(value)
  return type === 'boolean' && (value === 'true' || value === 'false') ? value === 'true' : value
}

/** A function that gathers and checks the input of `route`. */
export function inputReader(route: Route): (c: Context, body?: string) => Input {
  const shape: Record<string, z.ZodType> = route.input.shape
  const inPath = pathParameters(route)
  const inQuery = route.method === 'GET' ? Object.keys(shape).filter((name) => !inPath.includes(name)) : []
  const takesJws = 'jws' in shape

  function fromBody(c: Context, body: string): Input {
    if (takesJws && /^application\/(vc\+)?jwt\b/i.test(c.req.header('content-type') ?? '')) return { jws: body }
    requireFewValues(body)
    const value = body === '' ? {} : parseJson(body, 'the body')
    if (isObject(value)) return value as Input
    return fail('INVALID_REQUEST', 'the body must be a JSON object')
  }

  return (c, body) => {
    const input = body === undefined ? {} : fromBody(c, body)
    const { url } = c.req
    const query = url.indexOf('?')
    const parameters = query < 0 ? undefined : new URLSearchParams(url.slice(query))
    for (const name of parameters?.keys() ?? []) {
      if (!inQuery.includes(name)) {
        fail(
          'INVALID_REQUEST',
          `there is no query parameter ${quote(name)}: this route takes ${inQuery.join(', ') || 'none'}`,
        )
      }
      input[name] ??= typed(shape[name] as z.ZodType, name, parameters?.getAll(name) as string[])
    }
    for (const name of inPath) {
      const value = typed(shape[name] as z.ZodType, name, [c.req.param(name) as string])
      if (name in input && input[name] !== value) {
        fail('INVALID_REQUEST', `${name}: the body says ${quote(input[name])} and the path says ${quote(value)}`)
      }
      input[name] = value
    }
    return parse(route.input, input, 'the request', undefined, (body?.length ?? 0) > LONG_BODY)
  }
}

/** An Idempotency-Key is scoped to its caller, and the digest ties it to one exact request. */
export function idempotencyOf(c: Context, callerId: string, body: string): { key: string; digest: string } | undefined {
  const key = c.req.header('idempotency-key')?.replace(/^"(.*)"$/, '$1')
  if (key === undefined) return undefined
  if (key === '' || key.length > LIMITS.idLength) {
    fail('INVALID_REQUEST', `Idempotency-Key: must be 1 to ${LIMITS.idLength} characters`)
  }
  const hash = (text: string): string => toBase64url(sha256(text).subarray(0, 18))
  return { key: hash(`${callerId}\n${key}`), digest: hash(`${c.req.method} ${c.req.path}\n${body}`) }
}
