import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { pages } from '../../src/client/index.ts'
import { outsideKey } from '../support/outside-issuer.ts'
import { expectRefusal } from '../support/refusal.ts'
import { BOTH_TIERS, claim, order, reports, startRegistry } from '../support/registry.ts'

describe('enrolment', () => {
  test('each role gets a key that works, and owns itself in the default domain', async () => {
    const registry = await startRegistry()
    for (const role of ['admin', 'issuer', 'router', 'delegate', 'auditor']) {
      const party = await registry.enrol(`a ${role}`, role, role === 'issuer' ? { accreditation: BOTH_TIERS } : {})
      expect(await party.whoami()).toMatchObject({ id: party.id, role, owner: party.id, trust_domain: 'default' })
    }
  })

  test('ids are opaque text', async () => {
    const registry = await startRegistry()
    for (const id of ['org/model:v1.2 beta', '100%', '%2F', 'a?b#c', 'naïve-模型', '__proto__', 'a+b', '$&']) {
      await registry.delegate(id)
      expect((await registry.admin.getCard({ id })).delegate_id).toBe(id)
      expect(order(await registry.admin.rank({ skill: 'code', delegates: [id] }))).toEqual([id])
    }
  })

  test('refuses what does not fit the role, and a taken id', async () => {
    const registry = await startRegistry()
    await registry.enrol('r', 'router')
    const enrol = (body) => () => registry.admin.enrol(body)
    await expectRefusal(registry, enrol({ id: 'r', role: 'auditor' }), 'CONFLICT', /already enrolled/)
    await expectRefusal(registry, enrol({ id: 'i', role: 'issuer' }), 'INVALID_REQUEST', /accreditation is required/)
    await expectRefusal(registry, enrol({ id: 'x', role: 'router', skills: ['a'] }), 'INVALID_REQUEST', /for delegates/)
    await expectRefusal(registry, enrol({ id: 'x', role: 'owner' }), 'INVALID_REQUEST', /role.*"router"/)
    await expectRefusal(registry, enrol({ id: 'a\nb', role: 'router' }), 'INVALID_REQUEST', /control characters/)
    await expectRefusal(registry, enrol({ id: '..', role: 'router' }), 'INVALID_REQUEST', /choose another/)
  })

  test('refuses a weak, private or shared public key', async () => {
    const registry = await startRegistry()
    const { jwk } = await outsideKey()
    await registry.issuer('first', { public_jwk: jwk })
    const identityPoint = Buffer.concat([Buffer.of(1), Buffer.alloc(31)]).toString('base64url')
    const enrol = (public_jwk) => () => registry.issuer('second', { public_jwk })
    await expectRefusal(registry, enrol({ ...jwk, x: identityPoint }), 'WEAK_KEY', /public_jwk/)
    await expectRefusal(registry, enrol({ ...jwk, d: jwk.x }), 'INVALID_KEY', /private/)
    await expectRefusal(registry, enrol(jwk), 'CONFLICT', /"first"/)
  })

  test('enrolling a registered delegate gives it a key, once, and keeps its card', async () => {
    const registry = await startRegistry()
    await registry.delegate('a')
    const delegate = await registry.enrol('a', 'delegate', { owner: 'acme', skills: ['review'] })
    expect(await delegate.whoami()).toMatchObject({ owner: 'acme', skills: ['code', 'review'], model_version: 'v1' })
    await expectRefusal(registry, () => registry.enrol('a', 'delegate'), 'CONFLICT', /already enrolled/)
  })

  test('lists page without gap or repeat, and show each role only what it may see', async () => {
    const registry = await startRegistry()
    const router = await registry.enrol('r', 'router')
    await registry.enrol('other', 'router')
    for (const id of ['a', 'b', 'c']) await registry.delegate(id)
    const ids = []
    for await (const page of pages(router.listPrincipals, { limit: 3 }))
      ids.push(...page.principals.map(({ id }) => id))
    expect(ids).toEqual(['r', 'a', 'b', 'c'])
    await expectRefusal(registry, () => router.getPrincipal({ id: 'other' }), 'FORBIDDEN', /other/)
    expect((await router.listSkills()).skills).toEqual([{ skill: 'code', delegates: 3 }])
  })
})

describe('API keys', () => {
  test('a replaced key stops at once, and after a restart', async () => {
    const registry = await startRegistry()
    const old = await registry.enrol('r', 'router')
    const fresh = registry.as((await old.replaceApiKey({ id: 'r' })).api_key)
    await expectRefusal(registry, () => old.whoami(), 'UNAUTHENTICATED', /replaced/)
    await registry.restart()
    await expectRefusal(registry, () => old.whoami(), 'UNAUTHENTICATED', /replaced/)
    expect((await fresh.whoami()).id).toBe('r')
    await expectRefusal(registry, () => fresh.replaceApiKey({ id: 'admin' }), 'FORBIDDEN', /only for itself/)
  })

  test('the key id in the log does not make a key', async () => {
    const registry = await startRegistry()
    const { key_id } = await registry.admin.getEntry({ index: 1 })
    for (const guess of [key_id, `vl_${key_id}_${'0'.repeat(48)}`]) {
      await expectRefusal(registry, () => registry.as(guess).whoami(), 'UNAUTHENTICATED', /not one of/)
    }
  })

  test('a preset admin key can be changed, and one that was replaced stays stopped', async () => {
    const [first, second] = ['first', 'second'].map((word) => `${word}-admin-key-of-the-operator`)
    const registry = await startRegistry({ adminKey: first })
    await registry.restart({ adminKey: second })
    await expect(registry.as(first).whoami()).rejects.toThrow(/replaced/)
    const { api_key } = await registry.as(second).replaceApiKey({ id: 'admin' })
    await registry.restart({ adminKey: second })
    await expect(registry.as(second).whoami()).rejects.toThrow(/replaced/)
    expect(readFileSync(join(registry.settings.keys, 'admin.key'), 'utf8').trim()).toBe(api_key)
  })

  test('no secret reaches the database, and the keys folder is private', async () => {
    const registry = await startRegistry()
    const { apiKey } = await registry.issuer('i')
    await registry.stop()
    const { data, keys } = registry.settings
    const secret = readFileSync(join(keys, 'secret'), 'utf8').trim()
    const stored = Buffer.concat(readdirSync(data).map((name) => readFileSync(join(data, name))))
    for (const text of [secret, apiKey.slice(-48), registry.admin.apiKey.slice(-48)]) {
      expect(stored.includes(text) || stored.includes(Buffer.from(text, 'hex'))).toBe(false)
    }
    for (const name of readdirSync(keys)) expect(statSync(join(keys, name)).mode & 0o077).toBe(0)
  })

  test('a database without its secret, or with another, does not start', async () => {
    const registry = await startRegistry()
    await expect(registry.restart({ secret: 'ab'.repeat(32) })).rejects.toThrow(/not the one/)
    rmSync(registry.settings.keys, { recursive: true })
    await expect(registry.restart()).rejects.toThrow(/secret is missing/)
  })
})

