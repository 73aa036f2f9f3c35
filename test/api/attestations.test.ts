import { decodeJwt } from 'jose'
import { describe, expect, test } from 'vitest'
import { verifyWithDidJwt } from '../support/outside-verifiers.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, manualClock, order, reports, startRegistry } from '../support/registry.ts'

async function setUp(options) {
  const registry = await startRegistry(options)
  for (const id of ['a', 'b']) await registry.delegate(id)
  const ranked = async (id) => (await registry.admin.rank({ skill: 'code', delegates: [id] })).delegates[0]
  return { registry, issuer: await registry.issuer('i'), ranked }
}

describe('issuing', () => {
  test('gives a credential that anyone can check, with its own status list index', async () => {
    const { issuer } = await setUp()
    const evidence = [{ type: 'Run', passed: false, errors: 0, note: '', by: 'Zoë', tolerance: 1e-6 }]
    const issued = await Promise.all(['a', 'b'].map((id) => issuer.attest(claim(id, 0.792, { evidence }))))
    await verifyWithDidJwt(issued[0].jws)
    const [one, two] = issued.map(({ jws }) => decodeJwt(jws))
    expect(one).toMatchObject({
      id: issued[0].id,
      issuer: issuer.did,
      iss: issuer.did,
      evidence,
      credentialSubject: { ...claim('a', 0.792), model_version: 'v1' },
    })
    expect(one.credentialStatus.statusListIndex).not.toBe(two.credentialStatus.statusListIndex)
    expect(await issuer.verify({ jws: issued[0].jws })).toMatchObject({
      valid: true,
      status: 'counts',
      log_index: issued[0].log_index,
    })
  })

  test('an admin signs for a hosted issuer, and the log records who acted', async () => {
    const { registry } = await setUp()
    const { log_index } = await registry.admin.attest(claim('a', 0.5, { issuer: 'i' }))
    expect(await registry.admin.getEntry({ index: log_index })).toMatchObject({ by: 'admin', issuer: 'i' })
    await expectRefusal(registry, () => registry.admin.attest(claim('a', 0.5)), 'INVALID_REQUEST', /issuer is required/)
    const other = await registry.issuer('other')
    await expectRefusal(registry, () => other.attest(claim('a', 0.5, { issuer: 'i' })), 'FORBIDDEN', /only for itself/)
  })

  test('an issuer stays within its accreditation, by tier and by skill, and narrowing it applies to the past', async () => {
    const { registry, ranked } = await setUp()
    await registry.delegate('c', { skill: 'law' })
    const narrow = await registry.issuer('narrow', {
      accreditation: { claim_types: ['issuer_attested'], skills: ['code'] },
    })
    const attested = { claim_type: 'issuer_attested' }
    await expectRefusal(registry, () => narrow.attest(claim('a', 0.5)), 'NOT_ACCREDITED', /externally_benchmarked/)
    await expectRefusal(
      registry,
      () => narrow.attest(claim('c', 0.5, { ...attested, skill: 'law' })),
      'NOT_ACCREDITED',
      /"law"/,
    )
    const { jws } = await narrow.attest(claim('a', 0.5, attested))
    await registry.admin.amend({ id: 'narrow', accreditation: { claim_types: ['issuer_attested'], skills: ['law'] } })
    expect((await ranked('a')).trust_score).toBeNull()
    expect((await narrow.verify({ jws })).error.code).toBe('NOT_ACCREDITED')
  })

  test.each([
    [{ quality_score: 85 }, 'INVALID_REQUEST', /quality_score: must be from 0 to 1/],
    [{ sample_size: 0 }, 'INVALID_REQUEST', /sample_size: must be at least 1/],
    [{ sample_size: null }, 'INVALID_REQUEST', /sample_size is required/],
    [{ benchmark: null }, 'INVALID_REQUEST', /benchmark is required/],
    [{ claim_type: 'runtime_observed' }, 'INVALID_REQUEST', /claim_type/],
    [{ delegate_id: 'nobody' }, 'UNKNOWN_DELEGATE', /nobody/],
    [{ skill: 'law' }, 'UNKNOWN_SKILL', /law/],
    [{ valid_from: '2099-01-01T00:00:00Z' }, 'CREDENTIAL_NOT_YET_VALID', /validFrom/],
    [{ valid_until: '2020-01-01T00:00:00Z' }, 'CREDENTIAL_EXPIRED', /2020/],
    [{ evidence: { log: 'x'.repeat(40_000) } }, 'TOO_LARGE', /link to large evidence/],
    [{ from_observations: {} }, 'INVALID_REQUEST', /not both/],
  ])('bad claim %# is refused', async (bad, code, cause) => {
    const { registry, issuer } = await setUp()
    await expectRefusal(registry, () => issuer.attest(claim('a', 0.5, bad)), code, cause)
  })

  test('a credential for one delegate, skill or version does nothing for another', async () => {
    const { registry, issuer, ranked } = await setUp()
    await registry.admin.amend({ id: 'a', skills: ['law'] })
    await issuer.attest(claim('a', 0.9, { skill: 'law' }))
    await issuer.attest(claim('a', 0.9, { model_version: 'v0' }))
    await issuer.attest(claim('b', 0.9))
    expect((await ranked('a')).trust_score).toBeNull()
  })
})

