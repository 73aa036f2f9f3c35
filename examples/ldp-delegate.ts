// A small LDP delegate on loopback, for examples and tests.

import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { serve } from '@hono/node-server'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { LdpError, quote } from '../src/protocol/errors.ts'
import type { IdentityCard, Provenance } from '../src/protocol/ldp/documents.ts'
import {
  type BodyOf,
  type Envelope,
  envelope,
  type MessageBody,
  PAYLOAD_MODES,
  readEnvelope,
} from '../src/protocol/ldp/messages.ts'
import { LIMITS } from '../src/protocol/limits.ts'
import { DEFAULT_TRUST_DOMAIN } from '../src/protocol/values.ts'

export interface Work {
  output: unknown
  /** Usage, lineage and the like. The delegate fills in who, which model and when. */
  provenance?: Provenance
}

export interface DelegateOptions {
  card: IdentityCard & { delegate_id: string }
  /** Does a task. To fail it, throw; an LdpError keeps its category and partial output. */
  handle(task: BodyOf<'TASK_SUBMIT'>): Work | Promise<Work>
}

export interface RunningDelegate {
  endpoint: string
  /** The card as it is served, with the endpoint. */
  card: IdentityCard & { delegate_id: string }
  close(): Promise<void>
}

export async function startDelegate({ card: given, handle }: DelegateOptions): Promise<RunningDelegate> {
  const domain = given.trust_domain ?? { name: DEFAULT_TRUST_DOMAIN }
  const sessions = new Set<string>()

  function propose({ config }: BodyOf<'SESSION_PROPOSE'>): MessageBody {
    const theirs = config.trust_domain ?? DEFAULT_TRUST_DOMAIN
    if (theirs !== domain.name && !(domain.allow_cross_domain && domain.trusted_peers?.includes(theirs))) {
      const reason = `${quote(domain.name)} does not trust the domain ${quote(theirs)}`
      const error = new LdpError({ code: 'SESSION_REJECTED', category: 'policy', message: reason })
      return { type: 'SESSION_REJECT', reason, error: { ...error.toJSON() } }
    }
    const session_id = crypto.randomUUID()
    sessions.add(session_id)
    const negotiated_mode = config.preferred_payload_modes?.find((mode) => PAYLOAD_MODES.includes(mode)) ?? 'text'
    return { type: 'SESSION_ACCEPT', session_id, negotiated_mode }
  }

  async function perform(task: BodyOf<'TASK_SUBMIT'>, { session_id, payload_mode }: Envelope): Promise<MessageBody> {
    try {
      if (!sessions.has(session_id)) {
        throw new LdpError({ code: 'UNKNOWN_SESSION', category: 'session', message: 'propose a session first' })
      }
      const work = await handle(task)
      const provenance: Provenance = {
        produced_by: given.delegate_id,
        model_version: given.model_version,
        payload_mode_used: payload_mode,
        verified: false,
        session_id,
        timestamp: new Date().toISOString(),
        contract_violations: [],
        verification_status: 'unverified',
        evidence: [],
        lineage: [],
        ...work.provenance,
      }
      return { type: 'TASK_RESULT', task_id: task.task_id, output: work.output, provenance }
    } catch (thrown) {
      const error =
        thrown instanceof LdpError
          ? thrown
          : new LdpError({ code: 'TASK_EXECUTION_ERROR', category: 'runtime', message: (thrown as Error).message })
      return { type: 'TASK_FAILED', task_id: task.task_id, error: { ...error.toJSON() } }
    }
  }

  async function answer(message: Envelope): Promise<MessageBody> {
    const { body } = message
    if (body.type === 'HELLO') return { type: 'CAPABILITY_MANIFEST', capabilities: given.capabilities }
    if (body.type === 'SESSION_PROPOSE') return propose(body)
    if (body.type === 'TASK_SUBMIT') return perform(body, message)
    if (body.type !== 'SESSION_CLOSE') throw new Error(`a delegate does not take ${body.type}`)
    sessions.delete(message.session_id)
    return { type: 'SESSION_CLOSE', reason: 'acknowledged' }
  }

  const app = new Hono()
    .on('GET', ['/ldp/identity', '/.well-known/ldp-identity'], (context): Response => context.json(card))
    .post('/ldp/messages', bodyLimit({ maxSize: LIMITS.bodyBytes }), async (context): Promise<Response> => {
      const message = readEnvelope(await context.req.text(), 'the message')
      const body = await answer(message)
      const session_id = body.type === 'SESSION_ACCEPT' ? body.session_id : message.session_id
      const route = { from: given.delegate_id, to: message.from, session_id, payload_mode: message.payload_mode }
      return Response.json(envelope(route, body, { id: crypto.randomUUID(), now: Date.now() }))
    })
    .onError((error, context): Response => context.json({ message: error.message }, 400))

  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false }) as Server
  await once(server, 'listening')
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const card: RunningDelegate['card'] = {
    name: given.delegate_id,
    model_family: 'example',
    context_window: 128_000,
    supported_payload_modes: PAYLOAD_MODES,
    metadata: {},
    ...given,
    trust_domain: domain,
    endpoint,
  }

  async function close(): Promise<void> {
    server.close()
    server.closeAllConnections()
    await once(server, 'close')
  }
  return { endpoint, card, close }
}
