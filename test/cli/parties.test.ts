import { generateKeyPairSync } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { importJWK, jwtVerify } from 'jose'
import { expect, it } from 'vitest'
import { claim, manualClock } from '../support/registry.ts'
import { session, terminal, withKey } from './support.ts'

it('says how to start a registry when none is running', async () => {
  expect(await terminal().refusal('rank code')).toContain('vouchlog serve')
})

it('enrols, amends, suspends and re-keys a party', async () => {
  const s = await session()
  const { api_key } = await s.json('enrol fixer --role delegate --owner acme --skill code --skill chess')
  await s.text('parties amend fixer --remove-skill chess --add-skill maths')
  expect(await s.json('parties show', withKey(api_key))).toMatchObject({
    id: 'fixer',
    owner: 'acme',
    skills: ['code', 'maths'],
  })
  expect(await s.text('parties --skill maths')).toMatch(/fixer +delegate +active +acme/)
  await s.text('suspend fixer --reason "under review"')
  expect(await s.json('skills')).toContainEqual({ skill: 'code', delegates: 0 })
  await s.text('reinstate fixer')
  const replaced = await s.json('keys replace-api-key fixer')
  expect(await s.refusal('skills', withKey(api_key))).toContain('Set VOUCHLOG_API_KEY')
  expect(await s.json('withdraw fixer', withKey(replaced.api_key))).toMatchObject({ status: 'withdrawn' })
})

it('makes a private key file once, and never prints or sends it', async () => {
  const s = await session()
  const { stdout, stderr } = await s.run('keys new lab.key')
  const path = join(s.cwd, 'lab.key')
  const pem = readFileSync(path, 'utf8')
  expect(Object.keys(JSON.parse(stdout))).toEqual(['kty', 'crv', 'x'])
  expect(stderr).not.toContain(pem.split('\n')[1])
  expect(statSync(path).mode & 0o777).toBe(0o600)
  expect(await s.refusal('keys new lab.key')).toContain('never overwritten')
  expect(readFileSync(path, 'utf8')).toBe(pem)
  expect(await s.refusal('enrol lab --role issuer --skill * --public-key lab.key')).toContain('was not sent')
})

it("takes an issuer's own key through signing, rotation and compromise", async () => {
  const s = await session()
  await s.delegate('fixer')
  const { public_jwk } = await s.json('keys new lab.key')
  await s.text('enrol lab --role issuer --skill code --public-key -', { input: JSON.stringify(public_jwk) })
  const attest = 'attest fixer --skill code --score 0.8 --sample-size 50 --key lab.key'
  await s.text(`${attest} --issuer lab`)
  const jws = await s.text(`${attest} --sign-only --model-version v1`)
  expect(
    (await jwtVerify(jws.trim(), await importJWK(public_jwk, 'EdDSA'))).payload.credentialSubject.quality_score,
  ).toBe(0.8)
  const unaccredited = await s.text(`${attest} --sign-only --model-version v1 --benchmark b`)
  const submitted = await s.run('submit - --json', { input: jws + unaccredited })
  expect([submitted.code, JSON.parse(submitted.stdout)]).toMatchObject([1, { accepted: 1, refused: 1 }])

  s.write(
    'next.pem',
    generateKeyPairSync('ec', { namedCurve: 'P-256' }).publicKey.export({ type: 'spki', format: 'pem' }),
  )
  await s.text('keys compromise lab --since 2020-01-01')
  await s.text('keys rotate lab --public-key next.pem')
  expect(await s.json('keys list lab')).toMatchObject([
    { status: 'compromised' },
    { status: 'current', public_jwk: { crv: 'P-256' } },
  ])
  expect((await s.json('attestations --delegate fixer')).map(({ status }) => status)).toEqual([
    'key_compromised',
    'key_compromised',
  ])
})

it('does not guess which key leaked when there have been several, and counts what it voids', async () => {
  const clock = manualClock('2026-03-02T10:00:00Z')
  const s = await session({ clock })
  const lab = await s.issuer('lab')
  for (const id of ['a', 'b']) {
    await s.delegate(id)
    await lab.attest(claim(id, 0.9))
  }
  const { did } = await s.json('keys rotate lab')
  const size = await s.size()
  const refusal = await s.refusal('keys compromise lab --since 2020-01-01')
  for (const part of ['--did', `${lab.did} (retired`, `${did} (current)`]) expect(refusal).toContain(part)
  expect(await s.size()).toBe(size)

  clock.advance(86_400_000)
  await lab.attest(claim('a', 0.5))
  const told = await s.text(`keys compromise lab --since 2020-01-01 --did ${lab.did}`)
  expect(told).toContain('2 attestations')
  expect(told).toContain(`lab still signs as ${did}`)
  // Only one key has been in use since then.
  expect(await s.json('keys compromise lab --since 2026-03-03')).toMatchObject({ did, attestations_voided: 1 })
  expect((await s.json('attestations')).map(({ status }) => status)).toEqual(Array(3).fill('key_compromised'))
})

it('names all that --sign-only needs, in an example that works with no server', async () => {
  const t = terminal()
  const help = await t.text('attest --help')
  expect(help).toMatch(/^ +--sign-only +with --key and --model-version/m)
  await t.text('keys new lab.key')
  expect(await t.text(/vouchlog (attest .*--sign-only.*)/.exec(help)[1])).toMatch(/^eyJ/)
})
