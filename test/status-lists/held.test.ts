import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { checkStatusLists, verifyOffline } from '../../src/audit/index.ts'
import { commandLine } from '../support/cli.ts'
import { credential, outsideIssuer, outsideKey } from '../support/outside-issuer.ts'
import { claim, manualClock } from '../support/registry.ts'
import { entry, envOf, publisher, resultOf } from './support.ts'

const MINUTE = 60_000

test('revocation passes only while a fresh list is held, and the server fetches nothing', async () => {
  const clock = manualClock()
  const { registry, site, lab, list, signed, hold, revocationOf } = await publisher({ clock })
  const jws = await signed(7)
  expect(await lab.submit({ jws })).toMatchObject({
    status_list: 'not_checked',
    notes: [expect.stringMatching(/no copy/)],
  })
  expect(await revocationOf(jws)).toBe('not_checked')
  await hold(list([6, 8]))
  await registry.restart()
  expect(await revocationOf(jws)).toBe('passed')
  expect(await lab.submit({ jws })).toMatchObject({ status_list: 'passed', notes: [] })
  clock.advance(5 * MINUTE)
  expect(await revocationOf(jws)).toBe('not_checked')
  // A stale list still shows what is revoked for good.
  expect(await revocationOf(await signed(8))).toBe('failed')
  await hold(list([6, 8], { validUntil: clock.iso(1000) }))
  expect(await revocationOf(jws)).toBe('passed')
  clock.advance(1000)
  expect(await revocationOf(jws)).toBe('not_checked')
  expect(site.requests).toEqual([])
})

test('a copy that did not come from its address goes by its own date', async () => {
  const clock = manualClock()
  const { list, signed, hold, revocationOf } = await publisher({ clock })
  const jws = await signed(1)
  for (const validFrom of [undefined, clock.iso(-25 * 60 * MINUTE)]) {
    await hold(list([], { validFrom }), { fetched: false })
    expect(await revocationOf(jws)).toBe('not_checked')
    await hold(list([], { validFrom }))
    expect(await revocationOf(jws)).toBe('passed')
  }
})

test('a held list refuses a submission and revokes what is logged, once, by entries that an audit accepts', async () => {
  const { registry, lab, url, list, signed, hold } = await publisher()
  const [kept, gone] = [await lab.submit({ jws: await signed(1) }), await lab.submit({ jws: await signed(94_567) })]
  const revoking = await list([9, 94_567])
  const answers = await Promise.all([hold(revoking), hold(revoking)])
  expect(answers[0].revoked + answers[1].revoked).toBe(1)
  const ranking = JSON.stringify(await registry.admin.rank({ skill: 'code' }))
  expect([ranking.includes(kept.id), ranking.includes(gone.id)]).toEqual([true, false])
  const { revocation_index: index } = await lab.getAttestation({ id: gone.id })
  expect(JSON.stringify(await registry.admin.getEntry({ index }))).toContain(url)
  const { results } = await lab.submit({ credentials: [await signed(9), await signed(10)] })
  expect(results).toMatchObject([{ error: { code: 'CREDENTIAL_REVOKED' } }, { status_list: 'passed' }])
  expect(await commandLine().json(['audit'], { env: envOf(registry) })).toMatchObject({
    ok: true,
    entries: { revocation: 1 },
  })
})

test('an older list never replaces a newer one, even if their dates are the same', async () => {
  const clock = manualClock()
  const { list, signed, hold, revocationOf } = await publisher({ clock })
  const older = await list([])
  clock.advance(1000)
  const held = []
  for (const jws of [list([3]), older, list([]), list([], { validFrom: undefined }), list([3, 4])])
    held.push((await hold(jws)).held)
  expect(held).toEqual([true, false, false, false, true])
  expect(await revocationOf(await signed(3))).toBe('failed')
})

test('a list is refused unless it is the one named, from the issuer, well formed and within the limits', async () => {
  const { registry, lab, url, list, signed, hold, revocationOf } = await publisher()
  const other = await outsideIssuer(registry, 'other')
  const bomb = `u${gzipSync(Buffer.alloc(8 << 20)).toString('base64url')}`
  const cases = [
    [list([1], { key: other.key }), /signature does not match/],
    [list([1], { key: other.key, issuer: 'lab' }), /signature does not match/],
    [list([1], { key: other.key, issuer: other.did }), /not a key that may sign/],
    [list([1], { id: `${url}2` }), /another list/],
    [list([1], { id: undefined, subject: { id: undefined } }), /no id/],
    [list([1], { type: ['VerifiableCredential'] }), /type must include/],
    [list([1], { validFrom: '2099-01-01T00:00:00Z' }), /check the clocks/],
    [list([1], { length: 1024 }), /at least 131072/],
    [list([1], { subject: { encodedList: bomb } }), /inflates past/],
    [list([1], { padding: 'x'.repeat(1 << 20) }), /the limit is 1048576/],
    [signed(1), /credentialSubject/],
    ['{"proof": {}}', /signed as a JWS/],
  ]
  for (const [jws, message] of cases) await expect(async () => hold(await jws)).rejects.toThrow(message)
  await expect(other.holdStatusList({ issuer: 'lab', url, jws: await list([1]) })).rejects.toThrow(/only for itself/)
  // Another issuer's list at the same address is that issuer's alone.
  await hold(list([1], { key: other.key, issuer: other.did }), { issuer: 'other' })
  expect(await revocationOf(await signed(1))).toBe('not_checked')
  await lab.holdStatusList({ issuer: 'lab', url, jws: await list([1], { issuer: { id: 'lab' } }) })
  expect(await revocationOf(await signed(1))).toBe('failed')
})

