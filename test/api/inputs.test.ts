// What other programs send is accepted, and what an audit could not read is never logged.
import { decodeJwt } from 'jose'
import { expect, test } from 'vitest'
import { audit, scene } from '../routing/support.ts'
import { credential, outsideIssuer } from '../support/outside-issuer.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim } from '../support/registry.ts'

const nested = (depth) => (depth === 0 ? 1 : { inner: nested(depth - 1) })

test('what an audit would refuse is refused at the door', async () => {
  const { registry, lab, router, register } = await scene()
  const attest = (more) => () => lab.attest(claim('a', 0.5, more))
  const decide = (more) => () => router.decide({ skill: 'code', ...more })
  for (const refused of [
    [attest({ valid_until: '9999-12-31T23:59:59-05:00' }), 'INVALID_REQUEST', /valid_until: .*0000 to 9999/],
    [attest({ valid_from: '0000-01-01T00:00:00+05:00' }), 'INVALID_REQUEST', /valid_from: .*0000 to 9999/],
    [attest({ evidence: nested(63) }), 'INVALID_CREDENTIAL', /^evidence: .*too deep/],
    [decide({ delegates: Array(501).fill('a,b') }), 'INVALID_REQUEST', /delegates: names 1002/],
    [decide({ exclude: Array(501).fill('a,b') }), 'INVALID_REQUEST', /exclude: names 1002/],
    [decide({ exclude: ['typo'] }), 'UNKNOWN_DELEGATE', /exclude: .*"typo"/],
  ]) {
    await expectRefusal(registry, ...refused)
  }
  await expect(register({ trust_bounds: { max_duration_seconds: 1e13 } })).rejects.toMatchObject({
    status: 400,
    message: expect.stringMatching(/max_duration/),
  })
  await attest({ valid_until: '9999-12-31T23:59:59Z', evidence: nested(60) })()
  expect(await decide({ exclude: ['a,new'] })()).toMatchObject({ delegate_id: 'b' })
  expect(await audit(registry)).toMatchObject({ ok: true })
})

test("a did:key issuer may use any kid but another DID's", async () => {
  const { registry, lab } = await scene()
  const outside = await outsideIssuer(registry, 'outside')
  const submit = async (kid) => outside.submit({ jws: await outside.key.sign(credential(outside.did), { kid }) })
  for (const kid of [undefined, 'k1', '#key-1', outside.did, `${outside.did}#key-1`]) await submit(kid)
  await expectRefusal(registry, () => submit(`${lab.did}#key-1`), 'INVALID_CREDENTIAL', /another DID/)
  expect(await audit(registry)).toMatchObject({ ok: true })
})

test('reasonable spellings are understood', async () => {
  const { registry, lab, report, hop } = await scene()
  const signed = async (more) => decodeJwt((await lab.attest(claim('a', 0.5, more))).jws)
  const url = 'https://lab.example/run/7'
  expect((await signed({ evidence: url })).evidence).toEqual([{ type: 'Evidence', id: url }])
  expect((await signed({ evidence: ['Nightly: run 7', { seed: 1 }] })).evidence).toEqual([
    { type: 'Evidence', description: 'Nightly: run 7' },
    { type: 'Evidence', seed: 1 },
  ])
  // A schema is compiled once it is in steady use.
  for (let use = 0; use < 101; use++) {
    expect((await signed({ valid_from: '2027-01-01t10:00:00z' })).validFrom).toBe('2027-01-01T10:00:00.000Z')
  }

  await report({ score: 0, error: { code: 'WRONG', retryable: false } })
  expect(await hop()).toMatchObject({ score: 0, error: 'WRONG' })

  await registry.enrol('plain', 'router', { skills: [] })
  await registry.issuer('any', { accreditation: { claim_types: '*', skills: '*' } })
  await registry.admin.amend({ id: 'lab', accreditation: { claim_types: ['*'], skills: ['code'] } })
  for (const id of ['any', 'lab']) {
    const { accreditation } = await registry.admin.getPrincipal({ id })
    expect(accreditation.claim_types).toEqual(['issuer_attested', 'externally_benchmarked'])
  }

  const { log_index } = await registry.delegate('a', { weights_fingerprint: '', endpoint: '' })
  expect((await registry.admin.getEntry({ index: log_index })).leaf).not.toMatch(/fingerprint|endpoint/)
  expect(await audit(registry)).toMatchObject({ ok: true })
})
