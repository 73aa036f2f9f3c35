import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { compactVerify, createLocalJWKSet, decodeJwt, decodeProtectedHeader } from 'jose'
import { expect, test } from 'vitest'
import { verifyOffline } from '../../src/audit/index.ts'
import { signAttestation } from '../../src/credentials/attestation.ts'
import { signJws } from '../../src/credentials/jws.ts'
import { decodeList, statusOf } from '../../src/credentials/status-list.ts'
import { exportLog } from '../../src/hosts/auditor/export.ts'
import { restore } from '../../src/hosts/auditor/restore.ts'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { openCheckpoint } from '../../src/log/checkpoint.ts'
import { RECEIPT_TYPE } from '../../src/protocol/receipts.ts'
import { FIXTURE, FIXTURE_SETTINGS } from '../audit/fixture.ts'
import { auditFolder, quietly } from '../audit/support.ts'
import { rankings, releasedSqlite } from '../rule1/released.ts'
import { claim, manualClock, scratchFolder, startRegistry } from '../support/registry.ts'
import { deriveApiKey, HOUR, PLANNED, REFUSED, scene, secretOf, secretsIn, signIn } from './support.ts'

const [OLD, NEW, THIRD] = ['0a', '0b', '0c'].map((byte) => byte.repeat(32))
const PRESET = 'an-admin-key-that-is-long-enough'

async function exportOf(admin, dir = join(scratchFolder(), 'export')) {
  await exportLog(admin, dir, quietly)
  return dir
}

/** Tries everything that the old secret derives, for every key id that the log has ever named. */
async function expectDead({ registry, router, decision, oldKey, clock }, hex, admin) {
  const old = secretOf(hex)
  const { entries } = await admin.history({ limit: 1000, proofs: false })
  const { cookie } = await signIn(registry, admin.apiKey)
  for (const { key_id } of entries.filter(({ key_id }) => key_id)) {
    await expect(registry.as(deriveApiKey(hex, key_id)).whoami()).rejects.toMatchObject(REFUSED)
    const text = `${key_id}.${clock() + HOUR}`
    const forged = `${cookie.split('=')[0]}=${text}.${Buffer.from(old.seal(text)).toString('base64url')}`
    expect((await registry.raw('GET', '/console/session', undefined, { cookie: forged })).body.party).toBeNull()
  }
  const jwks = createLocalJWKSet(await router.jwks())
  for (const { signing_key } of entries.filter(({ signing_key }) => signing_key?.key_id)) {
    const subject = { ...claim('fixer', 1), model_version: 'v1' }
    const parts = { subject, id: `urn:uuid:${crypto.randomUUID()}`, issuedAt: clock(), validFrom: clock() }
    const jws = signAttestation(old.issuer(signing_key.key_id), parts)
    expect((await admin.verify({ jws })).error.code).toMatch(/^(KEY_RETIRED|KEY_COMPROMISED|UNKNOWN_KEY)$/)
    await expect(admin.submit({ jws })).rejects.toThrow(/retired|compromised|not an enrolled/)
    await expect(compactVerify(jws, jwks)).rejects.toThrow('no applicable key')
  }
  const later = await admin.decide({ skill: 'code' })
  const invented = { ...decodeJwt(decision.receipt), delegate_id: 'another' }
  for (const payload of [decodeJwt(later.receipt), invented]) {
    const jws = signJws(old.log, RECEIPT_TYPE, payload)
    expect((await admin.verify({ jws })).valid).toBe(false)
    await expect(compactVerify(jws, jwks)).rejects.toThrow('no applicable key')
  }
  await compactVerify(later.receipt, jwks)
  const checkpoint = await router.checkpoint()
  expect(() => openCheckpoint(checkpoint, oldKey)).toThrow('is not signed by')
  await expect(router.rotateSecret({ ...PLANNED, proof: old.rotationProof(PLANNED) })).rejects.toThrow(
    /never goes back|does not hold/,
  )
  expect((await auditFolder(await exportOf(admin), { logKey: oldKey })).state.size).toBe(await registry.size())
}

