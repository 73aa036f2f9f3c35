// The proxy's and the relay's files, with every setting given, and then damaged as JSON or as YAML.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { stringify } from 'yaml'
import { witnessKey } from '../../src/log/cosignature.ts'
import { LdpError } from '../../src/protocol/errors.ts'
import { readConfig } from '../../src/proxy/config.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { byteEdits, edits, forAll } from '../support/mutations.ts'
import { smallLog } from '../witness/support.ts'

const SECRET = `whsec_${'S'.repeat(32)}`
const url = 'https://a.example'
const witness = witnessKey('w.example', smallLog({ seed: 2 }).signer.publicKey)

const PROXY = {
  delegates: {
    a: {
      base_url: url,
      model: 'm',
      api_key_env: 'KEY',
      api_key_header: 'api-key',
      headers: { 'x-team': 't' },
      protocols: ['chat'],
      usd_per_million: { input: 1, output: 2 },
      stream_usage: false,
    },
  },
  skills: {
    judged: {
      strategy: 'cascade',
      budget_usd: 1,
      accept: 0.5,
      judge: { url, api_key_env: 'KEY', name: 'j', share: 1 },
    },
    bound: {
      delegates: ['a'],
      timeout_seconds: 5,
      contract: { objective: 'o', policy: { budget: { max_tokens: 9 } } },
    },
  },
  routers: ['app'],
  limits: { body_mb: 1, open_calls: 5 },
}
const RELAY = {
  follow: [
    {
      url,
      log_key: smallLog().key,
      api_key_env: 'KEY',
      issuers: { lab: 'l' },
      aliases: { a: 'b' },
      witnesses: [witness],
      quorum: 1,
    },
  ],
  status_lists: { origins: [url], refresh_seconds: 5 },
  witnesses: [{ url, key: witness }],
  webhooks: [
    { url, secret_env: 'KEY' },
    { name: 'chat', url_env: 'HOOK', format: 'slack' },
  ],
  lease_seconds: 5,
}
const ENV = Object.assign(Object.create(null), { KEY: SECRET, HOOK: `${url}/${SECRET}` })

test.each([
  ['proxy', PROXY, readConfig],
  ['relay', RELAY, readRelayConfig],
])("the %s's file is read, or refused briefly and without a secret", async (_, file, read) => {
  await read(stringify(file), ENV)
  const texts = fc.oneof(
    edits.map((edit) => edit(file)),
    byteEdits.map((edit) => edit(stringify(file))),
  )
  await forAll(150, texts, async (text) => {
    try {
      await read(String(text), ENV)
    } catch (error) {
      if (!(error instanceof LdpError && error.status < 500)) throw error
      expect(error.message).not.toContain(SECRET)
      expect(error.message.length, error.message.slice(0, 200)).toBeLessThan(2000)
    }
  })
})

test('a contract that holds itself is refused', async () => {
  const text = `delegates: { a: { base_url: "${url}" } }\nskills: { s: { contract: &c { objective: o, more: *c } } }`
  await expect(readConfig(text, {})).rejects.toMatchObject({ name: 'LdpError' })
})
