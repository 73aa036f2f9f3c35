// The relay's requests to the outside. Each has a time limit and a size limit, and none follows a redirect.
import { boundedFetch, limitBody } from '../client/bounded-fetch.ts'
import { ldpError } from '../protocol/errors.ts'

const TIMEOUT_MS = 15_000

/** A `fetch` whose answers fail to read past `limit` bytes. Messages name only the origin, since a path can be a secret. */
export function limitedFetch(limit: number): (url: string, init: RequestInit) => Promise<Response> {
  return async (url, init) => {
    const response = await fetch(url, { ...init, redirect: 'manual' })
    if (!response.body) return response
    const tooLarge = (): Error => ldpError('TOO_LARGE', `${new URL(url).origin} answered with over ${limit} bytes`)
    return new Response(limitBody(response, limit, tooLarge).body, response)
  }
}

export interface Answer {
  status: number
  headers: Headers
  text: string
}

/** `url` must come from the relay's file. */
export function callOut(url: string, init: Omit<RequestInit, 'redirect'>, limit: number): Promise<Answer> {
  return boundedFetch(
    url,
    {
      ...init,
      fetch: limitedFetch(limit),
      timeout: AbortSignal.timeout(TIMEOUT_MS),
      unreachable: ({ cause, name }) => `no answer from ${new URL(url).origin} (${cause?.code ?? name})`,
    },
    async (response) => ({ status: response.status, headers: response.headers, text: await response.text() }),
  )
}
