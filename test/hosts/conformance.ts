// What every host must do. `start` gives a new, empty registry with `url()` and `restart()`.
import { expect, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.ts'
import { expectAuditToPass, wholeLog } from '../durability/checks.ts'
import { outsideIssuer } from '../support/outside-issuer.ts'
import { statusWithDigitalBazaar, verifyWithDidJwt, verifyWithSigstore } from '../support/outside-verifiers.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, order, reports } from '../support/registry.ts'
import { adminKey, publicUrl } from './support.ts'

const AWKWARD = `o'brien/"模型" \\{a,b} 🦉 NULL`
const MEASURED = { valid_from: '2026-01-01T00:00:00Z' }

/** A history with most kinds of entry, the same wherever it is played. */
export async function playHistory(registry) {
  const [lab, router, outsider] = [
    await registry.issuer('lab'),
    await registry.enrol('router', 'router'),
    await outsideIssuer(registry, 'outsider'),
  ]
  const rates = { strong: 0.9, [AWKWARD]: 0.7, boaster: 0.3 }
  for (const [id, rate] of Object.entries(rates)) {
    await registry.delegate(id, { claims: id === 'boaster' ? 0.99 : rate })
    await lab.attest(claim(id, rate, MEASURED))
    await outsider.submit({ jws: await outsider.signed({ delegate_id: id, quality_score: rate - 0.02 }) })
    await router.observe({ observations: reports(id, 200, rate, { latency_ms: 1000 * rate, cost_usd: rate / 100 }) })
  }
  await registry.delegate('unknown')
  const { id } = await lab.attest(claim('boaster', 1, { benchmark: 'leaked', ...MEASURED }))
  const revocation = await lab.revoke({ id, reason: 'names a person' })
  await router.decide({ skill: 'code', task_id: 'routed' })
  return { lab, router, revocation }
}

export function conformance(start) {
  test('ranks a history, proves its entries, and passes an audit before and after a restart', async () => {
    const registry = await start()
    const { admin } = registry
    const { lab, revocation } = await playHistory(registry)
    const ranking = await admin.rank({ skill: 'code' })
    expect(order(ranking)).toEqual(['strong', AWKWARD, 'boaster', 'unknown'])

    expect(await admin.getEntry({ index: revocation.log_index })).toMatchObject({ annex: { reason: 'names a person' } })
    await admin.erase({ index: revocation.log_index })
    await lab.attest(claim('unknown', 0.99))
    const [key, checkpoint] = [await admin.logKey(), await admin.checkpoint()]
    expect(key).toMatch(/^trust\.example\.com\/log\+/)
    await expectAuditToPass(registry.url(), adminKey)

    await registry.restart()
    expect([await admin.logKey(), await admin.checkpoint()]).toEqual([key, checkpoint])
    expect(await admin.rank({ skill: 'code', as_of: ranking.as_of, log_size: ranking.log_size })).toEqual(ranking)
    expect(await admin.getEntry({ index: revocation.log_index })).toMatchObject({ erased: true })
    expect(JSON.stringify(await admin.annexes({ from: 0, to: 1000 }))).not.toContain('names a person')
    for (const index of [0, 255, 256, revocation.log_index]) {
      const { leaf } = await admin.getEntry({ index })
      expect(verifyWithSigstore(await admin.getProof({ index }), leaf, key).index).toBe(index)
    }
    await lab.attest(claim('unknown', 0.5))
    await expectAuditToPass(registry.url(), adminKey)
  })

  test('a revocation and a replaced key show in the next answer', async () => {
    const registry = await start()
    const lab = await registry.issuer('lab')
    await registry.delegate('a')
    const { id, jws } = await lab.attest(claim('a', 0.8))
    const { statusListCredential, statusListIndex } = (await verifyWithDidJwt(jws)).credentialStatus
    expect(statusListCredential).toBe(`${publicUrl}/v1/status-lists/0?issuer=${lab.did}`)
    const standing = async () => {
      const { credentialSubject } = await verifyWithDidJwt(await lab.statusList({ list: 0, issuer: lab.did }))
      return [
        (await lab.verify({ jws })).valid,
        (await lab.rank({ skill: 'code' })).delegates[0].trust_score !== null,
        !(await statusWithDigitalBazaar(credentialSubject.encodedList, Number(statusListIndex))),
      ]
    }
    expect(await standing()).toEqual([true, true, true])
    await lab.revoke({ id, reason: 'mistaken' })
    expect(await standing()).toEqual([false, false, false])

    const { api_key } = await lab.replaceApiKey({ id: 'lab' })
    await expectRefusal(registry, () => lab.whoami(), 'UNAUTHENTICATED', /replaced/)
    expect(await registry.as(api_key).whoami()).toMatchObject({ id: 'lab' })
  })

  test('a retry gets the first answer, a repeat is a duplicate, and a refusal leaves nothing', async () => {
    const registry = await start()
    const { admin } = registry
    await registry.delegate('a')
    const observations = reports('a', 3, 1)
    const send = (input) => admin.observe(input, { idempotencyKey: 'once' })
    const [first, second] = await Promise.all([send({ observations }), send({ observations })])
    await registry.restart()
    expect([second, await send({ observations })]).toEqual([first, first])
    expect(await admin.observe({ observations })).toMatchObject({ accepted: 0, duplicates: 3 })
    expect(await admin.observe({ observations: [{ ...observations[0], score: 0 }] })).toMatchObject({ replaced: 1 })

    await expectRefusal(registry, () => send({ observations: reports('a', 1, 1) }), 'IDEMPOTENCY_KEY_REUSED', /differ/)
    const mixed = [...reports('a', 5, 1), ...reports('nobody', 1, 1)]
    await expectRefusal(registry, () => admin.observe({ observations: mixed }), 'UNKNOWN_DELEGATE', /\[5\]/)
    const outsider = await outsideIssuer(registry, 'outsider', { alg: 'ES256' })
    const [good, other] = [await outsider.signed(), await outsider.signed()]
    const forged = good.replace(/[^.]+$/, other.split('.')[2])
    await expectRefusal(registry, () => outsider.submit({ jws: forged }), 'BAD_SIGNATURE', /signature/)
    expect(await outsider.submit({ jws: good })).toHaveProperty('log_index')
  })

  test('concurrent writes each get an index of their own, and text comes back as it was sent', async () => {
    const registry = await start()
    await registry.delegate(AWKWARD)
    const message = `${AWKWARD}\u0000\u001e\n\ud800`
    const observe = (n) =>
      registry.admin.observe({
        observations: [{ task_id: `${AWKWARD} ${n}`, delegate_id: AWKWARD, skill: 'code', error: message }],
      })
    const replies = await Promise.all(Array.from({ length: 40 }, (_, n) => observe(n)))
    const log = await wholeLog(registry.admin)
    for (const [n, { log_index }] of replies.entries()) {
      expect(log[log_index]).toMatchObject({ task_id: `${AWKWARD} ${n}`, annex: { message } })
    }
    const query = { id: AWKWARD, kind: 'observation', order: 'newest', limit: 7 }
    const { entries } = await registry.admin.delegateHistory(query)
    expect(entries.map(({ log_index }) => log.length - log_index)).toEqual([1, 2, 3, 4, 5, 6, 7])
    const lineage = await registry.raw('GET', `/v1/tasks/${encodeURIComponent(`${AWKWARD} 7`)}/lineage`)
    expect(JSON.stringify(lineage.body)).toContain(`"log_index":${replies[7].log_index}`)
  })

  test('takes the largest batches, and starts again from a snapshot with the same answers', async () => {
    const registry = await start()
    const { admin } = registry
    await registry.delegate('a')
    const batch = () => admin.observe({ observations: reports('a', 1000, 0.6) })
    await Promise.all(Array.from({ length: 6 }, batch))
    const ranking = await admin.rank({ skill: 'code' })
    expect(ranking.delegates[0].lineage.observations).toMatchObject([{ count: 6000 }])
    await batch()
    await registry.restart()
    expect(await admin.rank({ skill: 'code', as_of: ranking.as_of, log_size: ranking.log_size })).toEqual(ranking)
    await expectAuditToPass(registry.url(), adminKey)
  })

  test('serves its probes, metrics, console and errors, and signs a checkpoint unasked', async () => {
    const registry = await start()
    const { admin, raw } = registry
    const { log_index } = await admin.enrol({ id: 'auditor', role: 'auditor' })
    await expect
      .poll(() => admin.metrics(), { timeout: 20_000 })
      .toContain(`\nvouchlog_checkpoint_entries ${log_index + 1}\n`)
    expect(await admin.metrics()).toContain('vouchlog_requests_total{operation="enrol",status="201"} 1\n')
    expect([await admin.live(), await admin.health()]).toMatchObject([{ status: 'alive' }, { status: 'ready' }])
    expect((await raw('GET', '/')).body).toContain('<title>Vouchlog</title>')

    const large = JSON.stringify({ observations: reports('a', 1000, 1) })
    const refused = await raw('POST', '/v1/observations', large, { authorization: 'Bearer no', 'x-request-id': 'r-1' })
    expect([refused.status, refused.body.code]).toEqual([401, 'UNAUTHENTICATED'])
    expect(refused.headers.get('x-request-id')).toBe('r-1')
    expect((await raw('POST', '/v1/observations', '{')).body.code).toBe('INVALID_JSON')
    const sendInChunks = async (text) => {
      const init = { method: 'POST', headers: { authorization: `Bearer ${adminKey}` }, duplex: 'half' }
      return (await fetch(`${registry.url()}/v1/principals`, { ...init, body: new Blob([text]).stream() })).status
    }
    expect(await sendInChunks('{"id":"streamed","role":"router"}')).toBe(201)
    expect(await sendInChunks(' '.repeat(LIMITS.bodyBytes + 100_000))).toBe(413)
    expect((await raw('GET', '/v1/nothing')).status).toBe(404)
  })
}
