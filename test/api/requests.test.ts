import { describe, expect, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.ts'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'

describe('bad requests', () => {
  const deep = `{"observations":${'['.repeat(100_000)}${']'.repeat(100_000)}}`
  test.each([
    ['GET', '/v1/rankings?skill=code&min_trsut=0.5', undefined, 400, /"min_trsut".*min_trust/],
    ['GET', '/v1/rankings?skill=code&min_trust=85', undefined, 400, /min_trust: must be from 0 to 1/],
    ['GET', '/v1/rankings?skill=code&min_trust=', undefined, 400, /min_trust: expected number/],
    ['GET', '/v1/rankings?skill=code&skill=law', undefined, 400, /more than once/],
    ['GET', '/v1/rankings?skill=code&strategy=best', undefined, 400, /strategy.*"quality"/],
    ['GET', '/v1/rankings?skill=code&issuer=nobody', undefined, 404, /nobody/],
    ['GET', '/v1/rankings?skill=code&delegates=a,nobody', undefined, 404, /nobody/],
    ['GET', '/v1/rankings?skill=code&as_of=2099-01-01T00:00:00Z', undefined, 400, /future/],
    ['GET', '/v1/rankings?skill=cod', undefined, 404, /skill "cod"/],
    ['GET', '/v1/rankings', undefined, 400, /skill is required/],
    ['GET', '/v1/delegates/%E0%A4%A', undefined, 404, /no delegate/],
    ['GET', '/v1/nothing', undefined, 404, /no route/],
    ['DELETE', '/v1/principals/a', undefined, 405, /takes GET, PATCH/],
    ['POST', '/v1/observations?dry_run=true', '{}', 400, /"dry_run"/],
    ['POST', '/v1/observations', 'task=1&score=1', 400, /not JSON/],
    ['POST', '/v1/observations', Uint8Array.of(0x7b, 0xff, 0x7d), 400, /not UTF-8/],
    ['POST', '/v1/observations', '[]', 400, /JSON object/],
    ['POST', '/v1/observations', deep, 400, /too deep/],
    ['POST', '/v1/observations', ' '.repeat(LIMITS.bodyBytes + 1), 413, /over the limit/],
  ])('%s %s (%#) gets a problem that is an LdpError', async (method, path, body, status, cause) => {
    const registry = await startRegistry()
    await registry.delegate('a')
    const size = await registry.size()
    const reply = await registry.raw(method, path, body)
    expect(reply.headers.get('content-type')).toBe('application/problem+json')
    expect(reply.body).toMatchObject({ status, message: expect.stringMatching(cause), retryable: false })
    expect(Object.keys(reply.body)).toEqual(expect.arrayContaining(['type', 'title', 'code', 'category', 'severity']))
    expect([reply.status, await registry.size()]).toEqual([status, size])
  })

  test('a body of unknown length is read, up to the same limit', async () => {
    const registry = await startRegistry()
    const send = (text) =>
      fetch(`${registry.url()}/v1/principals`, {
        method: 'POST',
        headers: { authorization: `Bearer ${registry.admin.apiKey}` },
        body: new Blob([text]).stream(),
        duplex: 'half',
      })
    expect((await send('\ufeff{"id":"r","role":"router","owner":null}')).status).toBe(201)
    expect((await send(' '.repeat(LIMITS.bodyBytes + 1))).status).toBe(413)
  })
})

describe('Idempotency-Key', () => {
  test('a retry gets the first answer: at once, later, and after a restart, for 24 hours', async () => {
    const clock = manualClock()
    const registry = await startRegistry({ clock })
    const issuer = await registry.issuer('i')
    await registry.delegate('a')
    const attest = () => issuer.attest(claim('a', 0.5), { idempotencyKey: 'k' })
    const [first, second] = await Promise.all([attest(), attest()])
    expect(second).toEqual(first)
    await registry.restart()
    clock.advance(LIMITS.idempotencyMs - 1000)
    expect(await attest()).toEqual(first)
    clock.advance(2000)
    expect((await attest()).id).not.toBe(first.id)
  })

  test('an enrolment and a decision are answered again in full', async () => {
    const registry = await startRegistry()
    await registry.delegate('a')
    const enrol = () => registry.admin.enrol({ id: 'r', role: 'router' }, { idempotencyKey: '"one"' })
    const decide = () => registry.admin.decide({ skill: 'code' }, { idempotencyKey: 'two' })
    expect([await enrol(), await decide()]).toEqual([await enrol(), await decide()])
  })

  test('belongs to its caller, and to one request', async () => {
    const registry = await startRegistry()
    await registry.delegate('a')
    const router = await registry.enrol('r', 'router')
    const observe = (client) => client.observe({ observations: reports('a', 1, 1) }, { idempotencyKey: 'k' })
    for (const client of [router, registry.admin]) expect((await observe(client)).accepted).toBe(1)
    await expect(observe(router)).rejects.toMatchObject({ code: 'IDEMPOTENCY_KEY_REUSED', status: 422 })
  })
})
