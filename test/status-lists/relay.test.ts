import { expect, test, vi } from 'vitest'
import { readRelayConfig } from '../../src/relay/config.ts'
import { statusListJobs } from '../../src/relay/status-lists/jobs.ts'
import { runRelay } from '../relay/support.ts'
import { outsideIssuer, outsideKey } from '../support/outside-issuer.ts'
import { claim } from '../support/registry.ts'
import { entry, listServer, publisher, resultOf, twoRegistries } from './support.ts'

const soon = (check) => vi.waitFor(check, { timeout: 10_000, interval: 20 })

const run = (job, registry) => job.run({ registry: registry.admin, signal: new AbortController().signal })

/** One round of each job, and its warnings. The coverage report has seen the lists before. */
async function round(registry, ...origins) {
  const jobs = statusListJobs(undefined, origins)
  await run(jobs.at(-1), registry)
  const warnings = []
  for (const job of jobs) warnings.push(...(await run(job, registry)))
  return warnings
}

test('a revocation in one registry reaches the rankings and agent cards of a second', async () => {
  const { first, second, lab } = await twoRegistries()
  await second.delegate('a', { endpoint: first.url() })
  const { id, jws } = await lab.attest(claim('a', 0.99))
  await second.admin.submit({ jws })
  const shown = async () =>
    [await second.admin.rank({ skill: 'code' }), await second.admin.getAgentCard({ id: 'a' })].map((answer) =>
      JSON.stringify(answer).includes(id),
    )
  await runRelay(second, { status_lists: { origins: [first.url()] } })
  await soon(async () => expect(resultOf(await second.admin.verify({ jws }))).toBe('passed'))
  expect(await shown()).toEqual([true, true])
  await lab.rotateKey({ id: 'lab' })
  await lab.revoke({ id, reason: 'leak' })
  await soon(async () => expect(await shown()).toEqual([false, false]))
  expect((await second.admin.listEvents({})).events).toMatchObject([
    { type: 'attestation.revoked', data: { attestation_id: id, text: expect.stringContaining('status list') } },
  ])
})

test('what was logged before a compromise is checked against the list of the next key', async () => {
  const { first, second, lab } = await twoRegistries()
  const { jws } = await lab.attest(claim('a', 0.9))
  await second.admin.submit({ jws })
  await lab.rotateKey({ id: 'lab' })
  const { public_jwk } = (await first.admin.getPrincipal({ id: 'lab' })).keys[1]
  await second.admin.rotateKey({ id: 'their-lab', public_jwk })
  await second.admin.declareCompromise({ id: 'their-lab', did: lab.did, since: new Date().toISOString() })
  expect(await round(second, first.url())).toEqual([])
  expect(resultOf(await second.admin.verify({ jws }))).toBe('passed')
})

test('it calls only the origins that it is given, and reports what it cannot cover', async () => {
  const { registry, site, lab, list, signed } = await publisher()
  const other = await listServer()
  site.pages['/list'] = await list([])
  site.pages['/moved'] = (response) => response.writeHead(307, { location: `${other.origin}/list` }).end()
  const credentials = await Promise.all([
    signed(1),
    signed(2, `${other.origin}/list`),
    signed(3, `${other.origin}/list`),
    signed(4, `${site.origin}/moved`),
    lab.signed({}, { credentialStatus: { type: 'StatusList2021Entry' } }),
  ])
  const { results } = await lab.submit({ credentials })
  expect(await round(registry, `${site.origin}/a/path`)).toEqual([
    expect.stringMatching(/moved could not be refreshed: .*no redirect/),
    `The relay cannot check 2 credentials of "lab", such as "${results[1].id}": add ${other.origin} to status_lists.origins`,
    expect.stringMatching(/1 credential .*holds no copy, at .*moved/),
    expect.stringMatching(/1 credential .*StatusList2021Entry/),
  ])
  expect(other.requests).toEqual([])
  site.pages['/list'] = await list([], { validFrom: '2026-01-01T00:00:00Z' })
  expect(await round(registry, site.origin)).toContainEqual(expect.stringMatching(/serves an older list/))
})

test('a new list is no gap until it has had a round in which to be fetched', async () => {
  const { registry, site, lab, list, signed } = await publisher()
  const [refresh, coverage] = statusListJobs(undefined, [site.origin])
  await lab.submit({ jws: await signed(1) })
  expect(await run(coverage, registry)).toEqual([])
  expect(await run(coverage, registry)).toEqual([expect.stringContaining('holds no copy')])
  site.pages['/list'] = await list([])
  await run(refresh, registry)
  expect(await run(coverage, registry)).toEqual([])
})

test("an origin that is down fails its own job, and 0.1.0's lists are fetched from the issuer's key", async () => {
  const { registry, site, list } = await publisher()
  const [old, logKey] = [await outsideIssuer(registry, 'old'), await outsideKey()]
  const [path, query] = ['/v1/status-lists/0', `?issuer=${old.did}`]
  const id = site.origin + path
  const made = await old.submit({ jws: await old.signed({}, { credentialStatus: entry(id, 5) }) })
  site.pages[path] = (response) => response.destroy()
  await expect(round(registry, site.origin)).rejects.toMatchObject({ code: 'UNREACHABLE' })
  site.pages[path] = await list([5], { id, key: logKey, issuer: 'did:key:the-log' })
  site.pages[path + query] = await list([5], { id: id + query, key: old.key, issuer: old.did })
  expect(await round(registry, site.origin)).toEqual([])
  expect((await old.getAttestation({ id: made.id })).status).toBe('revoked')
})

test('the file takes origins only', () => {
  const read = (...origins) => readRelayConfig(JSON.stringify({ status_lists: { origins } }), {})
  expect(read('https://Lab.example/', 'https://lab.example:443').jobs.map(({ name }) => name)).toEqual([
    'status-lists https://lab.example',
    'status-lists coverage',
  ])
  expect(() => read('https://lab.example/lists')).toThrow(/origins\[0\]: must be an origin/)
  expect(() => read('lab.example')).toThrow(/must be an http or https URL/)
})
