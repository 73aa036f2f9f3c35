// OpenAI's Responses API.

import { idsOf, type Json, listOf, textOf } from './json.ts'
import { openAiError, openAiTokens } from './openai.ts'
import { addToolCall, type Protocol, type Reading } from './protocol.ts'

const isResult = (item: Json): boolean => textOf(item?.type).endsWith('_output')
const isFromModel = (item: Json): boolean => item?.role === 'assistant' || (!item?.role && !isResult(item))

function read(response: Json, reading: Reading): void {
  const output = listOf(response?.output)
  reading.id = textOf(response?.id)
  reading.usage = response?.usage
  if (response?.store !== false) reading.storedIds = idsOf([reading.id, ...output.map((item) => item?.id)])
  for (const item of output) {
    if (item?.call_id) addToolCall(reading, item.call_id, item.call_id, item.name, item.arguments ?? item.input)
    if (item?.type !== 'message' || !reading.keepsText) continue
    for (const part of listOf(item.content)) reading.text += textOf(part?.text ?? part?.refusal)
  }
}

export const responses: Protocol = {
  name: 'responses',
  path: '/responses',
  continuationOf({ input, previous_response_id, conversation }) {
    const items = listOf(input)
    const results = items.slice(items.findLastIndex(isFromModel) + 1).filter(isResult)
    const reference = items.findLast((item) => item?.type === 'item_reference')
    return {
      toolCallIds: idsOf(results.map(({ call_id }) => call_id)),
      storedId: idsOf([previous_response_id, reference?.id])[0],
      conversation: idsOf([conversation, conversation?.id])[0],
    }
  },
  readAnswer(body, reading) {
    read(body, reading)
    return Array.isArray(body.output)
  },
  readEvent({ type, response }, reading) {
    // The last event repeats the whole answer. An incomplete one met the caller's own limit, or a content filter.
    if (type !== 'response.completed' && type !== 'response.incomplete') return false
    read(response, reading)
    return true
  },
  errorIn(body) {
    if (body.type === 'error') return body.error ?? body
    return body.type === 'response.failed' ? (body.response?.error ?? {}) : body.error
  },
  tokensOf: (usage) =>
    openAiTokens(usage.input_tokens, usage.input_tokens_details, usage.output_tokens, usage.total_tokens),
  errorBody: openAiError,
  errorEvent(error) {
    // The specification has the members at the top, and SDKs look for them under `error`.
    const { code, message } = error
    const event = { type: 'error', sequence_number: 0, code, message, param: null, ...openAiError(error) }
    return `event: error\ndata: ${JSON.stringify(event)}\n\n`
  },
}
