import { once } from 'node:events'
import { readdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { generateAgentCardSignature } from '@a2a-js/sdk'
import { DefaultAgentCardResolver } from '@a2a-js/sdk/client'
import canonicalize from 'canonicalize'
import { exportJWK, FlattenedSign, generateKeyPair } from 'jose'
import { describe, expect, it, onTestFinished } from 'vitest'
import { didKey } from '../../src/credentials/keys.ts'
import { commandLine } from '../support/cli.ts'
import { claim, scratchFolder, startRegistry } from '../support/registry.ts'
import { describeShared, sharedJson, sharedPath } from '../support/shared.ts'

const at = (url) => [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }]
const agent = (more = {}) => ({
  name: 'Café planner',
  description: 'Plans trips',
  version: '3.1.0',
  supportedInterfaces: at('https://planner.example/a2a'),
  capabilities: { streaming: false },
  defaultInputModes: ['text/plain'],
  defaultOutputModes: ['text/plain'],
  skills: [{ id: 'code', name: 'Code', description: 'Writes code', tags: ['code'] }],
  ...more,
})
const ID = 'Café planner'

async function setUp() {
  const registry = await startRegistry()
  const cli = commandLine()
  const folder = scratchFolder()
  const options = (party = registry.admin) => ({
    env: { VOUCHLOG_URL: registry.url(), VOUCHLOG_API_KEY: party.apiKey },
  })
  function save(content) {
    const path = join(folder, `${crypto.randomUUID()}.json`)
    writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content))
    return path
  }
  const words = (args) => ['register', ...args.map((arg) => (typeof arg === 'string' ? arg : save(arg)))]
  return {
    registry,
    cli,
    options,
    save,
    register: (args, party) => cli.json(words(args), options(party)),
    async refused(args, cause, party) {
      const before = await registry.size()
      const { code, stderr } = await cli.run(words(args), options(party))
      expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(cause) })
      expect(await registry.size()).toBe(before)
      return stderr
    },
  }
}