test('planned: all works during the overlap, and nothing of the old secret after it', async () => {
  const s = await scene()
  const { registry, router, lab, clock, credential, decision, oldKey, keys } = s
  const auditor = await registry.enrol('auditor', 'auditor')
  await expect(auditor.replaceApiKey({ id: 'auditor' })).rejects.toMatchObject({ code: 'FORBIDDEN' })
  const oldProof = await router.getProof({ index: decision.log_index })
  const session = await signIn(registry, router.apiKey)
  const { admin, log_key, hosted_issuers, overlap_until } = await s.rotate()
  expect(hosted_issuers).toBe(1)

  const checkpoint = await router.checkpoint()
  expect(openCheckpoint(checkpoint, oldKey)).toEqual(openCheckpoint(checkpoint, log_key))
  expect(await session()).toBe('router')
  expect((await registry.admin.getPrincipal({ id: 'lab' })).api_key_expires_at).toBe(overlap_until)
  expect(decodeJwt((await lab.attest(claim('fixer', 0.7, { benchmark: 'other' }))).jws).issuer).not.toBe(lab.did)
  const moved = []
  for (const party of [router, auditor]) {
    moved.push(registry.as((await party.replaceApiKey({ id: party.id, overlap_seconds: 86_400 })).api_key))
    await party.whoami()
  }
  await registry.restart()
  expect(readFileSync(join(keys, 'admin.key'), 'utf8').trim()).toBe(admin.apiKey)

  clock.advance(HOUR + 1000)
  for (const party of moved) await party.whoami()
  expect(await session()).toBeUndefined()
  await expect(lab.whoami()).rejects.toThrow("stopped with the registry's old secret")
  await expectDead(s, secretsIn(keys)[1], admin)

  for (const jws of [credential.jws, decision.receipt]) expect((await admin.verify({ jws })).valid).toBe(true)
  const { successions } = await router.successions()
  const proof = await admin.getProof({ index: decision.log_index })
  const offline = async (options) => (await verifyOffline(decision.receipt, { now: clock(), ...options })).valid
  expect(await offline({ proof: oldProof, logKey: oldKey })).toBe(true)
  for (const logKey of [oldKey, log_key]) expect(await offline({ proof, logKey, successions })).toBe(true)
  expect(await offline({ proof: oldProof, logKey: oldKey, successions })).toBe(false)
})

test('leak: the old secret stops at once, whatever its thief has done', async () => {
  const s = await scene()
  const { registry, clock, credential, decision, keys } = s
  clock.advance(HOUR)
  const leaked_since = clock.iso()
  const forged = await s.lab.attest(claim('fixer', 1, { benchmark: 'other' }))
  const thief = await registry.enrol('thief', 'admin')
  await registry.admin.replaceApiKey({ id: 'admin' })
  await thief.setStatus({ id: 'admin', status: 'suspended' })
  await expect(
    thief.rotateSecret({ leaked_since, proof: secretOf(secretsIn(keys)[0]).rotationProof({ leaked_since }) }),
  ).rejects.toThrow('nothing was rotated')
  await registry.restart({ adminKey: PRESET })

  const { admin } = await s.rotate({ leaked_since })
  for (const party of [thief, s.router, s.lab]) await expect(party.whoami()).rejects.toMatchObject(REFUSED)
  await expectDead(s, secretsIn(keys)[1], admin)
  expect((await admin.verify({ jws: forged.jws })).error.code).toBe('KEY_COMPROMISED')
  for (const jws of [credential.jws, decision.receipt]) expect((await admin.verify({ jws })).valid).toBe(true)
  const list = decodeJwt(await admin.statusList({ list: 0, issuer: s.lab.did }))
  expect([0, 1].map((bit) => statusOf(decodeList(list.credentialSubject.encodedList), bit))).toEqual([false, true])
  await registry.as((await admin.replaceApiKey({ id: 'lab' })).api_key).attest(claim('fixer', 0.6))
})

