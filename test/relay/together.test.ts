// The relay's jobs together, and across a rotation of the secret at the other end.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { signerFromSeed } from '../../src/credentials/keys.ts'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { signClaim } from '../../src/importers/publish/own-key.ts'
import { openCheckpoint } from '../../src/log/checkpoint.ts'
import { parseProof } from '../../src/log/tlog-proof.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { commandFor } from '../audit/support.ts'
import { wholeLog } from '../durability/checks.ts'
import { HOUR, PLANNED, secretsIn } from '../rotation/support.ts'
import { claim, manualClock, scratchFolder, startRegistry } from '../support/registry.ts'
import { cosignOnce, forkOf, runWitness } from '../witness/support.ts'
import { follower, statuses, twoRegistries } from './following.ts'

/** Leaves `registry.admin` with the new key. */
async function rotate(registry, terms = PLANNED) {
  const { admin_key, log_key } = await rotateSecret(registry.as(), { terms, keys: registry.settings.keys })
  registry.admin = registry.as(admin_key)
  return log_key
}

const attest = ({ admin }, score, benchmark) => admin.attest(claim('a', score, { issuer: 'lab', benchmark }))

/** One round of the source's status lists, and then of the coverage report. Returns their warnings. */
async function listsRound({ home, file, env }) {
  const jobs = readRelayConfig(JSON.stringify(file()), env).jobs.slice(1)
  const run = (job) => job.run({ registry: home.admin, signal: new AbortController().signal })
  // The report passes over an unfetched list the first time that it finds it.
  await run(jobs.at(-1))
  const warnings = []
  for (const job of jobs) warnings.push(...(await run(job)))
  return warnings
}

const revocationCheck = async ({ admin }, { jws }) =>
  (await admin.verify({ jws })).checks.find(({ check }) => check === 'revocation').result

test('a follower moves its pin during the overlap, and the retired key then gets nothing past it', async () => {
  const { source, home, round, status, item } = await twoRegistries()
  const before = await attest(source, 0.9, 'before')
  await round()
  const thief = await forkOf(source)
  const log_key = await rotate(source)
  const after = await attest(source, 0.8, 'after')
  expect(await round()).toEqual([expect.stringContaining(log_key), expect.stringContaining('replace-api-key')])
  const both = { [before.id]: 'counts', [after.id]: 'counts' }
  expect(await statuses(home)).toEqual(both)

  await home.restart()
  for (let n = 0; n < 6; n++) await attest(thief, 0.1, 'forged')
  await expect(round({ url: thief.url() })).rejects.toThrow('is not signed by the key')
  await rotate(thief)
  await expect(round({ url: thief.url() })).rejects.toThrow('does not follow from the pinned one')
  expect(await statuses(home)).toEqual(both)
  await round()
  const { checkpoint, ...held } = await status()
  expect([checkpoint.log_key, held.log_key, held.conflict]).toEqual([log_key, item.log_key, null])

  // Confirming the key in the file keeps the checkpoint and the place in the feed.
  const { issuers, aliases, url } = held
  const confirmed = await home.admin.followSource({
    url,
    log_key,
    aliases,
    issuers: [{ name: 'lab', id: issuers[0].id }],
  })
  expect(confirmed).toMatchObject({ checkpoint, feeds: [{ position: { from: checkpoint.size } }] })
  expect(await round({ log_key })).toEqual([expect.stringContaining('replace-api-key')])
  expect((await home.admin.listSources()).sources).toMatchObject([{ log_key }])
})

test("a follower that took a thief's entries stops at the true succession", async () => {
  const { source, round } = await twoRegistries({ source: { public: true } })
  const thief = await forkOf(source)
  await attest(thief, 0.1, 'forged')
  await round({ url: thief.url(), issuers: { lab: 'nobody' } })
  await rotate(source)
  await expect(round()).rejects.toThrow('forked')
})

test.each([true, false])('a leak voids here what it voids there (public: %s)', async (isPublic) => {
  const clock = manualClock()
  const scene = await twoRegistries({ clock, source: { public: isPublic } })
  const { source, home, round, env } = scene
  const honest = await attest(source, 0.9, 'honest')
  clock.advance(HOUR)
  const stolen = await attest(source, 0.1, 'stolen')
  await round()
  expect(await listsRound(scene)).toEqual([])
  clock.advance(HOUR)
  await rotate(source, { leaked_since: clock.iso(-1.5 * HOUR) })
  const later = await attest(source, 0.8, 'later')
  if (!isPublic) {
    await expect(round()).rejects.toThrow("after a leak. Ask its operator for a new reader's key")
    env.LAB_KEY = (await source.admin.replaceApiKey({ id: 'partner' })).api_key
  }
  await round()
  expect(await statuses(home)).toEqual(await statuses(source))
  expect(await revocationCheck(home, honest)).toBe('not_checked')
  expect(await listsRound(scene)).toEqual([])
  expect([await revocationCheck(home, honest), await revocationCheck(home, later)]).toEqual(['passed', 'passed'])
  expect(await home.admin.verify({ jws: stolen.jws })).toMatchObject({ valid: false })
  expect(await commandFor(home).run(['audit'])).toMatchObject({ code: 0 })
})

