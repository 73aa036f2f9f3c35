// Errors, rendered once: RFC 9457 problem details that are also LdpErrors.
import type { LdpError } from '../protocol/errors.ts'

export const COMMON_HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }

export function refusalHeaders(status: number): Record<string, string> {
  if (status === 401) return { 'www-authenticate': 'Bearer' }
  return status === 429 || status === 503 ? { 'retry-after': '1' } : {}
}

export function problem(error: LdpError, extra: Record<string, string> = {}): Response {
  const { status, code, message } = error
  const headers = { ...COMMON_HEADERS, 'content-type': 'application/problem+json', ...extra, ...refusalHeaders(status) }
  const title = code.toLowerCase().replaceAll('_', ' ')
  const body = { type: `urn:vouchlog:error:${code}`, title, status, detail: message, ...error.toJSON() }
  return new Response(JSON.stringify(body), { status, headers })
}
