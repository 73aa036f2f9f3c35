// Per-task results: how they enter, who sees them, and what binds them to their credential.
import { createHash, randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateSync, inflateSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { signJws } from '../../src/credentials/jws.ts'
import { batchesOf } from '../../src/importers/publish/batches.ts'
import { publish } from '../../src/importers/publish/index.ts'
import { LIMITS } from '../../src/protocol/limits.ts'
import { taskSetDigest } from '../../src/protocol/stored/task-results.ts'
import { auditFolder, entriesOf, exported, forge, holds } from '../audit/support.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, startRegistry } from '../support/registry.ts'

const sha256 = (text) => createHash('sha256').update(text).digest('base64url')
const resultsOf = (scores) => [...scores].map((score, at) => ({ task_id: `hidden-${at}`, score: Number(score) }))
const withResults = (task_results, more) => claim('a', undefined, { sample_size: undefined, task_results, ...more })
/** As an outside issuer would, from the log format alone. */
const packed = (columns) => deflateSync(JSON.stringify({ salt: 'x'.repeat(22), ...columns })).toString('base64url')

async function scene() {
  const registry = await startRegistry()
  const [lab, delegate] = [await registry.issuer('lab'), await registry.enrol('a', 'delegate', { skills: ['code'] })]
  return { ...registry, lab, delegate }
}

/** An issuer with a key of its own. Any key that the registry can derive will do. */
async function ownKey(registry) {
  const signer = registry.server().registry.keyring.issuer('outside')
  const client = await registry.issuer('outside', { public_jwk: signer.jwk })
  const sign = (subject) =>
    signJws(signer, 'vc+jwt', {
      '@context': ['https://www.w3.org/ns/credentials/v2', 'https://www.w3.org/ns/credentials/undefined-terms/v2'],
      type: ['VerifiableCredential', 'QualityAttestation'],
      id: `urn:uuid:${crypto.randomUUID()}`,
      issuer: signer.did,
      validFrom: new Date().toISOString(),
      credentialSubject: claim('a', 0.5, { model_version: 'unspecified', sample_size: 2, ...subject }),
    })
  return { signer, client, sign }
}

test('results give the figures, and the credential holds their salted hash and the digest of their tasks', async () => {
  const { lab, admin } = await scene()
  const results = [...resultsOf('101'), { task_id: 'hidden-3', score: 0.5, cost_usd: 0.25, latency_ms: 9 }]
  const [first, second] = [await lab.attest(withResults(results)), await lab.attest(withResults(results))]
  expect(first).toMatchObject({ quality_score: 0.625, sample_size: 4 })
  expect(await lab.getTaskResults({ id: first.id })).toEqual({ id: first.id, task_results: results })

  const subjectOf = ({ jws }) => JSON.parse(Buffer.from(jws.split('.')[1], 'base64url')).credentialSubject
  const { task_results } = (await admin.getEntry({ index: first.log_index })).annex
  const ids = results.map(({ task_id }) => task_id)
  expect(subjectOf(first)).toMatchObject({
    results_digest: sha256(task_results),
    task_set: sha256(JSON.stringify(ids)),
  })
  expect(JSON.parse(inflateSync(Buffer.from(task_results, 'base64url')))).toMatchObject({ score: [1, 0, 1, 0.5] })
  expect(subjectOf(second).results_digest).not.toBe(subjectOf(first).results_digest)
})

test('only the issuer, admins and auditors see them, by any route, until they are published', async () => {
  const registry = await scene()
  const { lab, admin, delegate, enrol, issuer } = registry
  const [auditor, others] = [
    await enrol('au', 'auditor'),
    [delegate, await enrol('r', 'router'), await issuer('rival')],
  ]
  const routesThatShow = async (reader, { id, log_index: index }) => {
    const { task_results } = (await admin.getEntry({ index })).annex
    const answers = {
      getTaskResults: reader.getTaskResults({ id }),
      getEntry: reader.getEntry({ index }),
      delegateHistory: reader.delegateHistory({ id: 'a' }),
      principalHistory: reader.principalHistory({ id: 'a' }),
      history: reader.history(),
      annexes: reader.annexes({ from: index, to: index + 1 }),
      getAttestation: reader.getAttestation({ id }),
      rank: reader.rank({ skill: 'code' }),
    }
    const texts = await Promise.all(Object.values(answers).map((answer) => answer.then(JSON.stringify, String)))
    return Object.keys(answers).filter((_, at) => texts[at].includes(task_results) || texts[at].includes('hidden-'))
  }
  const own = ['getTaskResults', 'getEntry', 'delegateHistory', 'principalHistory']
  const secret = await admin.attest(withResults(resultsOf('10'), { issuer: 'lab' }))
  expect(await routesThatShow(lab, secret)).toEqual(own)
  expect(await routesThatShow(auditor, secret)).toEqual([...own, 'history', 'annexes'])
  for (const reader of others) expect(await routesThatShow(reader, secret)).toEqual([])
  const open = await lab.attest(withResults(resultsOf('10'), { publish_results: true }))
  for (const reader of others) expect(await routesThatShow(reader, open)).toEqual(own)
})

test('results that are malformed, too large, or not those of the claim are refused', async () => {
  const registry = await scene()
  const random = Array.from({ length: 9000 }, () => ({ task_id: randomBytes(48).toString('base64'), score: 1 }))
  for (const [request, code, cause] of [
    [withResults(resultsOf('10'), { quality_score: 0.6 }), 'INVALID_REQUEST', /mean is 0.5, but quality_score is 0.6/],
    [withResults(resultsOf('10'), { sample_size: 3 }), 'INVALID_REQUEST', /there are 2, but sample_size is 3/],
    [withResults([...resultsOf('1'), ...resultsOf('0')]), 'INVALID_REQUEST', /"hidden-0" is there twice/],
    [withResults(resultsOf('2')), 'INVALID_REQUEST', /score/],
    [withResults('AAAA'), 'INVALID_REQUEST', /zlib/],
    [withResults(packed({ task_id: [], score: [] })), 'INVALID_REQUEST', /there are none/],
    [withResults(packed({ task_id: ['t'], score: [1, 1] })), 'INVALID_REQUEST', /differ in length/],
    [withResults(packed({ task_id: ['t'], score: [1], salt: '' })), 'INVALID_REQUEST', /salt/],
    [withResults(packed({ task_id: [], score: Array(100_001).fill(1) })), 'TOO_LARGE', /100000 tasks/],
    [withResults(packed({ salt: ' '.repeat(2 ** 24) })), 'TOO_LARGE', /unpacked/],
    [withResults(random), 'TOO_LARGE', /500000 characters/],
    [claim('a', 0.5, { publish_results: true }), 'INVALID_REQUEST', /needs task_results/],
  ])
    await expectRefusal(registry, () => registry.lab.attest(request), code, cause)
})

test('an issuer with its own key sends them beside the credential that binds them', async () => {
  const registry = await scene()
  const { client, sign } = await ownKey(registry)
  const [right, other] = [
    [1, 0],
    [1, 1],
  ].map((score) => packed({ task_id: ['s', 't'], score }))
  const bound = (text) => sign({ task_set: taskSetDigest(['s', 't']), results_digest: sha256(text) })
  const { results } = await client.submit({
    credentials: [
      { jws: bound(right), task_results: right },
      { jws: bound(right), task_results: other },
      { jws: bound(other), task_results: other },
      bound(right),
      sign({ task_set: 'a term of its own' }),
    ],
  })
  expect(results.map(({ status, error }) => error?.message ?? status)).toEqual([
    201,
    expect.stringMatching(/hash is not the credential's/),
    expect.stringMatching(/their mean is 1/),
    201,
    201,
  ])
  await expectRefusal(registry, () => client.submit({ jws: sign(), task_results: right }), 'INVALID_CREDENTIAL', /hash/)
  expect((await client.getTaskResults({ id: results[0].id })).task_results).toHaveLength(2)
  await expectRefusal(registry, () => client.getTaskResults({ id: results[3].id }), 'NOT_FOUND', /never sent/)
  await auditFolder(await exported(registry))
})

test('erasing them leaves the score and the audit whole, and takes them out of an export', async () => {
  const registry = await scene()
  const { id, log_index: index } = await registry.lab.attest(withResults(resultsOf('1101')))
  const { task_results } = (await registry.admin.getEntry({ index })).annex
  const dir = await exported(registry)
  expect(holds(dir, task_results)).toBe(true)
  await registry.admin.erase({ index })
  await registry.restart()
  await expectRefusal(registry, () => registry.lab.getTaskResults({ id }), 'NOT_FOUND', /erased/)
  expect(await registry.lab.getAttestation({ id })).toMatchObject({ status: 'counts', quality_score: 0.75 })
  await auditFolder(await exported(registry, dir))
  expect(holds(dir, task_results)).toBe(false)
})

test('an audit catches results that the operator swapped, or let in though they do not add up', async () => {
  const registry = await scene()
  const { client, sign } = await ownKey(registry)
  const wrong = packed({ task_id: ['s', 't'], score: [1, 1] })
  const [unbound, bound] = [sha256('other results'), sha256(wrong)]
  await registry.lab.attest(withResults(resultsOf('10')))
  for (const [results_digest, cause] of [
    [unbound, /hash is not/],
    [bound, /their mean is 1, but quality_score is 0.5/],
  ]) {
    const { log_index } = await client.submit({ jws: sign({ task_set: unbound, results_digest }) })
    const dir = await exported(registry)
    const annex = JSON.stringify({ task_results: wrong, salt: 'salt' })
    const file = join(dir, 'annexes/000.json')
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), [log_index]: annex }))
    const entries = entriesOf(dir)
    entries[log_index].annex = sha256(annex)
    const forged = forge(dir, entries, registry.server().registry.keyring.log)
    await expect(auditFolder(forged)).rejects.toMatchObject({ log_index, message: expect.stringMatching(cause) })
  }
})

