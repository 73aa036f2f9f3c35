// A provider that answers chat completions at once, with 1 KB. A stream gets a chunk every second, for as long as asked.
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'

const usage = { prompt_tokens: 250, completion_tokens: 200, total_tokens: 450 }
const message = { role: 'assistant', content: 'An answer. '.repeat(70) }
const ANSWER = JSON.stringify({
  object: 'chat.completion',
  created: 1,
  model: 'mock',
  choices: [{ index: 0, message, finish_reason: 'stop' }],
  usage,
}).slice(1)

let answers = 0

function stream(response: ServerResponse, id: string, chunks: number): void {
  const event = (more: object): string =>
    `data: ${JSON.stringify({ id, object: 'chat.completion.chunk', ...more })}\n\n`
  const chunk = event({ choices: [{ index: 0, delta: { content: 'An answer. ' } }], usage: null })
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(chunk)
  let left = chunks
  const timer = setInterval(() => {
    if (--left > 0) response.write(chunk)
    else response.end(`${event({ choices: [], usage })}data: [DONE]\n\n`)
  }, 1000)
  response.on('close', () => clearInterval(timer))
}

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  let body = ''
  request.setEncoding('utf8').on('data', (text) => {
    body += text
  })
  request.on('end', () => {
    const id = `chatcmpl-${answers++}`
    if (body.includes('"stream":true')) return stream(response, id, JSON.parse(body).max_tokens)
    const answer = `{"id":"${id}",${ANSWER}`
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': answer.length }).end(answer)
  })
})
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () =>
  console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`),
)
