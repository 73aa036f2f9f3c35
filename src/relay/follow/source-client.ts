// The HTTP client for a followed registry. It bounds and checks every answer.
import type { z } from 'zod'
import { type Client, createClient } from '../../client/client.ts'
import { requireFewValues } from '../../http/json-values.ts'
import { LdpError, within } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { ROUTES } from '../../protocol/routes/index.ts'
import { limitedFetch } from '../outbound.ts'

/** Several times the largest page. */
const ANSWER_BYTES = 32 * 1024 * 1024
const TIMEOUT_MS = 20_000

const fetchBytes = limitedFetch(ANSWER_BYTES)

async function limited(url: string, init: RequestInit): Promise<Response> {
  const response = await fetchBytes(url, init)
  if (!response.body) return response
  const text = await response.text()
  requireFewValues(text)
  return new Response(text, response)
}

/** The log's routes need no key, but refuse a bad one. A leak or a rollback ends the reader's, and must still be seen. */
async function fetchFromSource(url: string, init: RequestInit): Promise<Response> {
  const response = await limited(url, init)
  const headers = new Headers(init.headers)
  const isOpen = /\/log\/(checkpoint|successions|consistency)$/.test(new URL(url).pathname)
  if (response.status !== 401 || !isOpen || !headers.has('authorization')) return response
  headers.delete('authorization')
  return limited(url, { ...init, headers })
}

/** The JSON routes that a source is asked. A client otherwise takes its registry's word for the shape of a reply. */
const CHECKED = ['issuerFeed', 'consistency', 'successions', 'cosignedCheckpoints', 'whoami'] as const

export function sourceClient(url: string, apiKey: string | undefined): Client {
  // The relay's back-off does the retrying.
  const client = createClient({ url, apiKey, retries: 0, timeoutMs: TIMEOUT_MS, fetch: fetchFromSource })
  const checked = CHECKED.map((name) => {
    const ask = client[name] as (...given: unknown[]) => Promise<unknown>
    const read = (answer: unknown): unknown => readAnswer(client, ROUTES[name].reply, answer)
    return [name, (...given: unknown[]) => ask(...given).then(read)]
  })
  return { ...client, ...Object.fromEntries(checked) }
}

/** Tells a source's refusal from one by the relay's own registry, which would read the same. */
export function fromSource<T>({ url }: Client, asking: Promise<T>): Promise<T> {
  return asking.catch((error) => {
    if (!(error instanceof LdpError) || error.code === 'UNREACHABLE' || error.code === 'INVALID_JSON') throw error
    const advice =
      error.code === 'UNAUTHENTICATED'
        ? ". Unless it is public, it takes a valid reader's key, in the variable that api_key_env names"
        : ''
    throw new LdpError(
      { ...error.toJSON(), message: `${url} answered: ${error.message}${advice}` },
      { status: error.status },
    )
  })
}

export const readAnswer = <Schema extends z.ZodType>(
  { url }: Client,
  schema: Schema,
  answer: unknown,
): z.infer<Schema> => within(`the answer of ${url}`, () => parse(schema, answer, 'it', 'INVALID_JSON', true))
