// Providers' own SDKs and Vercel's, with only their base URL and key changed.
import { createAnthropic } from '@ai-sdk/anthropic'
import { createOpenAI } from '@ai-sdk/openai'
import Anthropic from '@anthropic-ai/sdk'
import { generateText, stepCountIs, streamText, tool } from 'ai'
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { SSE } from './provider.ts'
import { COST, failing, scene, USER } from './support.ts'

const model = 'code'
const parameters = { type: 'object', properties: { city: { type: 'string' } } }
const openai = (url, apiKey) => new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 })

// Each gives a function that resolves with the final text. With `weather`, it runs a tool loop.
function openAiChat(url, apiKey) {
  const { completions } = openai(url, apiKey).chat
  return async (stream, weather?) => {
    const tools = [
      { type: 'function', function: { name: 'weather', parameters, parse: JSON.parse, function: weather } },
    ]
    if (weather) return completions.runTools({ model, messages: USER, tools, stream }).finalContent()
    if (stream) return completions.stream({ model, messages: USER }).finalContent()
    return (await completions.create({ model, messages: USER })).choices[0].message.content
  }
}

function openAiResponses(url, apiKey) {
  const { responses } = openai(url, apiKey)
  return async (stream, weather?) => {
    const tools = weather && [{ type: 'function', name: 'weather', parameters }]
    const ask = (more) =>
      stream ? responses.stream({ model, tools, ...more }).finalResponse() : responses.create({ model, tools, ...more })
    let answer = await ask({ input: 'hi' })
    if (weather) {
      const [{ call_id, arguments: given }] = answer.output
      const input = [{ type: 'function_call_output', call_id, output: await weather(JSON.parse(given)) }]
      answer = await ask({ previous_response_id: answer.id, input })
    }
    return answer.output[0].content[0].text
  }
}

function anthropic(baseURL, apiKey) {
  const { messages } = new Anthropic({ baseURL, apiKey, authToken: null, maxRetries: 0 })
  return async (stream, weather?) => {
    const asked = { model, max_tokens: 100, tools: weather && [{ name: 'weather', input_schema: parameters }] }
    const ask = (turns) =>
      stream
        ? messages.stream({ ...asked, messages: turns }).finalMessage()
        : messages.create({ ...asked, messages: turns })
    let { content } = await ask(USER)
    if (weather) {
      const result = { type: 'tool_result', tool_use_id: content[0].id, content: await weather(content[0].input) }
      ;({ content } = await ask([...USER, { role: 'assistant', content }, { role: 'user', content: [result] }]))
    }
    return content[0].text
  }
}

const vercel = (create, kind) => (url, apiKey) => async (stream, execute?) => {
  const asked = {
    model: create({ baseURL: `${url}/v1`, apiKey })[kind](model),
    prompt: 'hi',
    maxRetries: 0,
    maxOutputTokens: 100,
    tools: execute && { weather: tool({ inputSchema: z.object({ city: z.string() }), execute }) },
    stopWhen: stepCountIs(2),
  }
  if (!stream) return (await generateText(asked)).text
  return new Promise((resolve, reject) =>
    streamText({ ...asked, onError: ({ error }) => reject(error) }).text.then(resolve, reject),
  )
}

test.each([
  ['openai, chat completions', openAiChat],
  ['openai, responses', openAiResponses],
  ['anthropic', anthropic],
  ['ai, chat completions', vercel(createOpenAI, 'chat')],
  ['ai, responses', vercel(createOpenAI, 'responses')],
  ['ai, messages', vercel(createAnthropic, 'messages')],
])('%s: plain and streamed, alone, through a fallback and in a tool loop', async (_, connect) => {
  const w = await scene()
  const ask = connect(w.url, w.router.apiKey)
  const cities = []
  // `a` recovers while the tool runs, and the loop must stay with `b` all the same.
  const weather = async ({ city }) => {
    cities.push(city)
    w.a.instead = undefined
    return 'sunny'
  }
  for (const stream of [false, true]) {
    expect(await ask(stream)).toBe('hello from a')
    w.a.instead = failing(503)
    expect(await ask(stream, weather)).toBe('hello from b')
  }
  expect([cities, w.a.calls.length, w.b.calls.length]).toEqual([['Oslo', 'Oslo'], 4, 4])

  w.a.instead = (response, { events }) => response.writeHead(200, SSE).write(events[0], () => response.destroy())
  await expect(ask(true)).rejects.toMatchObject({})
  await expect(connect(w.url, 'vl_wrong')(false)).rejects.toSatisfy(
    (error) => (error.status ?? error.statusCode) === 401,
  )

  const served = (delegate_id) => ({ delegate_id, outcome: 'ungraded', cost_usd: COST, tokens_used: 120 })
  const round = [served('a'), { delegate_id: 'a', outcome: 'unavailable' }, served('b'), served('b')]
  expect(await w.reports()).toMatchObject([...round, ...round, { delegate_id: 'a', error: { code: 'ANSWER_CUT' } }])
  expect(await w.entries('decision')).toHaveLength(9)
})

test('both SDKs list the skills as models', async () => {
  const w = await scene({ skills: { 'a/b c': { delegates: ['b'] } } })
  await w.registry.delegate('elsewhere', { skill: 'not-configured' })
  const claude = new Anthropic({ baseURL: w.url, apiKey: w.router.apiKey, authToken: null })
  for (const { models } of [openai(w.url, w.router.apiKey), claude]) {
    expect((await models.list()).data.map(({ id }) => id)).toEqual(['code', 'a/b c'])
    expect((await models.retrieve('a/b c')).id).toBe('a/b c')
    await expect(models.retrieve('not-configured')).rejects.toMatchObject({ status: 404 })
  }
})
