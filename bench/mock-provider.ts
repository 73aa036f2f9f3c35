// A provider that answers at once, with 1 KB, in each protocol. A chat stream has `max_tokens` chunks, and with
// `"slow": true` they come a second apart.
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'

const text = 'An answer. '.repeat(70)
const usage = { prompt_tokens: 250, completion_tokens: 200, total_tokens: 450 }
const tokens = { input_tokens: 250, output_tokens: 200 }
const message = { role: 'assistant', content: text }
const afterId = (answer: object): string => JSON.stringify({ model: 'mock', ...answer }).slice(1)
const ANSWERS: Record<string, string> = {
  '/v1/chat/completions': afterId({
    object: 'chat.completion',
    created: 1,
    choices: [{ index: 0, message, finish_reason: 'stop' }],
    usage,
  }),
  '/v1/responses': afterId({
    object: 'response',
    output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }],
    usage: tokens,
  }),
  '/v1/messages': afterId({ type: 'message', role: 'assistant', content: [{ type: 'text', text }], usage: tokens }),
}

let answers = 0

function stream(response: ServerResponse, id: string, asked: { max_tokens: number; slow?: boolean }): void {
  const event = (more: object): string =>
    `data: ${JSON.stringify({ id, object: 'chat.completion.chunk', ...more })}\n\n`
  const chunk = event({ choices: [{ index: 0, delta: { content: 'An answer. ' } }], usage: null })
  const end = `${event({ choices: [], usage })}data: [DONE]\n\n`
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  if (!asked.slow) return void response.end(chunk.repeat(asked.max_tokens) + end)
  response.write(chunk)
  let left = asked.max_tokens
  const timer = setInterval(() => (--left > 0 ? response.write(chunk) : response.end(end)), 1000)
  response.on('close', () => clearInterval(timer))
}

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  let body = ''
  request.setEncoding('utf8').on('data', (piece) => {
    body += piece
  })
  request.on('end', () => {
    const id = `answer-${answers++}`
    if (body.includes('"stream":true')) return stream(response, id, JSON.parse(body))
    const answer = `{"id":"${id}",${ANSWERS[request.url as string]}`
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': answer.length }).end(answer)
  })
})
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () =>
  console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`),
)
