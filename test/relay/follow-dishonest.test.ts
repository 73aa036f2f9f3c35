// Sources that fork, go back or change their answers, and logs that misuse an alias.
import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkSignature } from '../../src/credentials/jws.ts'
import { openCheckpoint } from '../../src/log/checkpoint.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { admit } from '../../src/state/admit.ts'
import { checkAttestationEntry } from '../../src/state/attestations/signers.ts'
import { claim, scratchFolder } from '../support/registry.ts'
import { proxyFor, statuses, twoRegistries } from './following.ts'

/** Returns a function that puts the registry back as it is now, with the keys folder that would have noticed. */
async function backUp(registry) {
  const folder = scratchFolder()
  await registry.stop()
  for (const part of ['data', 'keys']) cpSync(registry.settings[part], join(folder, part), { recursive: true })
  await registry.restart()
  return async () => {
    await registry.stop()
    for (const part of ['data', 'keys']) {
      rmSync(registry.settings[part], { recursive: true })
      cpSync(join(folder, part), registry.settings[part], { recursive: true })
    }
    await registry.restart()
  }
}

test.each([
  ['rollback', 0, 'rolled back'],
  ['fork', 1, 'forked'],
  ['fork', 3, 'forked'],
])('a %s, with %i other entries, stops the job for good and keeps both checkpoints', async (kind, others, words) => {
  const { source, home, lab, round, status, item } = await twoRegistries()
  const restore = await backUp(source)
  const { id } = await lab.attest(claim('a', 0.9))
  await round()
  const held = await source.admin.checkpoint()
  await restore()
  for (let n = 0; n < others; n++) await lab.attest(claim('a', 0.1))
  await expect(round()).rejects.toThrow(words)
  const seen = await source.admin.checkpoint()

  await lab.attest(claim('a', 0.2))
  await home.restart()
  await expect(round()).rejects.toThrow(words)
  expect(await status()).toMatchObject({ checkpoint: { note: held }, conflict: { kind, checkpoint: { note: seen } } })
  expect(openCheckpoint(seen, item.log_key).root).not.toEqual(openCheckpoint(held, item.log_key).root)
  expect(await statuses(home)).toEqual({ [id]: 'counts' })
})

test("a rollback that loses the reader's key is still seen", async () => {
  const { source, round, env } = await twoRegistries()
  const restore = await backUp(source)
  env.LAB_KEY = (await source.enrol('later', 'reader')).apiKey
  await round()
  await restore()
  await expect(round()).rejects.toThrow('rolled back')
})

test('a changed answer is refused whole, and an old checkpoint from a cache is no rollback', async () => {
  const { source, home, lab, reader, round, item } = await twoRegistries()
  const old = await source.admin.checkpoint()
  const other = await source.issuer('other')
  await other.attest(claim('a', 1))
  const others = await reader.issuerFeed({ id: 'other' })
  const proxy = await proxyFor(source)
  const { id } = await lab.attest(claim('a', 0.5))
  const withdrawn = await lab.attest(claim('a', 0.6))
  await lab.revoke({ id: withdrawn.id, reason: 'wrong' })
  const current = await reader.issuerFeed({ id: 'other' })
  const size = await home.size()
  const changes = [
    ['is not in the log', ({ credentials: [one] }) => Object.assign(one, { leaf: one.leaf.replace('0.5', '0.9') })],
    ['is not in the log', (page) => Object.assign(page, { keys: others.keys })],
    ['does not belong', (page) => Object.assign(page, { keys: current.keys })],
    ['does not belong', (page) => Object.assign(page, { credentials: current.credentials })],
    ['does not revoke', ({ credentials: [one, two] }) => Object.assign(one, { revocation: two.revocation })],
    ['does not move forward', (page) => Object.assign(page, { more: true, next: { from: 0, revocations_from: 0 } })],
    ['the answer of', (page) => Object.assign(page, { credentials: 'none' })],
  ]
  for (const [words, change] of changes) {
    proxy.change = (path, text) => {
      if (!path.includes('/feed')) return text
      const page = JSON.parse(text)
      change(page)
      return JSON.stringify(page)
    }
    await expect(round({ url: proxy.url })).rejects.toThrow(words)
  }
  proxy.change = (path, text) => (path === '/log/checkpoint' ? old : text)
  await expect(round({ url: proxy.url })).rejects.toThrow('older than one it showed before')
  proxy.change = (path, text, response) => response.setHeader('location', source.url() + path) && text
  await expect(round({ url: proxy.url })).rejects.toThrow('answered 302')
  await expect(round({ url: home.url(), log_key: item.log_key })).rejects.toThrow(/sign/)
  expect(await home.size()).toBe(size)
  await round()
  expect(await statuses(home)).toEqual({ [id]: 'counts', [withdrawn.id]: 'revoked' })
})

