// What a span says of a call to a model. OpenInference, the Vercel AI SDK before version 7, and older OpenLLMetry each
// have their own names for what the GenAI conventions describe.

import { type Attributes, textOf, type Value } from './telemetry.ts'

/** The AI SDK's outer spans repeat the model and usage of these, which are the calls themselves. */
const AI_SDK_CALL = /^ai\.\w+\.do(?:Generate|Stream)$/
/** Room for a request's tools, with a bound on what parsing them takes. */
const PARAMETERS_LENGTH = 256 * 1024

export function isModelCall(attributes: Attributes): boolean {
  const operation = textOf(attributes, 'gen_ai.operation.name') ?? textOf(attributes, 'llm.request.type')
  if (operation !== undefined) return /^(?:chat|(?:text_)?completion|generate_content)$/.test(operation)
  const aiOperation = textOf(attributes, 'ai.operationId')
  return aiOperation ? AI_SDK_CALL.test(aiOperation) : attributes.get('openinference.span.kind') === 'LLM'
}

function modelAmong(parameters: Value | undefined): string | undefined {
  if (typeof parameters !== 'string' || parameters.length > PARAMETERS_LENGTH) return undefined
  try {
    const { model } = JSON.parse(parameters)
    return typeof model === 'string' && model ? model : undefined
  } catch {
    // An SDK's limit on the length of attributes cuts JSON short.
    return undefined
  }
}

/** The model that was asked for. A response may name a snapshot, and a call's errors would then have another delegate. */
export const modelOf = (attributes: Attributes): string | undefined =>
  textOf(attributes, 'gen_ai.request.model') ??
  textOf(attributes, 'llm.request.model_name') ??
  modelAmong(attributes.get('llm.invocation_parameters')) ??
  textOf(attributes, 'gen_ai.response.model') ??
  textOf(attributes, 'llm.model_name')

export function providerOf(attributes: Attributes): string | undefined {
  const provider =
    textOf(attributes, 'gen_ai.provider.name') ??
    textOf(attributes, 'gen_ai.system') ??
    textOf(attributes, 'llm.provider') ??
    textOf(attributes, 'llm.system')
  // The AI SDK adds the kind of API, as in `openai.chat`.
  return (attributes.has('ai.operationId') ? provider?.split('.')[0] : provider)?.toLowerCase()
}

const INPUT = ['gen_ai.usage.input_tokens', 'gen_ai.usage.prompt_tokens', 'llm.token_count.prompt'] as const
const OUTPUT = ['gen_ai.usage.output_tokens', 'gen_ai.usage.completion_tokens', 'llm.token_count.completion'] as const

/** A count such as NaN or -1 says that the provider gave none, and is no reason to lose the call. */
export function tokensOf(attributes: Attributes): number | undefined {
  let total: number | undefined
  for (const names of [INPUT, OUTPUT]) {
    const name = names.find((one) => attributes.has(one))
    const count = Number(name && attributes.get(name))
    if (Number.isSafeInteger(count) && count >= 0) total = (total ?? 0) + count
  }
  return total
}
