// The proxy's routes.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { unescape as unescapePath } from 'node:querystring'
import { isRegistryDown } from '../client/client.ts'
import { withTimeout } from '../client/waiting.ts'
import { requireFewValues } from '../http/json-values.ts'
import { fail, quote } from '../protocol/errors.ts'
import { parse, parseJson } from '../protocol/parse.ts'
import { LateScore } from '../protocol/routes/evidence.ts'
import { ROUTES } from '../protocol/routes/index.ts'
import { isKeyRefused } from './callers/callers.ts'
import { ModelCall, type Services } from './model-call.ts'
import { chat } from './protocols/chat.ts'
import { messages } from './protocols/messages.ts'
import type { Protocol } from './protocols/protocol.ts'
import { responses } from './protocols/responses.ts'
import { send } from './replies.ts'
import { readRequest, taskIdOf, textIn } from './request.ts'

/** One request, as a route sees it. */
export interface Exchange {
  request: IncomingMessage
  response: ServerResponse
  path: string
  query: string
  /** Ends when the caller leaves, or when a shutdown can wait no longer. */
  signal: AbortSignal
  readBody(): Promise<Buffer>
}

export interface ProxyRoute {
  operation: string
  /** The shape of its errors. Without one they are the registry's problem documents. */
  protocol?: Protocol
  answer(services: Services, exchange: Exchange): Promise<void> | void
}

/** OpenAI's SDKs send a bearer token, and Anthropic's send `x-api-key`. */
function keyOf({ headers }: IncomingMessage): string {
  const bearer = /^bearer +(\S{1,512}) *$/i.exec(headers.authorization ?? '')?.[1]
  const key = bearer ?? (headers['x-api-key'] as string | undefined)
  return key || fail('UNAUTHENTICATED', "this needs a router's API key, as a bearer token or in x-api-key")
}

const modelRoute = (protocol: Protocol): ProxyRoute => ({
  operation: protocol.name,
  protocol,
  async answer(services, { request, response, query, signal, readBody }) {
    const taskId = taskIdOf(request.headers)
    response.setHeader('x-vouchlog-task', taskId)
    const caller = await services.callers.find(keyOf(request))
    const asked = readRequest(protocol, request.headers, query, await readBody())
    return new ModelCall(services, caller, asked, response, taskId).run(signal)
  },
})

/** It has the members of both OpenAI's and Anthropic's description of a model. */
const modelOf = (id: string): object => ({
  id,
  object: 'model',
  created: 0,
  owned_by: 'vouchlog',
  type: 'model',
  display_name: id,
  created_at: '1970-01-01T00:00:00Z',
})

async function models({ callers }: Services, { request, response, path }: Exchange): Promise<void> {
  const caller = await callers.find(keyOf(request))
  await callers.refresh(caller)
  const skills = [...caller.directory.skills.keys()]
  const named = unescapePath(path.slice('/v1/models/'.length))
  if (named && !skills.includes(named)) fail('UNKNOWN_SKILL', `no configured delegate has the skill ${quote(named)}`)
  const ends = { has_more: false, first_id: skills[0] ?? null, last_id: skills.at(-1) ?? null }
  send(response, 200, JSON.stringify(named ? modelOf(named) : { object: 'list', data: skills.map(modelOf), ...ends }))
}

const SCORE_MS = 5000

async function score({ callers }: Services, { request, response, readBody }: Exchange): Promise<void> {
  const caller = await callers.find(keyOf(request))
  const text = textIn(await readBody())
  requireFewValues(text)
  const input = parse(ROUTES.score.input, parseJson(text, 'the body'), 'the request', 'INVALID_REQUEST', true)
  const idempotencyKey = request.headers['idempotency-key'] as string | undefined
  async function forward(signal: AbortSignal): Promise<object> {
    // The call's report, and any earlier score of the same name, must be logged first.
    const isUp = (await caller.router.tryFlush()) && (await caller.scores.tryFlush())
    return isUp ? caller.client.score(input, { signal, idempotencyKey }) : fail('UNREACHABLE', 'the registry is down')
  }
  try {
    send(response, 200, JSON.stringify(await withTimeout(SCORE_MS, undefined, forward, 'the registry')))
  } catch (error) {
    if (isKeyRefused(error)) callers.forget(caller)
    if (!isRegistryDown(error) || !callers.isFresh(caller)) throw error
    const scores = input.scores ?? [parse(LateScore, input, 'the request')]
    for (const one of scores) caller.scores.add(one)
    send(response, 202, JSON.stringify({ queued: scores.length }))
  }
}

async function metrics({ callers, monitor }: Services, { request, response }: Exchange): Promise<void> {
  await callers.requireScraper(keyOf(request))
  send(response, 200, monitor.render(), { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' })
}

/** It does not ask the registry, because a balancer must go on sending calls here during an outage. */
const health: ProxyRoute = {
  operation: 'health',
  answer: (_, { response }) => send(response, 200, '{"status":"ready"}'),
}

const FIXED = new Map<string, ProxyRoute>([
  ...[chat, responses, messages].map((protocol) => [`POST /v1${protocol.path}`, modelRoute(protocol)] as const),
  ['POST /v1/scores', { operation: 'score', answer: score }],
  ['GET /metrics', { operation: 'metrics', answer: metrics }],
  ['GET /healthz', health],
  ['HEAD /healthz', health],
])

function notFound(_: Services, { request, path }: Exchange): never {
  const posts = [...FIXED.keys()].filter((route) => route.startsWith('POST')).join(', ')
  const advice = "The base URL ends in /v1 for OpenAI's SDKs, and has no /v1 for Anthropic's"
  return fail(
    'NOT_FOUND',
    `${request.method} ${quote(path)} is not served: the proxy has GET /v1/models, ${posts}. ${advice}`,
  )
}

export function routeOf({ method, headers }: IncomingMessage, path: string): ProxyRoute {
  const fixed = FIXED.get(`${method} ${path}`)
  if (fixed) return fixed
  const protocol = headers['anthropic-version'] ? messages : chat
  const isModels = method === 'GET' && /^\/v1\/models(\/|$)/.test(path)
  return isModels
    ? { operation: 'models', protocol, answer: models }
    : { operation: 'other', protocol, answer: notFound }
}