test("a leak ends an earlier overlap, and the operator's admin key outlasts only a planned rotation", async () => {
  const s = await scene({ secret: OLD, adminKey: PRESET })
  const { registry, router, clock } = s
  await expect(s.rotate(PLANNED, `${NEW},${OLD}`)).rejects.toThrow('does not hold the new secret')
  await expect(registry.restart({ secret: NEW })).rejects.toThrow('list the new secret and then the old')
  await registry.restart({ secret: `${NEW},${OLD}` })
  const planned = await s.rotate(PLANNED, NEW)
  expect(planned).toMatchObject({ repeated: false, admin_key: undefined })
  expect(await s.rotate(PLANNED, NEW)).toMatchObject({ repeated: true, log_index: planned.log_index })
  expect((await registry.admin.whoami()).api_key_expires_at).toBeUndefined()
  await expect(registry.restart({ secret: OLD })).rejects.toThrow(`retired by entry ${planned.log_index}`)

  await registry.restart({ secret: `${THIRD}, ${NEW}, ${OLD}` })
  await router.whoami()
  await expect(s.rotate({ leaked_since: clock.iso(HOUR) }, THIRD)).rejects.toThrow('future')
  const { admin } = await s.rotate({ leaked_since: clock.iso() }, THIRD)
  for (const hex of [OLD, NEW]) await expectDead(s, hex, admin)
  await registry.restart({ secret: THIRD })
  await expect(registry.admin.whoami()).rejects.toMatchObject(REFUSED)
  expect(decodeProtectedHeader(await admin.statusList({ list: 0, issuer: s.lab.did })).kid).toContain(
    (await admin.getPrincipal({ id: 'lab' })).keys.at(-1).did,
  )
})

test('a contract that is registered again keeps its id', async () => {
  const s = await scene({ secret: OLD })
  const unnamed = { objective: 'summarise', policy: { failure_policy: 'fail_open' } }
  const document = { ...unnamed, contract_id: 'summaries' }
  const register = (contracts) => Promise.all(contracts.map((one) => s.router.registerContract(one)))
  const before = await register([document, unnamed])
  await s.registry.restart({ secret: `${NEW},${OLD}` })
  await s.rotate(PLANNED, NEW)
  expect(await register([document, unnamed])).toEqual(before)
  const router = s.registry.as((await s.router.replaceApiKey({ id: 'router' })).api_key)
  await s.registry.restart({ secret: NEW })
  expect(await router.registerContract(document)).toEqual(before[0])
})

test('keys that are made while the rotation is being logged work afterwards', async () => {
  const s = await scene()
  const enrolling = async (name) => {
    const made = []
    for (let n = 0; n < 8; n++) made.push(await s.registry.issuer(`${name}${n}`))
    return made
  }
  const [{ admin }, ...issuers] = await Promise.all([s.rotate(), enrolling('a'), enrolling('b')])
  for (const issuer of issuers.flat()) {
    expect((await admin.verify({ jws: (await issuer.attest(claim('fixer', 0.5))).jws })).valid).toBe(true)
  }
})

test.for(['before', 'after'])('a failure just %s the commit loses nothing', async (moment) => {
  let isArmed = false
  const wrapStore = (store) => {
    const append = store.append.bind(store)
    let isDown = false
    store.append = async (plan) => {
      isDown ||= isArmed && moment === 'before'
      if (!isDown) await append(plan)
      isDown ||= isArmed
      if (isDown) throw new Error('the database is gone')
    }
    return store
  }
  const s = await scene({ wrapStore })
  isArmed = true
  await s.rotate().catch(() => {})
  isArmed = false
  await s.registry.restart()
  expect(secretsIn(s.keys)).toHaveLength(2)
  expect((await s.router.successions()).successions).toHaveLength(moment === 'after' ? 1 : 0)
  await s.registry.as(readFileSync(join(s.keys, 'admin.key'), 'utf8').trim()).whoami()
  const { admin } = await s.rotate()
  await s.lab.attest(claim('fixer', 0.9))
  await auditFolder(await exportOf(admin), { logKey: s.oldKey })
})