function imported(task_results, file = 'one', delegate_id = 'a') {
  const quality_score = task_results.reduce((sum, { score }) => sum + score, 0) / task_results.length
  return claim(delegate_id, quality_score, {
    sample_size: task_results.length,
    evidence: [{ type: 'ResultsFile', sha256: file }],
    task_set: taskSetDigest(task_results.map(({ task_id }) => task_id)),
    task_results,
  })
}

test.each(['hosted', 'own'])("an import with the issuer's %s key adds only results that are new", async (key) => {
  const registry = await scene()
  const { client, signer } = key === 'own' ? await ownKey(registry) : { client: registry.lab }
  const run = async (scores, file, options) =>
    (await publish(client, [imported(resultsOf(scores), file)], { signer, ...options })).claims[0]
  const first = await run('10', 'one')
  expect((await client.getTaskResults({ id: first.id })).task_results).toEqual(resultsOf('10'))
  expect(await run('10', 'one')).toMatchObject({ outcome: 'unchanged', id: first.id })
  expect(await run('10', 'saved again')).toMatchObject({ outcome: 'unchanged', id: first.id })
  expect(await run('01', 'another run')).toMatchObject({ outcome: 'attested' })
  expect(await run('10', 'one')).toMatchObject({ outcome: 'superseded', id: first.id })
  const { id } = await run('01', 'another run', { publishResults: true })
  expect((await registry.delegate.getTaskResults({ id })).task_results).toEqual(resultsOf('01'))
  expect(await run('01', 'another run', { publishResults: true })).toMatchObject({ outcome: 'unchanged', id })
})

