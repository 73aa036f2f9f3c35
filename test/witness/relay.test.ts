import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { checkQuorum, openProof, policyOfWitnesses } from '../../src/audit/index.ts'
import { parseProof } from '../../src/log/tlog-proof.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { itWithGo, verifyWithGo, verifyWithSigstore } from '../support/outside-verifiers.ts'
import { startRegistry } from '../support/registry.ts'
import { outsideWitness } from './outside-witness.ts'
import { cosignOnce, forkOf, runWitness, smallLog } from './support.ts'

const namesOn = (note) => [...note.matchAll(/^— (\S+)/gm)].map((match) => match[1]).slice(1)

/** A witness that is not ours. `answer` gives the status and the body. */
async function mockWitness(answer) {
  const witness = outsideWitness()
  const server = createServer(async (request, response) => {
    const [head, note] = (await text(request)).split(/\n\n(.*)/s)
    const [old, ...hashes] = head.split('\n')
    const [status, body, headers] = await answer({ path: request.url, old, hashes, note, line: witness.line })
    response.writeHead(status, headers).end(body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { ...witness, url: `http://127.0.0.1:${server.address().port}/prefix/` }
}

test('the log moves on and witnesses fall behind, yet each quorum keeps its latest proof', async () => {
  const registry = await startRegistry()
  const { admin } = registry
  const logKey = await admin.logKey()
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map((name) => runWitness([logKey], { name })))
  for (const [n, round] of [[a, b, c], [a, b], [b, c], [a], [a, b]].entries()) {
    await registry.delegate(`d${n}`)
    expect(await cosignOnce(registry, ...round)).toEqual([])
  }
  expect(namesOn(await admin.checkpoint())).toEqual(['a', 'b'])
  const size = await registry.size()
  await registry.delegate('later')
  await registry.restart()
  expect(namesOn(await admin.checkpoint())).toEqual([])
  const { checkpoints } = await registry.as().cosignedCheckpoints()
  expect(checkpoints.map(({ checkpoint }) => namesOn(checkpoint).join(''))).toEqual(['ab', 'bc', 'abc'])

  const names = async (index, witness) => namesOn(await admin.getProof({ index, witness })).join('')
  expect([
    await names(0),
    await names(0, ['c']),
    await names(0, [a.key]),
    await names(size - 1),
    await names(size),
  ]).toEqual(['abc', 'bc', 'ab', 'ab', ''])
  await expect(names(size - 1, ['c'])).rejects.toMatchObject({ code: 'NOT_WITNESSED' })
  const proof = await admin.getProof({ index: 2 })
  expect(openProof(proof, logKey).log_index).toBe(2)
  const { checkpoint, extra } = parseProof(proof)
  expect(verifyWithSigstore(proof, extra, logKey).index).toBe(2)
  const quorum = { policy: policyOfWitnesses([a.key, b.key, c.key]), now: Date.now() }
  expect(checkQuorum(checkpoint, logKey, quorum).met).toBe(true)
})

itWithGo("Go accepts the relay's requests, and writes go on while a witness has yet to answer", async () => {
  const registry = await startRegistry()
  const older = await registry.admin.checkpoint()
  const size = await registry.size()
  for (const id of ['a', 'b', 'c']) await registry.delegate(id)
  const asked = await registry.size()
  const requests = []
  const witness = await mockWitness(async (request) => {
    requests.push(request)
    await registry.delegate(`meanwhile-${requests.length}`)
    if (request.old !== `old ${size}`) return [409, `${size}\n`]
    return [200, `— unknown.example AAAAAAAAAAAA\n${request.line(request.note)}`]
  })
  await cosignOnce(registry, witness)
  const [first, { path, hashes, note: newer }] = requests
  expect([first.old, first.hashes, path]).toEqual(['old 0', [], '/prefix/add-checkpoint'])
  const [{ checkpoint }] = (await registry.admin.cosignedCheckpoints()).checkpoints
  expect(namesOn(checkpoint)).toEqual([witness.name])
  const input = { checkpoints: [checkpoint], consistencies: [{ older, newer, hashes }] }
  expect(verifyWithGo(await registry.admin.logKey(), input)).toEqual([asked])
  expect(await registry.size()).toBeGreaterThan(asked)
})

test('a witness that misbehaves is named, and costs the others nothing', async () => {
  const registry = await startRegistry()
  const good = await runWitness([await registry.admin.logKey()], { name: 'good' })
  const cases = [
    [({ line }) => [200, line(smallLog().note(1))], /bad cosignature/],
    [({ note }) => [200, outsideWitness().line(note)], /no cosignature by the key/],
    [() => [200, '<html>'], /its answer/],
    [() => [200, 'x'.repeat(200_000)], /over 131072 bytes/],
    [() => [307, '', { location: `${good.url}/add-checkpoint` }], /answered 307/],
    [() => [409, 'soon'], /whole number/],
    [() => [403, ''], /does not trust/],
    [() => [404, ''], /does not know this log/],
  ]
  const bad = await Promise.all(cases.map(([answer]) => mockWitness(answer)))
  expect(await cosignOnce(registry, ...bad, good)).toEqual(cases.map(([, cause]) => expect.stringMatching(cause)))
  expect(namesOn(await registry.admin.checkpoint())).toEqual(['good'])
  await expect(cosignOnce(registry, bad[0])).rejects.toThrow(/bad cosignature/)
  await expect(cosignOnce(registry, good, await mockWitness(() => [409, '99\n']))).rejects.toThrow(
    /has cosigned 99 entries/,
  )
})

test('the registry stores only cosignatures that verify, of its own history', async () => {
  const registry = await startRegistry()
  const fork = await forkOf(registry)
  await Promise.all([registry.delegate('ours'), fork.delegate('theirs')])
  const [witness, note] = [outsideWitness(), await registry.admin.checkpoint()]
  const witness_key = witness.key
  for (const [input, cause] of [
    [{ checkpoint: note, witness_key }, /no cosignature/],
    [{ checkpoint: note + witness.line(smallLog().note(1)), witness_key }, /bad cosignature/],
    [witness.cosigned(smallLog().note(1)), /not signed by the key/],
    [witness.cosigned(await fork.admin.checkpoint()), /not this registry's/],
    [{ ...witness.cosigned(note), witness_key: 'junk' }, /witness key must be written/],
  ])
    await expect(registry.admin.addCosignature(input)).rejects.toThrow(cause)
  expect(await registry.admin.checkpoint()).toBe(note)

  const many = Array.from({ length: 32 }, (_, n) => outsideWitness(`w${n}`).cosigned(`${note}— junk AAAAAAAA\n`))
  await Promise.all([...many, many[0]].map((input) => registry.admin.addCosignature(input)))
  expect(namesOn(await registry.admin.checkpoint())).toHaveLength(32)
  await expect(registry.admin.addCosignature(witness.cosigned(note))).rejects.toMatchObject({ code: 'TOO_LARGE' })
})

test('hash tiles and consistency proofs need no key, and entries do', async () => {
  const registry = await startRegistry()
  const [anyone, router] = [registry.as(), await registry.enrol('router', 'router')]
  expect(await anyone.tile({ path: '0/000.p/3' })).toHaveLength(96)
  expect((await anyone.consistency({ old_size: 1, size: 3 })).proof).toHaveLength(2)
  await expect(anyone.tile({ path: 'entries/000.p/3' })).rejects.toMatchObject({ status: 401 })
  await expect(router.tile({ path: 'entries/000.p/3' })).rejects.toMatchObject({ status: 403 })
  expect((await fetch(`${registry.url()}/log/tile/%65ntries/000.p/3`)).status).toBe(401)
})

test("mistakes in the relay's file are named", () => {
  const read =
    (...witnesses) =>
    () =>
      readRelayConfig(JSON.stringify({ witnesses }), {})
  const [url, { key }] = ['https://witness.example', outsideWitness()]
  expect(read({ url, key: smallLog().key })).toThrow(/witnesses\[0\]\.key: .* not an Ed25519 cosignature key/)
  expect(read({ url: 'witness.example', key })).toThrow(/witnesses\[0\]\.url/)
  expect(read({ url, key }, { url, key })).toThrow(/given twice/)
})
