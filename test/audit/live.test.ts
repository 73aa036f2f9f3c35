// A registry whose log is sound, and whose answers or identity are not.
import { once } from 'node:events'
import { createServer } from 'node:http'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished, test } from 'vitest'
import { signStatusList } from '../../src/credentials/status-list.ts'
import { databasePath } from '../../src/store/sqlite/file.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'
import { commandFor, livedRegistry } from './support.ts'

/** Stands before the registry. `front.answer` may give the body for a path, from the true one. */
async function frontOf(registry) {
  const front = { registry, answer: () => undefined }
  const server = createServer(async (request, response) => {
    const authorization = `Bearer ${front.registry.admin.apiKey}`
    const real = await fetch(front.registry.url() + request.url, { headers: { authorization } })
    const body = Buffer.from(await real.arrayBuffer())
    const given = (await front.answer(request.url, body.toString())) ?? body
    response.writeHead(real.status, { 'content-type': real.headers.get('content-type') })
    response.end(given instanceof Buffer || typeof given === 'string' ? given : JSON.stringify(given))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const cli = commandFor({ url: () => `http://127.0.0.1:${server.address().port}`, admin: registry.admin })
  const fails = async (cause) =>
    expect(await cli.run(['audit'])).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) })
  return Object.assign(front, { cli, fails })
}

const RANKING = '/v1/rankings?skill=code'

test('a revoked credential that is still ranked is caught', async () => {
  const { registry, mistaken, revocation, cli } = await livedRegistry()
  const { state } = registry.server().registry
  const { revoked: _, ...revived } = state.attestations('code').get(mistaken.id)
  state.attestations('code').set(mistaken.id, revived)
  state.evidence('code').set('friend', { ...state.evidence('code').get('friend') })
  const { code, stderr } = await cli.run(['audit'])
  expect(code).toBe(1)
  expect(stderr).toContain(`it counts "${mistaken.id}", which entry ${revocation.log_index} revoked`)
})

test('a credential changed in the database of a running registry is named', async () => {
  const { registry, best, cli } = await livedRegistry()
  await registry.restart()
  const database = new Sqlite(databasePath(registry.settings.data))
  database.prepare("update entries set entry = replace(entry, '0.9', '1') where log_index = ?").run(best.log_index)
  database.close()
  const { error } = JSON.parse((await cli.run(['audit', '--json'])).stdout)
  expect(error).toMatchObject({ log_index: best.log_index, message: expect.stringMatching(/does not match its hash/) })
})

test('the order, scores, lineage and completeness of every ranking are held to the log', async () => {
  const { registry } = await livedRegistry()
  const front = await frontOf(registry)
  const bend = (change) => {
    front.answer = (path, body) => {
      if (!path.startsWith(RANKING)) return undefined
      const ranking = JSON.parse(body)
      change(ranking)
      return ranking
    }
  }
  bend(({ delegates }) => delegates.reverse())
  await front.fails(/place 1 goes to "friend" .*, and should to "a"/)
  bend(({ delegates }) => Object.assign(delegates[1], { trust_score: 0.123 }))
  await front.fails(/place 2 goes to "b" \(0.123\)/)
  bend(({ delegates }) => delegates[0].lineage.observations.pop())
  await front.fails(/"a" .* is shown with other evidence/)
  bend(({ delegates }) => delegates.pop())
  await front.fails(/place 3 goes to nobody/)
  bend((ranking) => ranking.log_size--)
  await front.fails(/is stale/)
  front.answer = (path) => (path.startsWith('/v1/skills') ? { skills: [], next_cursor: null } : undefined)
  await front.fails(/list of skills leaves out "code"/)
})

test('a status list must show exactly what the log revokes or voids', async () => {
  const { registry } = await livedRegistry()
  const front = await frontOf(registry)
  const { log } = registry.server().registry.keyring
  const serve = (revoked) => {
    front.answer = (path) =>
      path === '/v1/status-lists/0' ? signStatusList(log, { url: path, revoked, at: 0 }) : undefined
  }
  serve([3])
  await front.fails(/as valid, but the log revokes or voids it/)
  serve([0, 3, 4])
  await front.fails(/as revoked, but the log does not revoke it/)
  front.answer = (path) =>
    path.includes('status-lists/0?') ? signStatusList(log, { url: path, revoked: [], at: 0 }) : undefined
  await front.fails(/status list 0 of did:key:\w+ is not signed with that key/)
})

test('the first key seen at an address is pinned, and only --log-key replaces it', async () => {
  const front = await frontOf(await startRegistry())
  expect((await front.cli.run(['audit'])).stderr).toMatch(/first one seen, and is now pinned/)
  expect(await front.cli.json(['audit'])).toMatchObject({ log_key_from: 'memory', extends: 2 })
  const oldKey = await front.registry.admin.logKey()
  front.registry = await startRegistry()
  await front.fails(/the log key of .* has changed/)
  expect((await front.cli.run(['audit', '--log-key', oldKey])).stderr).toMatch(/not signed by the key/)
  await front.cli.json(['audit', '--log-key', await front.registry.admin.logKey()])
  expect(await front.cli.json(['audit'])).toMatchObject({ log_key_from: 'memory' })
})

test('a registry that starts over with the same key is a rollback, and then a fork', async () => {
  const same = { secret: 'ab'.repeat(32), publicUrl: 'https://registry.example' }
  const front = await frontOf(await startRegistry(same))
  await front.registry.delegate('a')
  await front.cli.json(['audit'])
  front.registry = await startRegistry(same)
  await front.fails(/rollback: the log has 2 entries/)
  await front.registry.delegate('a')
  await front.fails(/fork: the first 4 entries/)
})

test('writes, revocations and an erasure in the middle of an audit do not fail it', async () => {
  const { registry, router, lab, revocation } = await livedRegistry()
  const front = await frontOf(registry)
  let erased = false
  front.answer = async (path) => {
    await router.observe({ observations: reports('b', 3, 0.5) })
    await lab.revoke({ id: (await lab.attest(claim('b', 0.5))).id, reason: 'again' })
    if (!path.startsWith('/log/annexes') || erased) return undefined
    erased = await registry.admin.erase({ index: revocation.log_index })
    return (await registry.raw('GET', path)).body
  }
  expect(await front.cli.json(['audit'])).toMatchObject({ ok: true, entries: { erasure: 2 } })
})

test("an auditor's key will do, and a router's is refused by name", async () => {
  const { cli, auditor, router } = await livedRegistry()
  expect((await cli.run(['audit'], { env: { VOUCHLOG_API_KEY: auditor.apiKey } })).stdout).toMatch(/^The audit passed/)
  expect((await cli.run(['audit'], { env: { VOUCHLOG_API_KEY: router.apiKey } })).stderr).toMatch(/has the role router/)
})