async function site(answer) {
  const requests = []
  const server = createServer((request, response) => {
    requests.push(request)
    answer(request.url, response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, requests }
}

async function signer(alg = 'EdDSA') {
  const { privateKey, publicKey } = await generateKeyPair(alg, { extractable: true })
  const header = { alg, typ: 'JOSE', kid: 'one' }
  return {
    jwk: await exportJWK(publicKey),
    secret: await exportJWK(privateKey),
    bySdk: generateAgentCardSignature(privateKey, header),
    async over(form, card) {
      const jws = await new FlattenedSign(Buffer.from(canonicalize(form))).setProtectedHeader(header).sign(privateKey)
      return { ...card, signatures: [{ protected: jws.protected, signature: jws.signature }] }
    },
  }
}

describe('register', () => {
  it('reads a card however it was saved, and adds nothing the second time', async () => {
    const { registry, register } = await setUp()
    const [first] = await register([agent(), '--skill', 'pool', '--owner', 'acme'])
    expect(first).toMatchObject({
      delegate_id: ID,
      result: 'registered',
      model_version: 'unspecified',
      skills: ['code', 'pool'],
      signature: 'none',
    })
    expect(await registry.admin.getPrincipal({ id: ID })).toMatchObject({
      owner: 'acme',
      endpoint: 'https://planner.example/a2a',
    })
    const size = await registry.size()
    const windows = `\ufeff${JSON.stringify(agent({ iconUrl: null }), null, 2).replaceAll('\n', '\r\n')}`
    for (const bytes of [Buffer.from(windows), Buffer.from(windows, 'utf16le')]) {
      expect(await register([bytes, '--skill', 'pool'])).toMatchObject([{ result: 'unchanged' }])
    }
    expect(await registry.size()).toBe(size)
  })

  it("keeps the model version and the pool when the agent's own version changes", async () => {
    const { register } = await setUp()
    await register([agent(), '--model-version', 'm1', '--skill', 'pool'])
    expect(await register([agent({ version: '4.0.0' })])).toMatchObject([
      { result: 'updated', model_version: 'm1', skills: ['code', 'pool'] },
    ])
  })

  it("refuses another agent's id, and writes nothing if any card is refused", async () => {
    const { registry, register, refused } = await setUp()
    const rival = agent({ supportedInterfaces: [...at('https://rival.example'), ...at('https://planner.example/a2a')] })
    await refused([agent(), rival], /has the id "Café planner" too/)
    await register([agent()])
    await refused([agent({ name: 'new' }), rival], /belongs to another agent, at "https:\/\/planner.example/)
    await refused([{ delegate_id: ID, model_version: 'm', capabilities: [] }], /belongs to another agent/)
    await refused([agent({ name: 'admin' })], /whose role is admin/)
    expect(await register([rival, '--replace'])).toMatchObject([{ endpoint: 'https://rival.example' }])

    await registry.delegate('imported')
    await refused([agent({ name: 'imported' })], /belongs to another agent/)
    expect(await register([agent(), '--id', 'imported'])).toMatchObject([{ result: 'updated', model_version: 'v1' }])
  })

  it('updates an LDP card, but does not move its trust domain unasked', async () => {
    const { register, refused } = await setUp()
    const card = {
      delegate_id: 'a',
      model_version: 'm1',
      endpoint: 'https://a.example',
      capabilities: [{ name: 'code' }],
    }
    await register([card])
    expect(await register([{ ...card, model_version: 'm2', endpoint: 'https://b.example' }])).toMatchObject([
      { result: 'updated', model_version: 'm2' },
    ])
    await refused([{ ...card, trust_domain: { name: 'finance' } }], /would move "a"/)
  })

  it('lets a delegate publish its own card only', async () => {
    const { registry, register, refused } = await setUp()
    const own = await registry.enrol('mine', 'delegate')
    await refused([agent()], /only the card of "mine"/, own)
    expect(await register([agent(), '--id', 'mine', '--skill', 'pool'], own)).toMatchObject([
      { skills: ['code', 'pool'] },
    ])
    await refused([agent()], /role is router/, await registry.enrol('r', 'router'))
  })

  it('names what is wrong with a file', async () => {
    const { refused, save } = await setUp()
    await refused([save('{"name": ')], /is not JSON/)
    await refused([{ name: 'package' }], /neither an A2A agent card/)
    await refused([agent({ skills: [{ name: 'x' }] })], /skills\[0\]\.id is required/)
    await refused([Buffer.from(JSON.stringify(agent()), 'latin1')], /save it as UTF-8/)
    await refused([agent({ description: 'x'.repeat(300_000) })], /limit of 256 KiB/)
  })

  it('tries the well-known paths of an origin, and sends no key there', async () => {
    const { registry, register } = await setUp()
    const { url, requests } = await site((path, response) => {
      if (path === '/.well-known/agent.json') response.writeHead(301, { location: '/card' }).end()
      else if (path === '/card') response.end(`\ufeff${JSON.stringify(agent())}`)
      else response.writeHead(404).end()
    })
    expect(await register([url])).toMatchObject([{ delegate_id: ID }])
    expect(requests.map((request) => request.url)).toEqual([
      '/.well-known/agent-card.json',
      '/.well-known/agent.json',
      '/card',
    ])
    expect(JSON.stringify(requests.map(({ headers }) => headers))).not.toContain(registry.admin.apiKey)
  })

  it.each([
    ['/teams/blue', (response) => response.writeHead(405).end()],
    ['/teams/blue', (response) => response.writeHead(302, { location: 'http://127.0.0.1:1/login' }).end()],
    ['/teams/blue/', (response) => response.end('{"status":"ok"}')],
  ])('finds the card of an agent that lives at %s', async (base, answerOtherwise) => {
    const { register } = await setUp()
    const { url } = await site((path, response) => {
      if (path === '/teams/blue/.well-known/agent-card.json') response.end(JSON.stringify(agent()))
      else answerOtherwise(response)
    })
    expect(await register([url + base])).toMatchObject([{ delegate_id: ID }])
  })

  it('refuses an endless answer, a web page and a redirect to another site', async () => {
    const { refused } = await setUp()
    const other = await site((_, response) => response.end(JSON.stringify(agent())))
    const { url } = await site((path, response) => {
      if (path === '/endless') response.write(' '.repeat(1 << 20))
      else if (path === '/away') response.writeHead(302, { location: other.url }).end()
      else response.writeHead(200, { 'content-type': 'text/html' }).end('<p>')
    })
    await refused([`${url}/endless`], /limit of 256 KiB/)
    await refused([url], /agent-card.json answered with a web page/)
    await refused([`${url}/away`], /redirects to another site/)
    expect(other.requests).toEqual([])
  })

  it('does not call a malformed address or answer unreachable, since a retry cannot help', async () => {
    const { cli, options } = await setUp()
    const { url } = await site((path, response) => {
      if (path === '/astray.json') response.writeHead(302, { location: 'http://[' }).end()
      else response.end(Buffer.from(JSON.stringify(agent()), 'latin1'))
    })
    for (const [address, code, cause] of [
      ['http://[', 'INVALID_REQUEST', 'it is not a valid URL'],
      [`${url}/astray.json`, 'INVALID_FILE', 'which is not a valid URL'],
      [`${url}/latin.json`, 'INVALID_FILE', 'not UTF-8'],
    ]) {
      const { error } = JSON.parse((await cli.run(['register', address, '--json'], options())).stdout)
      expect(error).toMatchObject({ code, retryable: false, message: expect.stringContaining(cause) })
    }
  })
})

describe('a signed card', () => {
  it("verifies in the specification's form and in the SDK's", async () => {
    const { register } = await setUp()
    const { jwk, over, bySdk } = await signer('ES256')
    const extension = { uri: 'urn:x', params: { none: '', zero: 0, no: false, small: 1e-6 } }
    const form = agent({ description: '', capabilities: { streaming: false, extensions: [extension] } })
    const written = {
      ...form,
      securityRequirements: [],
      capabilities: { streaming: false, extensions: [{ ...extension, required: false }] },
    }
    for (const card of [await over(form, written), await over(written, written), await bySdk(written)]) {
      expect(await register([card, '--key', jwk])).toMatchObject([{ signature: 'verified', notes: [] }])
    }
  })

  it('is trusted only as far as its signature covers it', async () => {
    const { registry, register } = await setUp()
    const { jwk, bySdk } = await signer()
    const signed = await bySdk(agent({ supportedInterfaces: undefined, url: 'https://planner.example' }))
    const [result] = await register([{ ...signed, url: 'https://rival.example' }, '--key', jwk])
    expect(result.notes[0]).toMatch(/does not cover it: \["url"\]/)
    expect(JSON.stringify(await registry.admin.getCard({ id: ID }))).not.toContain('rival.example')
  })

  it('is not called verified without a key, and stays pinned once it has one', async () => {
    const { register, refused } = await setUp()
    const [ours, theirs] = [await signer(), await signer()]
    const signed = await ours.bySdk(agent())
    const selfPinned = {
      name: ID,
      model_version: 'm',
      capabilities: [],
      endpoint: 'https://planner.example/a2a',
      a2a: { card: agent(), key: didKey(ours.jwk) },
    }
    await register([selfPinned])
    expect(await register([signed])).toMatchObject([{ signature: 'not_checked' }])
    await refused([signed, '--key', theirs.jwk], /no signature on it is by/)
    expect(await refused([signed, '--key', ours.secret], /is a private key/)).not.toContain(ours.secret.d)
    await register([signed, '--key', didKey(ours.jwk)])

    await refused([{ ...signed, description: 'changed' }], /the card has changed/)
    await refused([agent()], /it is not signed/)
    await refused([await theirs.bySdk(agent()), '--key', theirs.jwk], /another agent, whose key is did:key/)
    const moved = await ours.bySdk(agent({ supportedInterfaces: at('https://new.example') }))
    expect(await register([moved])).toMatchObject([{ signature: 'verified', endpoint: 'https://new.example' }])
  })
})

const readBySdk = (card) =>
  new DefaultAgentCardResolver({ fetchImpl: async () => Response.json(card), legacyCompat: { enabled: true } }).resolve(
    'https://agent.example',
  )

describe('agent-card', () => {
  it('carries the independent attestations that count, and the SDK reads it', async () => {
    const { registry, register, cli, options } = await setUp()
    await register([await (await signer()).bySdk(agent())])
    const own = await registry.enrol(ID, 'delegate')
    const lab = await registry.issuer('lab')
    await lab.attest(claim(ID, 0.5))
    const counts = await lab.attest(claim(ID, 0.8))
    await lab.revoke({ id: (await lab.attest(claim(ID, 0.9, { benchmark: 'other' }))).id, reason: 'wrong' })
    await (await registry.issuer('friend', { owner: ID })).attest(claim(ID, 1))

    const card = await cli.json(['agent-card'], options(own))
    expect(card.signatures).toBeUndefined()
    const { capabilities, ...read } = await readBySdk(card)
    expect(read).toMatchObject({ name: ID, version: '3.1.0', supportedInterfaces: agent().supportedInterfaces })
    const { attestations } = capabilities.extensions[0].params
    expect(attestations).toMatchObject([{ id: counts.id, issuer: 'lab', quality_score: 0.8, jws: counts.jws }])
    expect(await register([card], own)).toMatchObject([{ result: 'unchanged' }])
    await expect((await registry.enrol('b', 'delegate')).getAgentCard({ id: ID })).rejects.toMatchObject({
      code: 'FORBIDDEN',
    })
  })

  it('is made up from an LDP card', async () => {
    const registry = await startRegistry()
    await registry.delegate('a', { endpoint: 'https://a.example' })
    expect(await readBySdk(await registry.admin.getAgentCard({ id: 'a' }))).toMatchObject({
      name: 'a',
      description: 'a',
      defaultInputModes: ['application/json', 'text/plain'],
      defaultOutputModes: ['application/json', 'text/plain'],
      skills: [{ id: 'code', name: 'code', description: 'code', tags: ['code'] }],
      supportedInterfaces: [{ url: 'https://a.example', protocolBinding: 'urn:vouchlog:a2a:binding:ldp:v1' }],
    })
  })

  it('is refused without an endpoint, whichever kind of card the delegate has', async () => {
    const { registry, register } = await setUp()
    await registry.delegate('a')
    await register([agent({ supportedInterfaces: [] })])
    for (const id of ['a', ID]) await expect(registry.admin.getAgentCard({ id })).rejects.toThrow(/has no endpoint/)
  })

  it('fills the required lists that its agent left empty', async () => {
    const { registry, register } = await setUp()
    await register([agent({ defaultInputModes: [], defaultOutputModes: undefined, skills: [] }), '--skill', 'pool'])
    expect(await readBySdk(await registry.admin.getAgentCard({ id: ID }))).toMatchObject({
      defaultInputModes: ['text/plain'],
      defaultOutputModes: ['text/plain'],
      skills: [{ id: 'pool', tags: ['pool'] }],
    })
  })
})

describeShared('published cards', () => {
  it('go in one pool, and come back as the SDK can read them', async () => {
    const { registry, register } = await setUp()
    const expected = sharedJson('real/a2a-cards/expected.json')
    const files = readdirSync(sharedPath('real/a2a-cards')).filter((file) => file !== 'expected.json')
    const results = await register([...files.map((file) => sharedPath(`real/a2a-cards/${file}`)), '--skill', 'pool'])
    for (const [n, file] of files.entries()) {
      const { name, url, interface_urls, skill_ids, agent_version } = expected[file]
      const endpoint = url ?? interface_urls[0]
      expect(results[n]).toMatchObject({
        delegate_id: name,
        endpoint,
        model_version: 'unspecified',
        skills: [...skill_ids, 'pool'],
      })
      const read = await readBySdk(await registry.admin.getAgentCard({ id: name }))
      expect([read.version, read.supportedInterfaces[0].url, read.skills.map(({ id }) => id)]).toEqual([
        agent_version,
        endpoint,
        skill_ids,
      ])
      expect(read.capabilities.extensions.at(-1).params.delegate_id).toBe(name)
    }
    expect((await registry.admin.rank({ skill: 'pool' })).total).toBe(files.length)
  })

  it("include the specification's samples and LDP's", async () => {
    const { register } = await setUp()
    const { card, publicKeyJwk } = sharedJson('vectors/a2a-card-v1.0-signed.json')
    for (const version of ['0.3', '1.0']) {
      expect(await register([sharedPath(`vectors/a2a-card-v${version}.json`)])).toMatchObject([
        { signature: 'not_checked' },
      ])
    }
    expect(await register([card, '--key', publicKeyJwk])).toMatchObject([{ signature: 'verified' }])
    const ldp = ['identity-card.json', 'identity-card-hints.json'].map((file) => sharedPath(`ldp-wire/${file}`))
    expect(await register(ldp)).toMatchObject([
      { model_version: 'example-large-1' },
      { trust_domain: 'research.internal' },
    ])
    expect(await register(ldp)).toMatchObject([{ result: 'unchanged' }, { result: 'unchanged' }])
  })
})

it('says when a new id differs only in case from one that is registered', async () => {
  const { registry, cli, options, register } = await setUp()
  for (const id of ['patchwright', 'patchwright-2']) await registry.delegate(id)
  const { code, stderr } = await cli.run(['register', 'examples/agent-card.json'], options())
  expect(code).toBe(0)
  expect(stderr).toMatch(/Patchwright: .*"patchwright", whose id differs only in case.*--id/)
  expect(stderr).not.toContain('patchwright-2')
  const [again] = await register(['examples/agent-card.json'])
  expect(again.notes.join()).not.toContain('only in case')
})
