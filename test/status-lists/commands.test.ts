import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { isPublicAddress, listFetcher, mayConnect } from '../../src/cli/node/public-fetch.ts'
import { commandLine } from '../support/cli.ts'
import { credential, outsideKey } from '../support/outside-issuer.ts'
import { claim, order } from '../support/registry.ts'
import { entry, envOf, listServer, publisher, resultOf, twoRegistries } from './support.ts'

function commandsFor(registry, caller) {
  const cli = commandLine()
  const run = async (args, input) => {
    const { code, stdout, stderr } = await cli.run([...args, '--json'], { env: envOf(registry, caller), input })
    return { code, stderr, ...(stdout && JSON.parse(stdout)) }
  }
  return {
    verify: (jws, ...flags) => run(['verify', jws, ...flags]),
    submit: (all, ...flags) => run(['submit', '-', ...flags], all.join('\n')),
    save(name, text) {
      writeFileSync(join(cli.home, name), text)
      return join(cli.home, name)
    },
  }
}

test('a credential that was revoked in one registry is refused by the commands at a second', async () => {
  const { first, second, lab } = await twoRegistries()
  const [leaked, sound] = [await lab.attest(claim('a', 0.99)), await lab.attest(claim('b', 0.7))]
  await lab.revoke({ id: leaked.id, reason: 'the test set had leaked' })
  const { verify, submit, save } = commandsFor(second)
  const proof = ['--proof', save('proof', await first.admin.getProof({ index: leaked.log_index }))]
  const logKey = ['--log-key', save('key', await first.admin.logKey())]
  const [online, offline, good] = await Promise.all([
    verify(leaked.jws),
    verify(leaked.jws, ...proof, ...logKey),
    verify(sound.jws),
  ])
  expect([online, offline]).toMatchObject(Array(2).fill({ code: 1, error: { code: 'CREDENTIAL_REVOKED' } }))
  expect([good.code, resultOf(good), good.notes]).toEqual([0, 'passed', [expect.stringMatching(/not in the log/)]])
  expect(await submit([leaked.jws, sound.jws])).toMatchObject({
    code: 1,
    results: [{ error: { code: 'CREDENTIAL_REVOKED' } }, { id: sound.id, status_list: 'passed' }],
  })
  expect(order(await second.admin.rank({ skill: 'code' }))[0]).toBe('b')
})

test('without its list a credential is refused, unless a copy is given or the user goes without', async () => {
  const { registry, site, lab, list, signed } = await publisher()
  const { verify, submit, save } = commandsFor(registry, lab)
  const [jws, revoked] = [await signed(1), await signed(2)]
  const file = save('list', `\ufeff${await list([2])}\r\n`)
  const [byDefault, without, submitted, wrongFile] = await Promise.all([
    verify(jws),
    verify(jws, '--allow-unchecked', '--no-fetch', '--allow-origin', site.origin),
    submit([jws]),
    verify(jws, '--status-list', save('wrong', jws)),
  ])
  expect(byDefault).toMatchObject({ code: 1, valid: false, error: { code: 'STATUS_NOT_CHECKED' } })
  expect(byDefault.notes.at(-1)).toContain(`pass --allow-origin ${site.origin}`)
  expect([without.code, resultOf(without)]).toEqual([0, 'not_checked'])
  expect(submitted).toMatchObject({ code: 1, results: [{ error: { code: 'STATUS_NOT_CHECKED' } }] })
  expect(wrongFile.stderr).toMatch(/wrong is not a status list/)
  expect(await submit([jws, revoked], '--status-list', file, '--allow-unchecked')).toMatchObject({
    accepted: 1,
    refused: 1,
  })
  // The registry now holds a fresh copy.
  expect(await submit([await signed(3)])).toMatchObject({ code: 0, results: [{ status_list: 'passed' }] })
  expect(site.requests).toEqual([])
})

test('a list is fetched once, with no key, and only for a credential that an enrolled key signed', async () => {
  const { registry, site, lab, list, signed } = await publisher()
  const { verify, submit } = commandsFor(registry)
  site.pages['/list'] = await list([])
  const stranger = await outsideKey()
  const status = { credentialStatus: entry(`${site.origin}/bait`, 1) }
  const forged = await Promise.all([lab.did, 'nobody'].map((issuer) => stranger.sign(credential(issuer, {}, status))))
  const allow = ['--allow-origin', site.origin]
  const [verdict, submitted] = await Promise.all([
    verify(forged[0], ...allow),
    submit([...forged, await signed(1), await signed(2)], ...allow),
  ])
  expect([verdict.error.code, submitted.accepted, submitted.refused]).toEqual(['BAD_SIGNATURE', 2, 2])
  expect(site.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([['/list', undefined]])
})

test('a fetch follows no redirect, and stops at the limit, even under compression', async () => {
  const [site, elsewhere] = [await listServer(), await listServer()]
  site.pages['/moved'] = (response) => response.writeHead(302, { location: `${elsewhere.origin}/` }).end()
  site.pages['/large'] = 'x'.repeat(2 << 20)
  site.pages['/zipped'] = (response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(site.pages['/large']))
  const fetchList = listFetcher([site.origin, elsewhere.origin])
  await expect(fetchList(`${site.origin}/moved`)).rejects.toThrow(/no redirect/)
  for (const path of ['/large', '/zipped'])
    await expect(fetchList(site.origin + path)).rejects.toThrow(/over 1048576 bytes/)
  expect(elsewhere.requests).toEqual([])
})

test('no connection is made to this machine, however its address is spelt', async () => {
  let connections = 0
  const listen = async (host) => {
    const server = createServer((socket) => socket.destroy(void connections++))
    await once(server.listen(0, host), 'listening')
    onTestFinished(() => server.close())
    return server.address().port
  }
  const [port, named] = [await listen('127.0.0.1'), await listen('localhost')]
  const hosts = ['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'].map((host) => `${host}:${port}`)
  for (const host of [...hosts, `localhost:${named}`]) {
    await expect(listFetcher([])(`https://${host}/list`)).rejects.toThrow(/is not a public address/)
  }
  await expect(listFetcher([])(`http://localhost:${named}/list`)).rejects.toThrow(/does not use https/)
  expect(connections).toBe(0)
})

test('only global unicast addresses are public', () => {
  const special = [
    '10.1.2.3',
    '172.31.0.1',
    '192.168.1.1',
    '100.64.0.1',
    '240.0.0.1',
    '::1',
    'fd12::1',
    'fe80::1',
    '64:ff9b::a01:203',
    '2002:a01:203::',
  ]
  expect(special.filter(isPublicAddress)).toEqual([])
  expect(['172.32.0.1', '100.128.0.1', '2a00::1'].every(isPublicAddress)).toBe(true)
})

test("only a registry's own path may be fetched from a private address, and never from a link-local one", () => {
  const may = (path, address) => mayConnect(new URL(path, 'http://registry.invalid'), address)
  expect(may('/v1/status-lists/3?issuer=did%3Akey%3Az6Mk', '10.1.2.3')).toBe(true)
  for (const path of ['/admin/v1/status-lists/3', '/v1/status-lists/3/../../stop', '/v1/status-lists/3?stop=1'])
    expect(may(path, '10.1.2.3')).toBe(false)
  for (const address of ['169.254.0.1', '::ffff:169.254.0.1', 'fe80::1'])
    expect(may('/v1/status-lists/3', address)).toBe(false)
})
