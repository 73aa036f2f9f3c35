// Damaged answers from all that the relay reads: a followed registry, a witness, and the host of a status list.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { didKeyToJwk } from '../../src/credentials/keys.ts'
import { LdpError } from '../../src/protocol/errors.ts'
import { statusListJobs } from '../../src/relay/status-lists/jobs.ts'
import { header, rawJws, signer } from '../credentials/support.ts'
import { listen } from '../proxy/provider.ts'
import { publisher, unsignedList } from '../status-lists/support.ts'
import { byteEdits, edits, forAll } from '../support/mutations.ts'
import { claim, startRegistry } from '../support/registry.ts'
import { cosignOnce, runWitness } from '../witness/support.ts'
import { proxyFor, skipWaits, statuses, twoRegistries } from './following.ts'

/** The code of a round's typed error. Any other error fails the test. */
const outcomeOf = (round) =>
  round.then(
    () => 'done',
    (error) => {
      if (!(error instanceof LdpError) || error.code === 'INTERNAL') throw error
      return error.code
    },
  )

test.each(['/feed', '/v1/me', '/log/checkpoint', '/log/consistency', '/log/cosigned', '/log/successions'])(
  "a source's damaged answer to %s gives a typed error, and mirrors nothing false",
  async (route) => {
    const { source, home, lab, round, item } = await twoRegistries()
    await round()
    const [kept, withdrawn] = [await lab.attest(claim('a', 0.9)), await lab.attest(claim('a', 0.6, { benchmark: 'b' }))]
    await lab.revoke({ id: withdrawn.id, reason: 'wrong' })
    const [witness, proxy] = [await runWitness([item.log_key]), await proxyFor(source)]
    await cosignOnce(source, witness)
    // No checkpoint is saved and each feed is read from its start, so that every round asks for everything.
    const forgetful = {
      ...home.admin,
      noteSource: async () => ({}),
      async followSource(followed) {
        const feeds = [{ issuer: 'lab', position: { from: 0, revocations_from: 0 } }]
        return { ...(await home.admin.followSource(followed)), feeds }
      },
    }
    // A signature by an unknown key makes the relay ask for successions.
    const stranger = `— ${item.log_key.split('+')[0]} AAAAAAAAAAAA\n`
    const changes = { url: proxy.url, witnesses: route === '/log/cosigned' ? [witness.key] : undefined }
    const outcomes = new Set()
    skipWaits()
    await forAll(25, edits, byteEdits, async (edit, editBytes) => {
      proxy.change = (path, text) => {
        if (path === '/log/checkpoint') return route === path ? editBytes(text) : text + stranger
        return path.includes(route) ? edit(JSON.parse(text)) : text
      }
      outcomes.add(await outcomeOf(round(changes, forgetful)))
    })
    expect([...outcomes]).not.toEqual(['done'])
    await round({}, forgetful)
    expect({ [kept.id]: 'counts', [withdrawn.id]: 'revoked' }).toMatchObject(await statuses(home))
  },
)

test("a source's answer with too many values is refused before it is parsed", async () => {
  const { source, round } = await twoRegistries()
  const proxy = await proxyFor(source)
  proxy.change = (path, text) => (path.includes('/feed') ? `{"keys":[${'{},'.repeat(5e6)}{}]}` : text)
  await expect(round({ url: proxy.url })).rejects.toThrow(/answered: .*JSON values/)
})

test("a witness's damaged answer gives a typed error", async () => {
  const registry = await startRegistry()
  const witness = await runWitness([await registry.admin.logKey()])
  let damage = (status, text) => [status, text]
  const url = await listen(async (_request, body, response) => {
    const answer = await witness.post(body)
    const [status, text] = damage(answer.status, answer.text)
    response.writeHead(status).end(text)
  })
  await forAll(60, byteEdits, fc.constantFrom(200, 204, 302, 403, 409, 422, 999), async (edit, damaged) => {
    damage = (status, text) => (status === 200 || damaged === 409 ? [damaged, edit(text)] : [status, text])
    expect(await outcomeOf(cosignOnce(registry, { url, key: witness.key }))).toMatch(/done|UNAVAILABLE|INCONSISTENT/)
  })
  expect(await cosignOnce(registry, witness)).toEqual([])
})

test('a damaged status list, signed by its issuer or not, is held or reported, and revokes nothing by mistake', async () => {
  const { registry, site, lab, url, signed, revocationOf } = await publisher()
  const jws = await signed(1)
  await lab.submit({ jws })
  await registry.admin.rotateKey({ id: 'lab', public_jwk: didKeyToJwk(signer.did) })
  const at = (ms) => new Date(Date.now() + ms).toISOString()
  const list = {
    ...(await unsignedList(url, [2])),
    issuer: signer.did,
    validFrom: at(-1000),
    validUntil: at(3_600_000),
  }
  list.credentialSubject.ttl = 300_000
  const [job] = statusListJobs(undefined, [site.origin])
  const refresh = () => job.run({ registry: registry.admin, signal: new AbortController().signal })
  const lists = fc.oneof(
    { weight: 4, arbitrary: edits.map((edit) => rawJws(header, Buffer.from(edit(list)))) },
    edits.map((edit) => rawJws(Buffer.from(edit(header)), list)),
    byteEdits.map((edit) => edit(rawJws(header, list))),
  )
  const counts = new Set()
  await forAll(150, lists, async (text) => {
    site.pages['/list'] = text
    counts.add((await refresh()).length)
    expect(await revocationOf(jws)).not.toBe('failed')
  })
  expect(counts).toEqual(new Set([0, 1]))
  site.pages['/list'] = rawJws(header, { ...list, validFrom: at(0) })
  expect([await refresh(), await revocationOf(jws)]).toEqual([[], 'passed'])
})
