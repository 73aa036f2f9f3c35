import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { deflateSync, inflateSync } from 'node:zlib'
import Sqlite from 'better-sqlite3'
import { decodeJwt } from 'jose'
import { describe, expect, onTestFinished, test } from 'vitest'
import { credential, kidOf, outsideIssuer, outsideKey } from '../support/outside-issuer.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, manualClock, startRegistry } from '../support/registry.ts'

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')
const withPayload = (jws, payload) => jws.replace(/\..*\./, `.${encode(payload)}.`)

async function setUp(options, issuerOptions) {
  const registry = await startRegistry(options)
  await registry.delegate('a')
  const lab = await outsideIssuer(registry, 'lab', issuerOptions)
  /** Submitting refuses it, and verifying gives the same verdict. */
  async function expectRefused(jws, code, cause) {
    await expectRefusal(registry, () => lab.submit({ jws }), code, cause)
    expect(await lab.verify({ jws })).toMatchObject({ valid: false, error: { code } })
  }
  return { registry, lab, expectRefused }
}

describe('credentials signed elsewhere', () => {
  test.each(['EdDSA', 'Ed25519', 'ES256'])(
    'an issuer joins with a pasted key and signs with %s, as its DID or its id',
    async (alg) => {
      const { registry, lab } = await setUp({}, { alg })
      const asDid = await lab.signed()
      expect(await lab.verify({ jws: asDid })).toMatchObject({ valid: true, status: 'not_logged' })
      await lab.submit({ jws: asDid })
      const asId = await lab.key.sign(credential('lab', { benchmark: 'other' }), { kid: 'key-1' })
      const raw = await registry.raw('POST', '/v1/credentials', `${asId}\n`, { 'content-type': 'application/vc+jwt' })
      expect(raw.status).toBe(201)
      const { lineage } = (await lab.rank({ skill: 'code' })).delegates[0]
      expect(lineage.attestations.map(({ jws }) => jws).sort()).toEqual([asDid, asId].sort())
      await expectRefusal(registry, () => lab.attest(claim('a', 0.5)), 'INVALID_REQUEST', /keeps its own key/)
    },
  )

  test('the received bytes are what is verified and kept', async () => {
    const { registry, lab } = await setUp()
    const odd = JSON.stringify(credential(lab.did, { quality_score: 'SCORE' }, { extra: [false, 0, '', 'é'] }), null, 3)
    const jws = await lab.key.sign(odd.replace('"SCORE"', '1e-6'), { kid: kidOf(lab.did) })
    const { id } = await lab.submit({ jws })
    await registry.restart()
    expect(await lab.getAttestation({ id })).toMatchObject({ jws, quality_score: 1e-6, status: 'counts' })
  })

  test('a retry gets the first answer, and other bytes under the same id a conflict', async () => {
    const { registry, lab } = await setUp()
    const jws = await lab.signed()
    const [first, second] = await Promise.all([lab.submit({ jws }), lab.submit({ jws })])
    expect(second).toEqual(first)
    const other = await lab.signed({ quality_score: 0.9 }, { id: first.id })
    await expectRefusal(registry, () => lab.submit({ jws: other }), 'CONFLICT', /already used/)
    await lab.revoke({ id: first.id, reason: 'mistake' })
    expect((await lab.verify({ jws: other })).error.code).toBe('CREDENTIAL_REVOKED')
  })

  test('a batch has a result for each, and a bad one fails alone', async () => {
    const { lab } = await setUp()
    const good = await lab.signed()
    const reply = await lab.submit({
      credentials: [good, 'not a jws', await lab.signed({ delegate_id: 'nobody' }), good],
    })
    expect(reply.results.map(({ status, error }) => error?.code ?? status)).toEqual([
      201,
      'INVALID_CREDENTIAL',
      'UNKNOWN_DELEGATE',
      201,
    ])
    expect(reply).toMatchObject({ accepted: 2, refused: 2 })
  })

  test("an issuer's own status list that cannot be read is not checked, and the verdict says so", async () => {
    const { lab } = await setUp()
    const jws = await lab.signed({}, { credentialStatus: { type: 'BitstringStatusListEntry', statusListIndex: '3' } })
    await lab.submit({ jws })
    expect((await lab.verify({ jws })).notes).toEqual([expect.stringMatching(/^Revocation was not checked/)])
  })
})