test('a list far larger than a credential is read', async () => {
  const { list, signed, hold, revocationOf } = await publisher()
  const bits = Buffer.concat([0, 1, 2].map(() => crypto.getRandomValues(new Uint8Array(65_536))))
  bits[100_000] = 0x80
  await hold(list([], { subject: { encodedList: `u${gzipSync(bits).toString('base64url')}` } }))
  expect([await revocationOf(await signed(800_000)), await revocationOf(await signed(800_001))]).toEqual([
    'failed',
    'passed',
  ])
})

test('entries that the list cannot answer for are not checked, and every entry must pass', async () => {
  const { registry, lab, url, list, hold, revocationOf } = await publisher()
  await hold(list([2]))
  const cases = [
    [entry(url, 131_072), 'not_checked'],
    [entry(url, 2, 'suspension'), 'not_checked'],
    [entry(url, '1e1'), 'not_checked'],
    [{ ...entry(url, 1), statusSize: 2 }, 'not_checked'],
    [{ ...entry(url, 1), type: 'StatusList2021Entry' }, 'not_checked'],
    [entry('urn:list', 1), 'not_checked'],
    [Array(5).fill(entry(url, 1)), 'not_checked'],
    [[entry(url, 1), entry(`${url}2`, 1)], 'not_checked'],
    [[entry(`${url}2`, 1), entry(url, 2)], 'failed'],
    [[entry(url, 1), entry(`${url}2`, 1, 'refresh')], 'passed'],
    [[], 'passed'],
  ]
  for (const [credentialStatus, result] of cases) {
    const jws = await lab.signed({}, { credentialStatus })
    expect(await revocationOf(jws), JSON.stringify(credentialStatus)).toBe(result)
    await lab.submit({ credentials: [jws] })
  }
  expect((await hold(list([2]))).revoked).toBe(0)
  expect((await registry.admin.listOutsideStatusLists()).lists).toMatchObject([
    { url, credentials: 5, not_checked: 2 },
    { url: null, not_checked: 5 },
    { url: `${url}2`, not_checked: 1, fresh_until: null },
  ])
})

test('a suspension refuses a credential while it lasts, and logs nothing', async () => {
  const clock = manualClock()
  const { registry, lab, url, list, signed, hold, revocationOf } = await publisher({ clock })
  const [logged, late] = [await signed(1, url, 'suspension'), await signed(1, url, 'suspension')]
  await lab.submit({ jws: logged })
  expect(await hold(list([1], { statusPurpose: 'suspension' }))).toMatchObject({ revoked: 0 })
  await expect(lab.submit({ jws: late })).rejects.toMatchObject({ code: 'CREDENTIAL_SUSPENDED' })
  expect((await registry.admin.listOutsideStatusLists()).lists).toMatchObject([{ suspended: 1 }])
  clock.advance(1000)
  await hold(list([], { statusPurpose: 'suspension' }))
  expect(await revocationOf(logged)).toBe('passed')
})

test("a later key may sign an earlier key's list, and an earlier or compromised key counts for nothing", async () => {
  const clock = manualClock()
  const { registry, lab, url, list, signed, hold, revocationOf } = await publisher({ clock })
  const early = await signed(1)
  await lab.submit({ jws: early })
  const key = await outsideKey('ES256')
  const { did } = await lab.rotateKey({ id: 'lab', public_jwk: key.jwk })
  const late = await key.sign(credential(did, {}, { credentialStatus: entry(url, 2) }))
  await lab.submit({ jws: late })
  const results = async () => [await revocationOf(early), await revocationOf(late)]
  expect((await hold(list([2]))).revoked).toBe(0)
  expect(await results()).toEqual(['passed', 'not_checked'])
  clock.advance(1000)
  await hold(list([], { key, issuer: did }))
  clock.advance(1000)
  expect((await hold(list([]))).held).toBe(false)
  expect(await results()).toEqual(['passed', 'passed'])
  await registry.admin.declareCompromise({ id: 'lab', did, since: clock.iso() })
  expect(await results()).toEqual(['not_checked', 'not_checked'])
  await expect(hold(list([1], { key, issuer: did }))).rejects.toMatchObject({ code: 'UNKNOWN_KEY' })
})

test('for the past, a clear bit passes and a set bit says nothing', async () => {
  const clock = manualClock()
  const { lab, list, signed, hold, revocationOf } = await publisher({ clock })
  const both = [await signed(1), await signed(2)]
  await lab.submit({ credentials: both })
  clock.advance(MINUTE)
  await hold(list([2]))
  const as_of = clock.iso(-1000)
  expect(await Promise.all(both.map((jws) => revocationOf(jws, { as_of })))).toEqual(['passed', 'not_checked'])
})

test('`vouchlog/verify` leaves revocation unchecked until it is given the list', async () => {
  const { registry } = await publisher()
  const hosted = await registry.issuer('hosted')
  const { id, jws, log_index: index } = await hosted.attest(claim('a', 0.9))
  const [proof, logKey] = [await registry.admin.getProof({ index }), await registry.admin.logKey()]
  const verdict = await verifyOffline(jws, { proof, logKey, now: Date.now() })
  const withList = async (now) =>
    checkStatusLists(verdict, { lists: [await hosted.statusList({ list: 0, issuer: hosted.did })], now })
  expect(resultOf(verdict)).toBe('not_checked')
  expect(resultOf(await withList(Date.now()))).toBe('passed')
  expect(resultOf(await withList(Date.now() + 61 * MINUTE))).toBe('not_checked')
  await hosted.revoke({ id, reason: 'leak' })
  expect(await withList(Date.now())).toMatchObject({ valid: false, error: { code: 'CREDENTIAL_REVOKED' } })
})
