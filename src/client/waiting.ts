// Waits that end early when the caller gives up.
import { LdpError } from '../protocol/errors.ts'

/** For one call to a delegate. */
export const DEFAULT_TIMEOUT_MS = 120_000

/** Resolves after `ms`, or as soon as `signal` is aborted. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resume) => {
    const end = (): void => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', end)
      resume()
    }
    const timer = setTimeout(end, ms)
    if (signal?.aborted) end()
    else signal?.addEventListener('abort', end)
  })
}

/** Runs `work` under a signal that ends with TIMEOUT after `ms`, or with ABORTED when the caller's does. */
export async function timed<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController()
  const end = (code: string, message: string, retryable: boolean): void =>
    controller.abort(new LdpError({ code, category: 'transport', message, retryable }, { cause: outer?.reason }))
  const abort = (): void => end('ABORTED', 'the caller gave up', false)
  // A longer delay overflows, and fires at once.
  const timer = setTimeout(() => end('TIMEOUT', `no answer within ${ms} ms`, true), Math.min(ms, 2 ** 31 - 1))
  if (outer?.aborted) abort()
  outer?.addEventListener('abort', abort)
  try {
    controller.signal.throwIfAborted()
    // The work may be waiting on something shared, which this signal does not cancel.
    const ended = new Promise<never>((_, reject) => {
      controller.signal.addEventListener('abort', () => reject(controller.signal.reason))
    })
    return await Promise.race([ended, work(controller.signal)])
  } finally {
    clearTimeout(timer)
    outer?.removeEventListener('abort', abort)
  }
}
