// What OpenAI's two protocols share.
import { countOf, type Json } from './json.ts'
import type { ErrorDetails, Tokens } from './protocol.ts'

/** Cached tokens are part of the input. Some providers count reasoning in the total only, and still charge for it. */
export function openAiTokens(input: Json, details: Json, output: Json, total: Json): Tokens {
  const cached_input = countOf(details?.cached_tokens)
  const cache_write = countOf(details?.cache_write_tokens ?? details?.cache_creation_tokens)
  return {
    input: countOf(countOf(input) - cached_input - cache_write),
    cached_input,
    cache_write,
    cache_write_1h: 0,
    output: Math.max(countOf(output), countOf(total) - countOf(input)),
  }
}

export function openAiError({ status, code, message }: ErrorDetails): { error: object } {
  const type = status >= 500 ? 'server_error' : status === 429 ? 'rate_limit_error' : 'invalid_request_error'
  return { error: { message, type, param: null, code } }
}