test("a revocation that comes by feed and by list is logged once, and a deleted secret's lists still verify", async () => {
  const clock = manualClock()
  const scene = await twoRegistries({ clock, source: { public: true } })
  const { source, home, round } = scene
  const made = []
  for (const benchmark of ['list', 'feed', 'both', 'kept']) made.push(await attest(source, 0.9, benchmark))
  await round()
  await rotate(source)
  clock.advance(2 * HOUR)
  const { keys } = source.settings
  writeFileSync(join(keys, 'secret'), `${secretsIn(keys)[0]}\n`)
  await source.restart({ port: Number(new URL(source.url()).port) })
  await round()
  const orders = [
    () => listsRound(scene).then(() => round()),
    () => round().then(() => listsRound(scene)),
    () => Promise.all([round(), listsRound(scene)]),
  ]
  for (const [place, both] of orders.entries()) {
    await source.admin.revoke({ id: made[place].id, reason: 'wrong' })
    await both()
  }
  const revoked = (await wholeLog(home.admin)).filter(({ kind }) => kind === 'revocation')
  expect(revoked.map(({ attestation_id }) => attestation_id)).toEqual(made.slice(0, 3).map(({ id }) => id))
  expect(await listsRound(scene)).toEqual([])
  expect(await revocationCheck(home, made[3])).toBe('passed')
})

test('a mirrored credential that names no list is checked only while its feed is being read', async () => {
  const clock = manualClock(new Date().toISOString())
  const [source, home] = await Promise.all([startRegistry({ clock, public: true }), startRegistry({ clock })])
  const signer = signerFromSeed(new Uint8Array(32).fill(7))
  const public_jwk = { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(signer.publicKey).toString('base64url') }
  await Promise.all([source.delegate('a'), home.delegate('a'), home.issuer('their-lab', { public_jwk })])
  const lab = await source.issuer('lab', { public_jwk })
  const signed = { jws: await signClaim(signer, claim('a', 0.9, { model_version: 'v1' })) }
  await lab.submit(signed)
  const { round } = await follower(source, home)
  await round()
  expect(await revocationCheck(home, signed)).toBe('passed')
  clock.advance(HOUR)
  expect(await revocationCheck(home, signed)).toBe('not_checked')
  await round()
  expect(await revocationCheck(home, signed)).toBe('passed')
})

test('a witness goes on through an overlap with a warning, and after a leak once it has the new key', async () => {
  const registry = await startRegistry()
  const [oldKey, data] = [await registry.admin.logKey(), scratchFolder()]
  let witness = await runWitness([oldKey], { data })
  const audit = () =>
    commandFor(registry).run(['audit', '--log-key', oldKey.trim(), '--witness', witness.key, '--witness-wait', '0'])
  await cosignOnce(registry, witness)
  const newKey = await rotate(registry)
  expect(await cosignOnce(registry, witness)).toEqual([expect.stringContaining('only a retired key')])
  const served = [await registry.admin.checkpoint(), parseProof(await registry.admin.getProof({ index: 1 })).checkpoint]
  for (const note of served) {
    expect(note).toContain(witness.key.split('+')[0])
    expect(openCheckpoint(note, oldKey)).toEqual(openCheckpoint(note, newKey))
  }
  expect(await audit()).toMatchObject({ code: 0 })

  const lastKey = await rotate(registry, { leaked_since: new Date().toISOString() })
  await expect(cosignOnce(registry, witness)).rejects.toThrow('restart it with the key from /log/key')
  expect((await audit()).stderr).toContain('`vouchlog relay` shows')
  await witness.close()
  witness = await runWitness([lastKey], { data })
  expect(await cosignOnce(registry, witness)).toEqual([])
  expect(await audit()).toMatchObject({ code: 0 })
})

test('a credential that a held list shows as revoked never counts, even if the feed leaves that out', async () => {
  const { source, home, lab, round } = await twoRegistries()
  const { id } = await lab.attest(claim('a', 0.9))
  const revokingMeanwhile = new Proxy(home.admin, {
    get: (client, name) => async (input) => {
      if (name === 'mirror') {
        await lab.revoke({ id, reason: 'wrong' })
        const url = `${source.url()}/v1/status-lists/0?issuer=${lab.did}`
        await client.holdStatusList({ issuer: 'their-lab', url, jws: await (await fetch(url)).text(), fetched: true })
      }
      return client[name](input)
    },
  })
  await round({}, revokingMeanwhile)
  expect(await statuses(home)).toEqual({ [id]: 'revoked' })
})
