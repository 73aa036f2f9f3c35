// The one way in which the client and the command make an HTTP request.
import { LdpError, ldpError } from '../protocol/errors.ts'

/** `fetch` keeps the system's error, with its code, in `cause`. */
export type FetchError = Error & { cause?: Error & { code?: string } }

interface BoundedRequest<Url> extends RequestInit {
  /** A redirect is never followed, so keys and bodies go to the given address only. By default `read` receives it. */
  redirect?: 'manual' | 'error'
  fetch?: (url: Url, init: RequestInit) => Promise<Response>
  /** Running out of time makes the server unreachable, whereas the caller's own `signal` just ends the request. */
  timeout?: AbortSignal
  /** Gives the message of the UNREACHABLE error. */
  unreachable(error: FetchError): string
}

/** Sends one request and reads its response. A failure of the network during either becomes UNREACHABLE. */
export async function boundedFetch<T, Url extends string | URL>(
  url: Url,
  { fetch: send = fetch, timeout, unreachable, ...init }: BoundedRequest<Url>,
  read: (response: Response) => T | Promise<T>,
): Promise<T> {
  // Under AbortSignal.any, Node 20 would keep a trace of every request for as long as the caller's signal lives.
  const either = init.signal && timeout && new AbortController()
  const abort = (): void => either?.abort(init.signal?.aborted ? init.signal.reason : timeout?.reason)
  const linked = either ? [init.signal, timeout] : []
  for (const one of linked) one?.aborted ? abort() : one?.addEventListener('abort', abort)
  const signal = either?.signal ?? init.signal ?? timeout
  try {
    return await read(await send(url, { redirect: 'manual', ...init, signal }))
  } catch (cause) {
    if (cause instanceof LdpError || init.signal?.aborted) throw cause
    throw ldpError('UNREACHABLE', unreachable(cause as FetchError), { cause })
  } finally {
    for (const one of linked) one?.removeEventListener('abort', abort)
  }
}

/** The body of `response`, which fails to read once it passes `limit` bytes. */
export function limitBody(response: Response, limit: number, tooLarge: () => Error): Response {
  let size = 0
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk: Uint8Array, controller: TransformStreamDefaultController<Uint8Array>): void {
      size += chunk.length
      if (size > limit) throw tooLarge()
      controller.enqueue(chunk)
    },
  })
  return new Response(response.body?.pipeThrough(counter))
}