describe('bad credentials', () => {
  test('alg none', async () => {
    const { lab, expectRefused } = await setUp()
    await expectRefused(
      `${encode({ alg: 'none', typ: 'vc+jwt' })}.${encode(credential(lab.did))}.`,
      'UNSUPPORTED_ALGORITHM',
      /none/,
    )
  })

  test('changing any signed field', async () => {
    const { lab, expectRefused } = await setUp()
    const jws = await lab.signed()
    const signed = decodeJwt(jws)
    const subject = {
      delegate_id: 'b',
      model_version: 'v2',
      skill: 'law',
      claim_type: 'issuer_attested',
      benchmark: 'x',
      quality_score: 0.99,
      sample_size: 501,
    }
    const changes = [
      ...Object.entries(subject).map(([name, value]) => ({
        credentialSubject: { ...signed.credentialSubject, [name]: value },
      })),
      { id: 'urn:uuid:1' },
      { issuer: 'lab' },
      { validFrom: '2026-02-01T00:00:00Z' },
      { added: true },
    ]
    for (const change of changes)
      await expectRefused(withPayload(jws, { ...signed, ...change }), 'BAD_SIGNATURE', /was changed/)
  })

  test('a key named in a header confers no trust and causes no fetch', async () => {
    const { lab, expectRefused } = await setUp()
    const stranger = await outsideKey()
    let fetched = 0
    const keyServer = createServer((_, response) =>
      response.end(JSON.stringify({ keys: [stranger.jwk], n: fetched++ })),
    )
    await once(keyServer.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => keyServer.close())
    const url = `http://127.0.0.1:${keyServer.address().port}/`
    for (const header of [{ jwk: stranger.jwk }, { jku: url }, { x5u: url }]) {
      await expectRefused(
        await stranger.sign(credential(lab.did), { kid: kidOf(lab.did), ...header }),
        'BAD_SIGNATURE',
        /confers nothing/,
      )
    }
    expect(fetched).toBe(0)
  })

  test('an unknown key, an issuer outside its accreditation, and bad figures', async () => {
    const { lab, expectRefused } = await setUp({}, { accreditation: { claim_types: ['issuer_attested'], skills: '*' } })
    const stranger = await outsideIssuer(await startRegistry(), 'lab')
    await expectRefused(await stranger.signed(), 'UNKNOWN_KEY', /not an enrolled issuer/)
    await expectRefused(await lab.signed(), 'NOT_ACCREDITED', /externally_benchmarked/)
    await expectRefused(await lab.signed({ quality_score: 85 }), 'INVALID_CREDENTIAL', /quality_score/)
    await expectRefused(await lab.signed({ sample_size: 0 }), 'INVALID_CREDENTIAL', /sample_size/)
  })

  test('a small clock skew is tolerated; millisecond and far-future times are refused by name', async () => {
    const clock = manualClock()
    const { lab, expectRefused } = await setUp({ clock })
    expect((await lab.submit({ jws: await lab.signed({}, { validFrom: clock.iso(60_000) }) })).notes).toEqual([])
    await expectRefused(
      await lab.signed({}, { validFrom: clock.iso(86_400_000) }),
      'CREDENTIAL_NOT_YET_VALID',
      /validFrom/,
    )
    await expectRefused(await lab.signed({}, { iat: clock() }), 'INVALID_CREDENTIAL', /iat.*milliseconds/)
    await expectRefused(await lab.signed({}, { validUntil: clock.iso(-1) }), 'CREDENTIAL_EXPIRED', /expired/)
  })

  test("one issuer cannot put another's credential in the log", async () => {
    const { registry, lab } = await setUp()
    const [other, jws] = [await registry.issuer('other'), await lab.signed()]
    await expectRefusal(registry, () => other.submit({ jws }), 'FORBIDDEN', /only for itself/)
  })

  test('a score that was raised in the database is never served', async () => {
    const { registry, lab } = await setUp()
    const { log_index } = await lab.submit({ jws: await lab.signed() })
    // Past a full tile, so that start-up does not hash the entry again.
    await Promise.all(Array.from({ length: 130 }, (_, n) => registry.delegate(`d${n}`, { skill: 'other' })))
    await registry.stop()
    const database = new Sqlite(join(registry.settings.data, 'vouchlog.db'))
    const { last_index, data } = database.prepare('select * from bundles where last_index >= ?').get(log_index)
    const raised = String(inflateSync(data)).replace('"quality_score":0.8', '"quality_score":1')
    database.prepare('update bundles set data = ? where last_index = ?').run(deflateSync(raised), last_index)
    database.close()
    await registry.restart({ onError: () => {} })
    await expect(lab.rank({ skill: 'code' })).rejects.toThrow(`entry ${log_index} has been altered`)
  })
})
