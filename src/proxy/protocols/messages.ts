// Anthropic's Messages API.
import { countOf, idsOf, type Json, listOf, textOf } from './json.ts'
import { addToolCall, type ErrorDetails, lastAnswerIn, type Protocol, type Reading } from './protocol.ts'

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
}

/** The members of `usage` that `tokensOf` reads. */
const COUNTS = [
  'input_tokens',
  'cache_read_input_tokens',
  'cache_creation_input_tokens',
  'cache_creation',
  'output_tokens',
]

function errorBody({ status, code, message }: ErrorDetails): object {
  const type = ERROR_TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error')
  return { type: 'error', error: { type, message, code } }
}

function readBlock(block: Json, place: Json, input: string, reading: Reading): void {
  if (block?.type === 'tool_use') addToolCall(reading, place, block.id, block.name, input)
  if (block?.type === 'text' && reading.keepsText) reading.text += textOf(block.text)
}

function readMessage(message: Json, reading: Reading): void {
  reading.id = textOf(message?.id)
  reading.usage = message?.usage
  for (const [place, block] of listOf(message?.content).entries())
    readBlock(block, place, reading.keepsText ? JSON.stringify(block?.input) : '', reading)
}

export const messages: Protocol = {
  name: 'messages',
  path: '/messages',
  continuationOf: (request) => ({
    toolCallIds: idsOf(
      listOf(lastAnswerIn(request.messages)?.content).map((block) => block?.type === 'tool_use' && block.id),
    ),
  }),
  readAnswer(body, reading) {
    readMessage(body, reading)
    return Array.isArray(body.content)
  },
  readEvent({ type, message, index, content_block, delta, usage }, reading) {
    if (type === 'message_start') readMessage(message, reading)
    else if (type === 'content_block_start') readBlock(content_block, index, '', reading)
    else if (type === 'content_block_delta' && reading.keepsText) {
      reading.text += textOf(delta?.text)
      if (reading.toolCalls.has(index)) addToolCall(reading, index, '', '', delta?.partial_json)
    } else if (type === 'message_delta' && usage) {
      // Its counts are totals so far, and null where they have not changed.
      reading.usage = Object.fromEntries(COUNTS.map((name) => [name, usage[name] ?? reading.usage?.[name]]))
    }
    return type === 'message_stop'
  },
  errorIn: (body) => body.error,
  tokensOf(usage) {
    const cache_write_1h = countOf(usage.cache_creation?.ephemeral_1h_input_tokens)
    return {
      input: countOf(usage.input_tokens),
      cached_input: countOf(usage.cache_read_input_tokens),
      cache_write: countOf(countOf(usage.cache_creation_input_tokens) - cache_write_1h),
      cache_write_1h,
      output: countOf(usage.output_tokens),
    }
  },
  errorBody,
  errorEvent: (error) => `event: error\ndata: ${JSON.stringify(errorBody(error))}\n\n`,
}
