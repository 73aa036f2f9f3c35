import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { expect, test } from 'vitest'
import { verifyOffline } from '../../src/audit/index.ts'
import { commandLine } from '../support/cli.ts'
import { credential, kidOf, outsideKey } from '../support/outside-issuer.ts'
import { itWithGo, statusWithDigitalBazaar, verifyWithGo } from '../support/outside-verifiers.ts'
import { claim, reports, scratchFolder } from '../support/registry.ts'
import { exported, livedRegistry } from './support.ts'

const payloadOf = (jws) => JSON.parse(Buffer.from(jws.split('.')[1], 'base64url'))

function tampered(jws, change) {
  const payload = Buffer.from(JSON.stringify({ ...payloadOf(jws), ...change })).toString('base64url')
  return jws.split('.').with(1, payload).join('.')
}

test('a credential and a receipt verify offline with a saved proof, and the verdict says what it cannot know', async () => {
  const { registry, cli, clock, mistaken, best, first } = await livedRegistry()
  const cwd = scratchFolder()
  writeFileSync(join(cwd, 'log.key'), await registry.admin.logKey())
  writeFileSync(join(cwd, 'best'), `${best.jws}\n`)
  writeFileSync(join(cwd, 'revoked'), mistaken.jws)
  writeFileSync(join(cwd, 'receipt'), JSON.stringify(first))
  const codes = []
  for (const name of ['best', 'receipt', 'revoked']) {
    codes.push((await cli.run(['verify', name, '--save-proof', `${name}.proof`], { cwd })).code)
  }
  expect(codes).toEqual([0, 0, 1])
  await registry.stop()

  const offline = (name, proof = name) =>
    commandLine().run(['verify', name, '--proof', `${proof}.proof`, '--log-key', 'log.key', '--as-of', clock.iso()], {
      cwd,
    })
  expect(await offline('revoked')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/cannot be known:\n.*revoked/),
  })
  expect(await offline('receipt')).toMatchObject({ code: 0, stdout: expect.stringMatching(/receipt is valid/) })
  expect(await offline('best', 'revoked')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/does not hold this credential/),
  })
  expect((await commandLine().run(['verify', 'best', '--proof', 'best.proof'], { cwd })).stderr).toMatch(
    /both --proof and --log-key/,
  )
})

test('offline, a changed credential, receipt, proof or key is refused, and so is an expired credential', async () => {
  const { registry, clock, lab, first } = await livedRegistry()
  const brief = await lab.attest(claim('a', 0.5, { valid_until: clock.iso(1000) }))
  const logKey = await registry.admin.logKey()
  const proofOf = ({ log_index }) => registry.admin.getProof({ index: log_index })
  const proof = await proofOf(brief)
  const failed = async (jws, options) => {
    const { checks, valid, error } = await verifyOffline(jws, { proof, logKey, now: clock(), ...options })
    return valid || `${checks.find(({ result }) => result === 'failed').check} ${error.code}`
  }
  expect(await failed(brief.jws)).toBe(true)
  expect(await failed(brief.jws, { now: clock() + 1000 })).toBe('time CREDENTIAL_EXPIRED')
  expect(await failed('junk')).toBe('format INVALID_CREDENTIAL')
  expect(await failed(tampered(brief.jws, { validUntil: undefined }))).toBe('logged INVALID_PROOF')
  expect(await failed(brief.jws, { proof: proof.replace(/index \d+/, 'index 7') })).toBe('proof INVALID_PROOF')
  expect(await failed(brief.jws, { proof: proof.replace(/extra .*\n/, '') })).toBe('proof INVALID_PROOF')
  expect(await failed(brief.jws, { logKey: await (await livedRegistry()).registry.admin.logKey() })).toBe(
    'proof INVALID_PROOF',
  )
  expect(await failed(first.receipt)).toBe('logged INVALID_PROOF')
  const changed = tampered(first.receipt, { delegate_id: 'friend' })
  expect(await failed(changed, { proof: await proofOf(first) })).toBe('signature BAD_SIGNATURE')
})

test('the verify entry bundles for a browser, and gives the same verdict there', async () => {
  const { registry, clock, best } = await livedRegistry()
  const outfile = join(scratchFolder(), 'verify.mjs')
  await build({ entryPoints: ['src/audit/index.ts'], outfile, bundle: true, platform: 'browser', format: 'esm' })
  const options = {
    proof: await registry.admin.getProof({ index: best.log_index }),
    logKey: await registry.admin.logKey(),
    now: clock(),
  }
  const portable = await import(outfile)
  expect(await portable.verifyOffline(best.jws, options)).toEqual({
    ...(await verifyOffline(best.jws, options)),
    valid: true,
  })
})

