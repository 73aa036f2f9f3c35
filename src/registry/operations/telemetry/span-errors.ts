// What a span's error says of its delegate. The lines are drawn where the client's routing loop draws them.

import type { ErrorReport } from '../../../protocol/ldp/documents.ts'
import { type Span, textOf } from './telemetry.ts'

/** `error.type` is an HTTP status, a provider's code or an exception's class. These match it without marks or case. */
const CALLERS_FAULT =
  /^(400|413|422|499)$|badrequest|invalid(request|argument)|unprocessable|toolarge|contextlength|abort(ed|error)?$|cancel/
const UNDELIVERED =
  /^[45]\d\d$|time(d)?out|deadline|connect|network|^e(conn|pipe|notfound|aiagain|hostunreach)|server(error)?$|gateway|unavailable|overload|ratelimit|throttl|quota|authenticat|permission|notfound/

/** Some instrumentation puts an error's message in place of its type, and that may quote the task. */
const TYPE = /^(?:[45]\d\d|(?:\w+\.)*\w*(?:Error|Exception|Timeout)|[A-Z]+(?:_[A-Z]+)+)$/

/** The AI SDK gives no status. Its message is its own, the provider's, or else the status's reason phrase. */
const OPENINGS: [RegExp, cause: string][] = [
  [/^Request was aborted/, 'AbortError'],
  [/^Cannot connect to API/, 'ConnectionError'],
  [/^(?:Too Many Requests|Rate limit (?:reached|exceeded))/i, '429'],
  [/^(?:Internal Server Error|The server had an error)/i, '500'],
  [/^Bad Gateway/i, '502'],
  [/^(?:Service Unavailable|Overloaded)/i, '503'],
  [/^Gateway Time-?out/i, '504'],
]

/** The cause with which an SDK begins an error's message. The rest may quote the task. */
export function causeAtStart(message: string): string | undefined {
  const text = message.slice(0, 200).replace(/^\w{1,64}: /, '')
  return /^(?:Error code: )?([45]\d\d) /.exec(text)?.[1] ?? OPENINGS.find(([opening]) => opening.test(text))?.[1]
}

/** Best first. Many instrumentations set no `error.type`, and only record the exception. */
function causesOf({ attributes, statusCause, events }: Span): string[] {
  const status = textOf(attributes, 'http.response.status_code')
  const thrown = events.findLast(({ name }) => name === 'exception')
  return [
    status && /^[45]\d\d$/.test(status) ? status : undefined,
    textOf(attributes, 'error.type'),
    statusCause,
    thrown && textOf(thrown.attributes, 'exception.type'),
  ].filter((cause): cause is string => cause !== undefined && /^[\w.-]{1,200}$/.test(cause))
}

const lastName = (type: string): string => type.slice(type.lastIndexOf('.') + 1).slice(0, 64)

/** The error to report, `undefined` if the call answered, or `null` if the error may be the caller's. */
export function errorOf(span: Span, isModel: boolean): ErrorReport | undefined | null {
  if (!span.isError && textOf(span.attributes, 'error.type') === undefined) return undefined
  const causes = causesOf(span)
  const code = lastName(causes.find((cause) => TYPE.test(cause)) ?? 'SPAN_ERROR')
  for (const cause of causes) {
    const bare = lastName(cause).toLowerCase().replace(/[_-]/g, '')
    if (CALLERS_FAULT.test(bare)) return null
    if (UNDELIVERED.test(bare)) return { code, category: 'transport' }
  }
  // An agent that raises an error failed its task. A model's SDK may raise the same one for a bad request as for an outage.
  return isModel ? null : { code, category: 'runtime' }
}