describe('which attestation counts', () => {
  test('the latest by validFrom supersedes, and revoking it brings back the one before', async () => {
    const { issuer, ranked } = await setUp()
    const dated = (score, month) => issuer.attest(claim('a', score, { valid_from: `2026-${month}-01T00:00:00Z` }))
    const [march, may, april] = [await dated(0.3, '03'), await dated(0.5, '05'), await dated(0.4, '04')]
    expect(april.notes).toEqual([expect.stringContaining(may.id)])
    expect((await ranked('a')).lineage).toMatchObject({ attestations: [{ id: may.id, jws: may.jws }] })
    expect((await ranked('a')).lineage.excluded).toContainEqual(
      expect.objectContaining({ log_index: march.log_index, reason: 'superseded' }),
    )
    expect(await issuer.verify({ jws: march.jws })).toMatchObject({
      valid: true,
      status: 'superseded',
      superseded_by: may.id,
    })

    for (const [revoked, next] of [
      [may, april],
      [april, march],
      [march, { id: null }],
    ]) {
      expect((await issuer.revoke({ id: revoked.id, reason: 'bad harness' })).now_counts).toBe(next.id)
    }
    expect((await ranked('a')).trust_score).toBeNull()
    expect((await issuer.listAttestations({ status: 'revoked' })).attestations).toHaveLength(3)
  })

  test('with a warm cache, the next query after a revocation or an expiry leaves the credential out', async () => {
    const clock = manualClock()
    const { registry, issuer } = await setUp({ clock })
    await registry.delegate('c')
    const expiring = await issuer.attest(claim('a', 0.9, { valid_until: clock.iso(500) }))
    const revoked = await issuer.attest(claim('b', 0.8))
    await issuer.attest(claim('c', 0.5))
    const leader = async () => order(await issuer.rank({ skill: 'code' }))[0]
    clock.advance(499)
    expect([await leader(), await leader()]).toEqual(['a', 'a'])
    clock.advance(1)
    expect([await leader(), await leader()]).toEqual(['b', 'b'])
    await issuer.revoke({ id: revoked.id, reason: 'mistake' })
    expect(await leader()).toBe('c')
    expect((await issuer.verify({ jws: expiring.jws })).error.code).toBe('CREDENTIAL_EXPIRED')
    expect((await issuer.verify({ jws: revoked.jws })).error.code).toBe('CREDENTIAL_REVOKED')
    expect((await issuer.verify({ jws: revoked.jws, log_size: revoked.log_index + 1 })).valid).toBe(true)
  })

  test("revocation is final, is the issuer's own to make, and a repeat gets the first answer", async () => {
    const { registry, issuer } = await setUp()
    const { id, jws } = await issuer.attest(claim('a', 0.9))
    const other = await registry.issuer('other')
    await expectRefusal(registry, () => other.revoke({ id, reason: 'rival' }), 'FORBIDDEN', /only for itself/)
    await expectRefusal(registry, () => issuer.revoke({ id: 'urn:uuid:0', reason: 'x' }), 'NOT_FOUND', /urn:uuid:0/)
    const revocation = await issuer.revoke({ id, reason: 'mistake' })
    expect(await issuer.revoke({ id, reason: 'mistake' })).toEqual(revocation)
    expect((await issuer.submit({ jws })).notes).toEqual([expect.stringMatching(/revoked/)])
    expect((await issuer.getAttestation({ id })).status).toBe('revoked')
  })
})

describe('from observations', () => {
  const computed = (from_observations = {}) => ({
    delegate_id: 'a',
    skill: 'code',
    claim_type: 'issuer_attested',
    from_observations,
  })

  test('states what independent sources saw, with late scores in place of early ones', async () => {
    const { registry, issuer, ranked } = await setUp()
    const [router, self] = [await registry.enrol('r', 'router'), await registry.enrol('a', 'delegate')]
    const early = reports('a', 40, 1)
    await router.observe({ observations: early })
    await router.observe({ observations: early.slice(0, 10).map((task) => ({ ...task, score: 0 })) })
    await self.observe({ observations: reports('a', 500, 1) })
    const before = await ranked('a')
    const { jws, quality_score } = await issuer.attest(computed())
    expect(quality_score).toBeCloseTo(0.75)
    expect(decodeJwt(jws).evidence).toMatchObject([
      { self_reported_share: 0, sources: [{ source: 'r', count: 40, mean: 0.75 }] },
    ])
    // No task weighs twice.
    const after = await ranked('a')
    expect(after.claim_type).toBe('issuer_attested')
    expect(after.quality.high - after.quality.low).toBeGreaterThan(0.95 * (before.quality.high - before.quality.low))
  })

  test('with nothing eligible it is refused and says why; self-reports count only when asked for, and are declared', async () => {
    const clock = manualClock()
    const { registry, issuer } = await setUp({ clock })
    await registry.admin.observe({ observations: reports('a', 10, 1) })
    clock.advance(60_000)
    const since = clock.iso()
    await (await registry.enrol('a', 'delegate')).observe({ observations: reports('a', 10, 0.5) })
    await expectRefusal(registry, () => issuer.attest(computed({ since })), 'NO_EVIDENCE', /self/)
    const { jws } = await issuer.attest(computed({ since, include_self_reported: true }))
    expect(decodeJwt(jws)).toMatchObject({
      credentialSubject: { quality_score: 0.5 },
      evidence: [{ self_reported_share: 1 }],
    })
    const asBenchmark = { ...computed(), claim_type: 'externally_benchmarked', benchmark: 'x' }
    await expectRefusal(registry, () => issuer.attest(asBenchmark), 'INVALID_REQUEST', /issuer_attested only/)
  })
})