test('retired, compromised, unknown and badly signed are four verdicts, the same from the command as from the API', async () => {
  const { registry, cli, outside, forged, best, clock } = await livedRegistry()
  const unlogged = await outside.signed()
  await outside.rotateKey({ id: 'outside', public_jwk: (await outsideKey()).jwk })
  const unknown = await (await outsideKey()).sign(credential('nobody'))
  const cases = {
    KEY_RETIRED: unlogged,
    KEY_COMPROMISED: forged.jws,
    UNKNOWN_KEY: unknown,
    BAD_SIGNATURE: tampered(best.jws, { id: 'urn:other' }),
  }
  for (const [code, jws] of Object.entries(cases)) {
    const run = await cli.run(['verify', '-', '--json'], { input: jws })
    expect(run.code).toBe(1)
    expect(JSON.parse(run.stdout)).toEqual(await registry.admin.verify({ jws }))
    expect(JSON.parse(run.stdout).error.code).toBe(code)
  }
  expect(await cli.json(['verify', forged.jws, '--as-of', clock.iso(-1000)])).toMatchObject({ valid: true })
})

test('a compromise voids by the time of logging, whatever date the credential bears', async () => {
  const { registry, outside, clock } = await livedRegistry()
  const [early, backdated] = [await outside.signed(), await outside.signed({}, { validFrom: '2020-01-01T00:00:00Z' })]
  await outside.submit({ jws: early })
  clock.advance(1000)
  await outside.submit({ jws: backdated })
  await registry.admin.declareCompromise({ id: 'outside', since: clock.iso(-500) })
  expect(await registry.admin.verify({ jws: early })).toMatchObject({ valid: true, key_status: 'compromised' })
  expect(await registry.admin.verify({ jws: backdated })).toMatchObject({ error: { code: 'KEY_COMPROMISED' } })
})

test('old records verify after ten rotations and a restart: online, offline and in an audit', async () => {
  const { registry, lab, outside, cli, clock } = await livedRegistry()
  const records = []
  for (let round = 0; round < 10; round++) {
    records.push((await lab.attest(claim('a', 0.8, { benchmark: `round-${round}` }))).jws)
    await lab.rotateKey({ id: 'lab' })
    const key = await outsideKey(round % 2 ? 'ES256' : 'EdDSA')
    const { did } = await outside.rotateKey({ id: 'outside', public_jwk: key.jwk })
    records.push(await key.sign(credential(round < 5 ? did : 'outside'), { kid: kidOf(did) }))
    await outside.submit({ jws: records.at(-1) })
  }
  await registry.restart()
  const logKey = await registry.admin.logKey()
  for (const jws of records) {
    const { valid, key_status, log_index } = await registry.admin.verify({ jws })
    expect([valid, key_status]).toEqual([true, jws === records.at(-1) ? 'current' : 'retired'])
    const proof = await registry.admin.getProof({ index: log_index })
    expect(await verifyOffline(jws, { proof, logKey, now: clock() })).toMatchObject({ valid: true, log_index })
  }
  expect(await cli.json(['audit'])).toMatchObject({ entries: { rotation: 21 } })
})

test("Digital Bazaar's reader finds revoked and voided credentials in the status list, and no others", async () => {
  const { best, computed, mistaken, forged } = await livedRegistry()
  const statuses = []
  for (const { jws } of [best, computed, mistaken, forged]) {
    const { statusListCredential, statusListIndex } = payloadOf(jws).credentialStatus
    const list = payloadOf(await (await fetch(statusListCredential)).text())
    statuses.push(await statusWithDigitalBazaar(list.credentialSubject.encodedList, Number(statusListIndex)))
  }
  expect(statuses).toEqual([false, false, true, true])
})

itWithGo("Go's sumdb packages accept a server's checkpoints and proofs, and an export's, across restarts", async () => {
  const { registry, router, best } = await livedRegistry()
  const { admin } = registry
  const notes = [{ size: await registry.size(), note: await admin.checkpoint() }]
  for (const count of [1, 256 - notes[0].size - 1, 1, 700]) {
    await router.observe({ observations: reports('a', count, 0.5) })
    await registry.restart()
    notes.push({
      size: await registry.size(),
      note: readFileSync(join(await exported(registry), 'checkpoint'), 'utf8'),
    })
  }
  const consistencies = []
  for (const [place, older] of notes.entries()) {
    for (const newer of notes.slice(place + 1)) {
      const { proof } = await admin.consistency({ old_size: older.size, size: newer.size })
      consistencies.push({ older: older.note, newer: newer.note, hashes: proof })
    }
  }
  const index = best.log_index
  const inclusions = [{ proof: await admin.getProof({ index }), entry: (await admin.getEntry({ index })).leaf }]
  const checkpoints = notes.map(({ note }) => note)
  expect(verifyWithGo(await admin.logKey(), { checkpoints, consistencies, inclusions })).toEqual(
    notes.map(({ size }) => size),
  )
})