describe('status', () => {
  test('a suspended source weighs nothing until it is reinstated', async () => {
    const registry = await startRegistry()
    const [issuer, router] = [await registry.issuer('i'), await registry.enrol('r', 'router')]
    await registry.delegate('a')
    await issuer.attest(claim('a', 0.9))
    await router.observe({ observations: reports('a', 20, 0.9) })
    const before = (await registry.admin.rank({ skill: 'code' })).delegates

    for (const id of ['i', 'r']) await registry.admin.setStatus({ id, status: 'suspended', reason: 'under review' })
    expect((await registry.admin.rank({ skill: 'code' })).delegates[0].trust_score).toBeNull()
    await expectRefusal(registry, () => router.rank({ skill: 'code' }), 'PARTY_INACTIVE', /suspended/)
    await expectRefusal(registry, () => registry.admin.attest(claim('a', 1, { issuer: 'i' })), 'PARTY_INACTIVE', /"i"/)

    for (const id of ['i', 'r']) await registry.admin.setStatus({ id, status: 'active' })
    expect((await registry.admin.rank({ skill: 'code' })).delegates).toEqual(before)
  })

  test('a delegate can withdraw, and its history stays', async () => {
    const registry = await startRegistry()
    const delegate = await registry.enrol('a', 'delegate', { skills: ['code'] })
    await (await registry.issuer('i')).attest(claim('a', 0.9))
    await expectRefusal(registry, () => delegate.setStatus({ id: 'a', status: 'active' }), 'FORBIDDEN', /only an admin/)
    await delegate.setStatus({ id: 'a', status: 'withdrawn' })
    expect(order(await registry.admin.rank({ skill: 'code' }))).toEqual([])
    const { entries } = await registry.admin.delegateHistory({ id: 'a' })
    expect(entries.map(({ kind }) => kind)).toEqual(['enrolment', 'attestation', 'status'])
  })

  test('an admin cannot lock the registry by suspending itself', async () => {
    const registry = await startRegistry()
    await expectRefusal(
      registry,
      () => registry.admin.setStatus({ id: 'admin', status: 'suspended' }),
      'FORBIDDEN',
      /own status/,
    )
  })
})

describe('owners', () => {
  test("evidence from the delegate's owner is self-claimed, and a change of owner applies to the past", async () => {
    const registry = await startRegistry()
    await registry.enrol('a', 'delegate', { owner: 'acme', skills: ['code'] })
    const issuer = await registry.issuer('i', { owner: 'acme' })
    // Owned by the delegate, and so by the delegate's owner.
    const router = await registry.enrol('r', 'router', { owner: 'a' })
    expect(await issuer.attest(claim('a', 0.99))).toMatchObject({
      self_claimed: 1,
      notes: [expect.stringMatching(/owner/)],
    })
    expect((await router.observe({ observations: reports('a', 5, 1) })).self_claimed).toBe(5)
    const ranking = await registry.admin.rank({ skill: 'code' })
    expect(ranking.delegates[0]).toMatchObject({ claim_type: 'self_claimed', trust_score: null })
    expect(ranking.notes).not.toEqual([])

    await registry.admin.amend({ id: 'i', owner: 'a lab' })
    expect((await registry.admin.rank({ skill: 'code' })).delegates[0].claim_type).toBe('externally_benchmarked')
  })

  test("an owner ranks its own delegates by its own tests, but never by a delegate's own word", async () => {
    const registry = await startRegistry()
    const own = (id, role, more) => registry.enrol(id, role, { owner: 'acme', ...more })
    const boaster = await own('boaster', 'delegate', { skills: ['code'] })
    await own('tested', 'delegate', { skills: ['code'] })
    const [router, outsider] = [await own('r', 'router'), await registry.enrol('outsider', 'router')]
    await (await registry.issuer('i', { owner: 'acme' })).attest(claim('tested', 0.8))
    await boaster.observe({ observations: reports('boaster', 100, 1) })

    const scores = async (asker) =>
      Object.fromEntries(
        (await asker.rank({ skill: 'code' })).delegates.map((one) => [one.delegate_id, one.trust_score]),
      )
    for (const asker of [router, boaster])
      expect(await scores(asker)).toEqual({ tested: expect.closeTo(0.77, 1), boaster: null })
    expect(await scores(outsider)).toEqual({ tested: null, boaster: null })
    expect((await router.decide({ skill: 'code', explore: false })).delegate_id).toBe('tested')
  })
})