test('a backup from before a rotation can be read and restored, and cannot bring the old secret back', async () => {
  const s = await scene()
  const { registry, keys } = s
  const [backup, early] = [join(scratchFolder(), 'backup'), await exportOf(registry.admin)]
  await registry.stop()
  cpSync(registry.settings.data, backup, { recursive: true })
  await registry.restart()
  const { admin, log_key } = await s.rotate({ leaked_since: s.clock.iso() })
  const late = join(scratchFolder(), 'late')
  cpSync(early, late, { recursive: true })
  await exportOf(admin, late)
  expect(readFileSync(join(late, 'key'), 'utf8').trim()).toBe(log_key)
  const [current, old] = secretsIn(keys)
  await expect(startRegistry({ data: backup, keys, secret: current })).rejects.toThrow('in use')
  const reader = await startRegistry({ data: backup, keys, readOnly: true })
  expect((await reader.admin.logKey()).trim()).toBe(s.oldKey)
  await Promise.all([reader.stop(), registry.stop()])

  for (const secret of [undefined, old])
    await expect(registry.restart({ data: backup, secret })).rejects.toThrow('older copy')
  await expect(restore({ dir: early, data: backup, keys, onProgress: quietly })).rejects.toThrow('too short')
  await expect(restore({ dir: late, data: backup, keys, secret: old, onProgress: quietly })).rejects.toThrow('rotation')
  await restore({ dir: late, data: backup, keys, onProgress: quietly })
  await registry.restart({ data: backup })
  await admin.whoami()
  await expect(s.router.whoami()).rejects.toMatchObject(REFUSED)
})

test("another registry's keys folder is left alone, and a damaged one is named", async () => {
  const [s, other] = await Promise.all([scene(), startRegistry()])
  const saved = secretsIn(s.keys)
  cpSync(join(other.settings.keys, 'secret'), join(s.keys, 'secret'))
  await expect(s.rotate()).rejects.toThrow('does not hold the secret of')
  expect(secretsIn(s.keys)).toHaveLength(1)
  writeFileSync(join(s.keys, 'secret'), saved[0].slice(1))
  await expect(s.rotate()).rejects.toThrow('must be 64 hex digits')
  writeFileSync(join(s.keys, 'secret'), `\ufeff${saved[0].toUpperCase()}\r\n\r\n`)
  await (await s.rotate()).admin.whoami()
})

test("the release's database and keys folder rotate, and its export goes on", async () => {
  const [keys, dir] = [join(scratchFolder(), 'keys'), join(scratchFolder(), 'export')]
  mkdirSync(keys)
  writeFileSync(join(keys, 'secret'), `${FIXTURE_SETTINGS.secret}\n`)
  cpSync(join(FIXTURE, 'export'), dir, { recursive: true })
  const logKey = readFileSync(join(dir, 'key'), 'utf8')
  const registry = await startRegistry({ data: releasedSqlite(), keys, clock: manualClock(rankings[0].as_of) })
  const { admin_key } = await rotateSecret(registry.admin, { terms: PLANNED, keys })
  await registry.admin.whoami()
  expect((await auditFolder(await exportOf(registry.as(admin_key), dir), { logKey })).counts.succession).toBe(1)
})

test('an overlap that began under a clock that was ahead is corrected with it', async () => {
  const s = await scene()
  s.clock.advance(1000 * HOUR)
  const { admin } = await s.rotate()
  s.clock.advance(-1000 * HOUR)
  await admin.correctClock({ now: s.clock.iso() })
  await s.router.whoami()
  s.clock.advance(HOUR + 1000)
  await expectDead(s, secretsIn(s.keys)[1], admin)
})
