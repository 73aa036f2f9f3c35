// Two stand-in models on loopback, for trying the proxy with no provider's key. They summarise by keeping the first words.
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { type Json, listOf, textOf } from './protocols/json.ts'
import { STREAM_HEADERS, send } from './replies.ts'

const MODELS = {
  'demo-small': { words: 4, usd_per_million: { input: 0.25, output: 2 } },
  'demo-large': { words: 10, usd_per_million: { input: 1.25, output: 10 } },
}

async function complete(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { model, messages, stream }: Json = await json(request)
  const words = textOf(listOf(messages).at(-1)?.content).split(/\s+/)
  const kept = words.slice(0, MODELS[model as keyof typeof MODELS].words)
  const usage = {
    prompt_tokens: words.length,
    completion_tokens: kept.length,
    total_tokens: words.length + kept.length,
  }
  const head = { id: `chatcmpl-${crypto.randomUUID()}`, created: Math.floor(Date.now() / 1000), model }
  if (!stream) {
    const choices = [{ index: 0, message: { role: 'assistant', content: kept.join(' ') }, finish_reason: 'stop' }]
    return send(response, 200, JSON.stringify({ ...head, object: 'chat.completion', choices, usage }))
  }
  const event = (more: object): string =>
    `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...more })}\n\n`
  response.writeHead(200, STREAM_HEADERS)
  for (const [place, word] of kept.entries()) {
    const delta = place === 0 ? { role: 'assistant', content: word } : { content: ` ${word}` }
    response.write(event({ choices: [{ index: 0, delta, finish_reason: place === kept.length - 1 ? 'stop' : null }] }))
  }
  response.end(`${event({ choices: [], usage })}data: [DONE]\n\n`)
}

/** Resolves with the text of a proxy's file for the models. They run until the process has nothing else to do. */
export async function startDemoModels(): Promise<string> {
  const server = createServer((request, response) => complete(request, response).catch(() => response.destroy()))
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  const delegates = Object.entries(MODELS).map(([id, { usd_per_million }]) => [
    id,
    { base_url, protocols: ['chat'], usd_per_million },
  ])
  return JSON.stringify({ delegates: Object.fromEntries(delegates), skills: { 'demo-summary': {} } })
}
