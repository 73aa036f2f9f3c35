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

const FIRST_WAIT_MS = 100
const LONGEST_WAIT_MS = 5000

/** The wait before a retry that follows `retries` others. It is spread, so that callers who failed together part. */
export const backoff = (retries: number): number =>
  Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** retries * (1 + Math.random()))

export const aborted = ({ reason: cause }: AbortSignal): LdpError =>
  new LdpError({ code: 'ABORTED', category: 'transport', message: 'the caller gave up', retryable: false }, { cause })

/** Runs `work` under a signal that ends with TIMEOUT after `ms`, or with ABORTED when the caller's does. */
export async function timed<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
  from = 'the delegate',
): Promise<T> {
  const controller = new AbortController()
  const abort = (): void => controller.abort(aborted(outer as AbortSignal))
  const expire = (): void =>
    controller.abort(
      new LdpError({ code: 'TIMEOUT', category: 'transport', message: `no answer from ${from} within ${ms} ms` }),
    )
  // A longer delay overflows, and fires at once.
  const timer = setTimeout(expire, Math.min(ms, 2 ** 31 - 1))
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

/**
 * One request for all who ask at once, and its answer for all who ask later. A failure is not remembered, and nor is a
 * request that everyone has stopped waiting for.
 */
export function shared<T>(request: (signal: AbortSignal) => Promise<T>): (signal: AbortSignal) => Promise<T> {
  let current: { answer: Promise<T>; controller: AbortController; waiting: number } | undefined
  return (signal) => {
    if (!current) {
      const controller = new AbortController()
      current = { answer: request(controller.signal), controller, waiting: 0 }
    }
    const joined = current
    const forget = (): void => {
      if (current === joined) current = undefined
      joined.controller.abort(signal.reason)
    }
    // One who got the answer never leaves, so the answer stays.
    joined.waiting++
    signal.addEventListener('abort', () => --joined.waiting === 0 && forget())
    joined.answer.catch(forget)
    return joined.answer
  }
}
