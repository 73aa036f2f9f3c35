// A mock provider that speaks all three protocols. It calls a tool if it is offered one and has no result yet.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

const ARGUMENTS = '{"city":"Oslo"}'
export const sse = (data) => `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`
const newId = (prefix) => `${prefix}_${crypto.randomUUID().slice(0, 13)}`

// In each protocol, 100 tokens go in, of which 40 are cached, and 20 come out.
function chat({ model, stream_options }, said) {
  const head = { id: newId('chatcmpl'), created: 1, model }
  const usage = {
    prompt_tokens: 100,
    completion_tokens: 20,
    total_tokens: 120,
    prompt_tokens_details: { cached_tokens: 40 },
  }
  const call = { id: newId('call'), type: 'function', function: { name: 'weather', arguments: ARGUMENTS } }
  const finish_reason = said ? 'stop' : 'tool_calls'
  const message = { role: 'assistant', content: said ?? null, tool_calls: said ? undefined : [call] }
  const deltas = said
    ? [{ role: 'assistant', content: said.slice(0, 3) }, { content: said.slice(3) }]
    : [
        { role: 'assistant', tool_calls: [{ ...call, index: 0, function: { name: 'weather', arguments: '' } }] },
        { tool_calls: [{ index: 0, function: { arguments: ARGUMENTS } }] },
      ]
  const wantsUsage = stream_options?.include_usage
  const chunk = (choices, usage = wantsUsage ? null : undefined) =>
    sse({ ...head, object: 'chat.completion.chunk', choices, usage })
  return {
    whole: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      ...deltas.map((delta) => chunk([{ index: 0, delta, finish_reason: null }])),
      chunk([{ index: 0, delta: {}, finish_reason }]),
      ...(wantsUsage ? [chunk([], usage)] : []),
      'data: [DONE]\n\n',
    ],
  }
}

function responses({ model }, said) {
  const part = { type: 'output_text', text: said, annotations: [] }
  const item = said
    ? { type: 'message', id: newId('msg'), role: 'assistant', status: 'completed', content: [part] }
    : {
        type: 'function_call',
        id: newId('fc'),
        call_id: newId('call'),
        name: 'weather',
        arguments: ARGUMENTS,
        status: 'completed',
      }
  const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120, input_tokens_details: { cached_tokens: 40 } }
  const whole = {
    id: newId('resp'),
    object: 'response',
    created_at: 1,
    model,
    status: 'completed',
    output: [item],
    usage,
  }
  const at = { item_id: item.id, output_index: 0, content_index: 0 }
  const events = [
    { type: 'response.created', response: { ...whole, status: 'in_progress', output: [], usage: null } },
    {
      type: 'response.output_item.added',
      output_index: 0,
      item: { ...item, ...(said ? { content: [] } : { arguments: '' }) },
    },
    ...(said
      ? [
          { type: 'response.content_part.added', ...at, part: { ...part, text: '' } },
          { type: 'response.output_text.delta', ...at, delta: said },
        ]
      : [{ type: 'response.function_call_arguments.delta', ...at, delta: ARGUMENTS }]),
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: whole },
  ]
  return { whole, events: events.map((event, sequence_number) => sse({ ...event, sequence_number })) }
}

function messages({ model }, said) {
  const block = said
    ? { type: 'text', text: said }
    : { type: 'tool_use', id: newId('toolu'), name: 'weather', input: { city: 'Oslo' } }
  const usage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 20 }
  const stop_reason = said ? 'end_turn' : 'tool_use'
  const whole = { id: newId('msg'), type: 'message', role: 'assistant', model, content: [block], stop_reason, usage }
  const delta = said ? { type: 'text_delta', text: said } : { type: 'input_json_delta', partial_json: ARGUMENTS }
  const events = [
    {
      type: 'message_start',
      message: { ...whole, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...(said ? { text: '' } : { input: {} }) } },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 20 } },
    { type: 'message_stop' },
  ]
  return { whole, events: events.map(sse) }
}

const ANSWERS = { '/v1/chat/completions': chat, '/v1/responses': responses, '/v1/messages': messages }

export const SSE = { 'content-type': 'text/event-stream' }
export const reply = (response, status, body, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))

export async function listen(handle) {
  const server = createServer(async (request, response) => handle(request, await text(request), response))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

/** Set `instead` to answer in another way. It is given the response, and the usual answer as `whole` and `events`. */
export async function startProvider(name) {
  const provider = { calls: [], says: `hello from ${name}`, instead: undefined }
  const url = await listen(({ url, headers }, raw, response) => {
    const body = JSON.parse(raw)
    const callsTool = body.tools?.length > 0 && !raw.includes('sunny')
    const answer = ANSWERS[url.split('?')[0]](body, callsTool ? undefined : provider.says)
    provider.calls.push({ url, headers, raw, body, answer })
    if (provider.instead) return provider.instead(response, answer, url)
    if (!body.stream) return reply(response, 200, answer.whole)
    response.writeHead(200, SSE)
    for (const event of answer.events) response.write(event)
    response.end()
  })
  return Object.assign(provider, { url })
}
