// How a call to a provider can fail. These errors' codes reach the registry and the log, so none quotes the provider.
import { HttpError } from '../../client/routing/call-errors.ts'
import { LdpError } from '../../protocol/errors.ts'
import { isOverload } from '../../protocol/stored/outages.ts'
import { idsOf, type Json } from '../protocols/json.ts'

/** A provider's own error, with what the caller is to see of it if no other delegate serves the call. */
export interface ProviderError {
  status: number
  /** JSON text with an `error` member. */
  body: string
  headers: Record<string, string>
}

const providerErrors = new WeakMap<LdpError, ProviderError>()

export const providerErrorOf = (error: LdpError): ProviderError | undefined => providerErrors.get(error)

export function passingOn(error: LdpError, provider: ProviderError): LdpError {
  providerErrors.set(error, provider)
  return error
}

const failure = (code: string, message: string): LdpError =>
  new LdpError({ code, category: 'runtime', message }, { status: 502 })

export const invalidReply = (what: string): LdpError => failure('INVALID_REPLY', `the delegate's answer ${what}`)
export const cutShort = (): LdpError => failure('ANSWER_CUT', "the delegate's answer broke off before its end")

export function unreachable(cause: unknown): LdpError {
  const message = `the delegate could not be reached (${(cause as { code?: string }).code ?? 'no answer'})`
  return new LdpError({ code: 'UNREACHABLE', category: 'transport', message }, { status: 502 })
}

const CALLERS_FAULT = /^(invalid_request_error|invalid_prompt|context_length_exceeded|request_too_large|400)$/

/** An error that came with status 200, as the status that it stands for. */
export function errorInAnswer(error: Json): LdpError {
  const codes = idsOf([error.type, typeof error.code === 'number' ? String(error.code) : error.code])
  const message = 'the delegate answered with an error'
  const status = codes.some((code) => CALLERS_FAULT.test(code))
    ? 400
    : codes.some((code) => isOverload(code) || code === 'server_is_overloaded')
      ? 503
      : undefined
  const thrown = status ? new HttpError(status, message, undefined) : failure('PROVIDER_ERROR', message)
  return passingOn(thrown, { status: thrown.status, body: JSON.stringify({ type: 'error', error }), headers: {} })
}