test('a credential that its issuer did not sign is refused and reported, whatever the relay says', async () => {
  const { source, home, lab, round, status, item } = await twoRegistries()
  await round()
  const [{ jws }, forged] = [
    await lab.attest(claim('a', 0.9)),
    await (await source.issuer('other')).attest(claim('a', 1)),
  ]
  const tampering = new Proxy(home.admin, {
    get: (client, name) => (input) =>
      client[name](name === 'mirror' ? JSON.parse(JSON.stringify(input).replace(jws, forged.jws)) : input),
  })
  await round({}, tampering)
  expect(await statuses(home)).toEqual({})
  expect(await status()).toMatchObject({ log_key: item.log_key, problems: [{ reason: 'refused' }] })
})

test("an audit's rules refuse an alias that was not logged, and a claim that was rewritten", async () => {
  const { source, home, lab, round } = await twoRegistries({ aliases: { theirs: 'a' } })
  await Promise.all([source.delegate('theirs'), home.delegate('b')])
  const { id } = await lab.attest(claim('theirs', 0.9))
  await round()
  const { log_index: index } = await home.admin.getAttestation({ id })
  const logged = JSON.parse((await home.admin.getEntry({ index })).leaf)
  const { state } = home.server().registry
  const another = { ...logged, claim: { ...logged.claim, id: 'urn:another' } }
  admit(state, another)
  expect(() => admit(state, { ...another, delegate_id: 'b' })).toThrow('an alias of "b"')
  expect(() => admit(state, { ...another, by: 'their-lab' })).toThrow('only an admin')
  expect(() => admit(state, { ...another, mirrored_from: undefined })).toThrow('only a mirrored')
  const elsewhere = { ...logged.mirrored_from, origin: 'elsewhere' }
  expect(() => admit(state, { ...another, mirrored_from: elsewhere })).toThrow('does not stand for')
  const rewritten = { ...logged, signed_delegate_id: undefined }
  await expect(checkAttestationEntry(state, rewritten, checkSignature)).rejects.toThrow('does not say what')
})

test('a bad section is refused by its place', async () => {
  const { item, home, round } = await twoRegistries()
  const good = { ...item, url: 'https://trust.lab.example', api_key_env: undefined }
  const read =
    (...follow) =>
    () =>
      readRelayConfig(JSON.stringify({ follow }), {})
  expect(read({ ...good, log_key: 'key' })).toThrow('follow[0].log_key')
  expect(read({ ...good, url: 'https://me:secret@trust.lab.example' })).toThrow('follow[0].url')
  expect(read({ ...good, issuers: {} })).toThrow('name at least one')
  expect(read({ ...good, issuers: { a: 'x', b: 'x' } })).toThrow('cannot both be')
  expect(read({ ...good, api_key_env: 'LAB_KEY' })).toThrow('LAB_KEY is not set')
  expect(read(good, { ...good, url: 'https://other.example' })).toThrow('follow[1]')
  await expect(round({ log_key: await home.admin.logKey() })).rejects.toThrow('cannot follow itself')
})
