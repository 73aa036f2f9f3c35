// OpenAI's chat completions.

import { idsOf, type Json, listOf, textOf } from './json.ts'
import { openAiError, openAiTokens } from './openai.ts'
import { addToolCall, lastAnswerIn, type Protocol, type Reading } from './protocol.ts'

/** Reads a completion or a chunk of one. Of several choices, only the first is read. */
function read(body: Json, reading: Reading): void {
  reading.id ||= textOf(body.id)
  reading.usage = body.usage ?? reading.usage
  const choice = listOf(body.choices).find((one) => !one?.index)
  const message = choice?.message ?? choice?.delta
  if (choice?.finish_reason) reading.isComplete = true
  if (reading.keepsText) reading.text += textOf(message?.content ?? message?.refusal)
  for (const call of listOf(message?.tool_calls)) {
    const tool = call?.function ?? call?.custom
    addToolCall(reading, call?.index ?? call?.id, call?.id, tool?.name, tool?.arguments ?? tool?.input)
  }
}

export const chat: Protocol = {
  name: 'chat',
  path: '/chat/completions',
  continuationOf: ({ messages }) => ({
    toolCallIds: idsOf(listOf(lastAnswerIn(messages)?.tool_calls).map((call) => call?.id)),
  }),
  readAnswer(body, reading) {
    read(body, reading)
    return listOf(body.choices).length > 0
  },
  readEvent(event, reading) {
    read(event, reading)
    // The last event is `[DONE]`, which is not JSON.
    return false
  },
  errorIn: (body) => body.error,
  tokensOf: (usage) =>
    openAiTokens(usage.prompt_tokens, usage.prompt_tokens_details, usage.completion_tokens, usage.total_tokens),
  errorBody: openAiError,
  errorEvent: (error) => `data: ${JSON.stringify(openAiError(error))}\n\n`,
}
