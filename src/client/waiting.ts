// Waits that end early when the caller gives up.
import { LdpError } from '../protocol/errors.ts'

/** The timeout for one call to a delegate. */
export const DEFAULT_TIMEOUT_MS = 120_000

/** Resolves after `ms`, or as soon as `signal` is aborted. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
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

/** Exponential backoff after `retries` retries. The jitter keeps callers who failed together from retrying together. */
export const backoff = (retries: number): number =>
  Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** retries * (1 + Math.random()))

export const aborted = ({ reason: cause }: AbortSignal): LdpError =>
  new LdpError({ code: 'ABORTED', category: 'transport', message: 'the caller gave up', retryable: false }, { cause })

/**
 * Runs `work` under a signal that ends with TIMEOUT after `ms`, or with ABORTED when the caller's does. The work may call
 * `clearTimer` to go on without a time limit.
 */
export function withTimeout<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal, clearTimer: () => void) => Promise<T>,
  from = 'the delegate',
): Promise<T> {
  const controller = new AbortController()
  return withDeadline(
    ms,
    outer,
    from,
    (clearTimer) => work(controller.signal, clearTimer),
    (why) => controller.abort(why),
  )
}

/** As `withTimeout`, with `cancel` in place of a signal, which takes Node 20 several microseconds to make. */
export async function withDeadline<T>(
  ms: number,
  outer: AbortSignal | undefined,
  from: string,
  work: (clearTimer: () => void) => Promise<T>,
  cancel: (why: LdpError) => void,
): Promise<T> {
  if (outer?.aborted) throw aborted(outer)
  let end: (why: LdpError) => void
  const abort = (): void => end(aborted(outer as AbortSignal))
  const expire = (): void =>
    end(new LdpError({ code: 'TIMEOUT', category: 'transport', message: `no answer from ${from} within ${ms} ms` }))
  // A longer delay overflows, and fires at once.
  const timer = setTimeout(expire, Math.min(ms, 2 ** 31 - 1))
  outer?.addEventListener('abort', abort)
  try {
    return await new Promise<T>((resolve, reject) => {
      // The work may be waiting on something shared, which cancelling does not end.
      end = (why) => {
        reject(why)
        cancel(why)
      }
      work(() => clearTimeout(timer)).then(resolve, reject)
    })
  } finally {
    clearTimeout(timer)
    outer?.removeEventListener('abort', abort)
  }
}

/**
 * Concurrent callers share one request, and later callers get its cached answer. A failure is not cached, and a request
 * is cancelled once every caller has given up on it.
 */
export function singleFlight<T>(request: (signal: AbortSignal) => Promise<T>): (signal: AbortSignal) => Promise<T> {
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
    // Only an abort lowers the count, so an answer that anyone has received stays cached.
    joined.waiting++
    signal.addEventListener('abort', () => --joined.waiting === 0 && forget())
    joined.answer.catch(forget)
    return joined.answer
  }
}
