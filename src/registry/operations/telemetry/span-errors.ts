// What a span's error says of its delegate. The lines are drawn where the client's routing loop draws them.

import type { ErrorReport } from '../../../protocol/ldp/documents.ts'
import { type Span, textOf } from './telemetry.ts'

/** `error.type` is an HTTP status, a provider's code or an exception's class. These match it without marks or case. */
const CALLERS_FAULT =
  /^(400|413|422|499)$|badrequest|invalid(request|argument)|unprocessable|toolarge|contextlength|abort(ed|error)?$|cancel/
const UNDELIVERED =
  /^[45]\d\d$|time(d)?out|deadline|connect|network|^e(conn|pipe|notfound|aiagain|hostunreach)|server(error)?$|gateway|unavailable|overload|ratelimit|throttl|quota|authenticat|permission|notfound/

/** The error to report, `undefined` if the call answered, or `null` if the caller brought the error about. */
export function errorOf({ attributes, isError }: Span): ErrorReport | undefined | null {
  const type = textOf(attributes, 'error.type')
  if (!isError && type === undefined) return undefined
  const status = textOf(attributes, 'http.response.status_code')
  const name = type?.split('.').at(-1)
  const cause =
    status && /^[45]\d\d$/.test(status)
      ? status
      : (name ?? '')
          .slice(0, 64)
          .toLowerCase()
          .replace(/[^a-z\d]/g, '')
  if (CALLERS_FAULT.test(cause)) return null
  // Some instrumentation puts an error's message here, and that may quote the task.
  const code = name && /^[\w-]{1,64}$/.test(name) ? name : 'SPAN_ERROR'
  return { code, category: UNDELIVERED.test(cause) ? 'transport' : 'runtime' }
}
