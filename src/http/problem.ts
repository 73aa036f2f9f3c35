// Errors, rendered once: RFC 9457 problem details that are also LdpErrors.
import type { LdpError } from '../protocol/errors.ts'

export const COMMON_HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }

export function problem(error: LdpError, extra: Record<string, string> = {}): Response {
  const { status, code, message } = error
  const headers: Record<string, string> = { ...COMMON_HEADERS, 'content-type': 'application/problem+json', ...extra }
  if (status === 401) headers['www-authenticate'] = 'Bearer'
  if (status === 429 || status === 503) headers['retry-after'] = '1'
  const title = code.toLowerCase().replaceAll('_', ' ')
  const body = { type: `urn:vouchlog:error:${code}`, title, status, detail: message, ...error.toJSON() }
  return new Response(JSON.stringify(body), { status, headers })
}
