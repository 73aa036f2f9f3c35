// Which errors tell of availability, and not of quality. Replay depends on it, so it changes only with the rule.
import type { ErrorCategory } from '../errors.ts'

/** In capitals, and without the marks between words. docs/api.md lists them. */
const OVERLOAD_CODES = new Set(
  [
    'RATELIMIT RATELIMITED RATELIMITEXCEEDED TOOMANYREQUESTS THROTTLED RESOURCEEXHAUSTED 429 HTTP429',
    'OVERLOADED BUSY UNAVAILABLE SERVICEUNAVAILABLE 503 HTTP503 529 HTTP529',
  ].flatMap((line) => line.split(' ')),
)

/** Providers spell one cause in many ways: `RATE_LIMITED`, `rate_limit_error`, `RateLimitError`. */
export function isOverload(code: string): boolean {
  if (!/^[\w .-]+$/.test(code)) return false
  const words = code.toUpperCase().replace(/[_ .-]/g, '')
  return OVERLOAD_CODES.has(words.replace(/ERROR$/, ''))
}

/** `retryable` is ignored: it only tells a caller what to do next, and a crash is retryable too. */
export const isOutage = ({ code, category }: { code: string; category: ErrorCategory }): boolean =>
  category === 'transport' || isOverload(code)