test('undoing an import that published results hides them again, and leaves the import before it', async () => {
  const { lab, delegate } = await scene()
  const run = (options) => publish(lab, [imported(resultsOf('10'))], options)
  const [first, second] = [await run({}), await run({ publishResults: true })]
  expect(await lab.undoImport({ id: second.import_id })).toMatchObject({ revoked: 1, restored: 1 })
  expect(await lab.getAttestation({ id: first.claims[0].id })).toMatchObject({ status: 'counts' })
  await expect(delegate.getTaskResults({ id: second.claims[0].id })).rejects.toMatchObject({ code: 'FORBIDDEN' })
  expect(
    (await delegate.delegateHistory({ id: 'a', kind: 'attestation' })).entries.filter(({ annex }) => annex),
  ).toEqual([])
})

test('another column of one file, with the same mean, is another run and another import', async () => {
  const { lab } = await scene()
  const run = (scores, metric) =>
    publish(lab, [{ ...imported(resultsOf(scores)), evidence: [{ type: 'ResultsFile', sha256: 'one', metric }] }], {})
  const [first, second] = [await run('10', 'passed'), await run('01', 'graded')]
  expect(second.attested).toBe(1)
  expect(second.import_id).not.toBe(first.import_id)
})

test('above the size limit an import keeps the scores alone, or else only the figures, and says so', async () => {
  const registry = await scene()
  await registry.enrol('b', 'delegate', { skills: ['code'] })
  const rows = (idBytes) =>
    Array.from({ length: 8000 }, () => {
      const [cost_usd, latency_ms] = [Math.random(), Math.random()]
      return { task_id: randomBytes(idBytes).toString('base64'), score: 1, cost_usd, latency_ms }
    })
  const { claims, notes } = await publish(registry.lab, [imported(rows(36)), imported(rows(48), 'one', 'b')], {})
  expect(notes).toEqual([expect.stringMatching(/^"a": .* not its cost/), expect.stringMatching(/^"b": .* not kept/)])
  expect((await registry.lab.getTaskResults({ id: claims[0].id })).task_results).toHaveLength(8000)
  const { task_set, results_digest } = await registry.lab.getAttestation({ id: claims[1].id })
  expect([task_set, results_digest]).toEqual([claims[1].task_set, undefined])
})

test('credentials with results go in batches that fit in a request', () => {
  const submissions = Array(40).fill({ jws: 'j'.repeat(2000), task_results: 'r'.repeat(500_000) })
  const batches = [...batchesOf(submissions, (one) => one)].map(({ bodies }) => bodies)
  expect(batches.flat()).toHaveLength(40)
  for (const bodies of batches) expect(JSON.stringify(bodies).length).toBeLessThan(LIMITS.bodyBytes)
})
