// Logs that the operator has bent, and signed again with the log's own key.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { signJws } from '../../src/credentials/jws.ts'
import { encodeBundle } from '../../src/log/tiles.ts'
import { commandLine } from '../support/cli.ts'
import { credential, kidOf, outsideKey } from '../support/outside-issuer.ts'
import { auditFolder, copyOf, entriesOf, exported, forge, livedRegistry } from './support.ts'

async function honestLog() {
  const lived = await livedRegistry()
  const dir = await exported(lived.registry)
  const { keyring } = lived.registry.server().registry
  const entries = entriesOf(dir)
  const find = (kind, test = () => true) => entries.findIndex((entry) => entry.kind === kind && test(entry))
  const signed = (list) => forge(dir, list, keyring.log)
  const envelope = { v: 1, at: entries.at(-1).at, salt: 'salt' }
  return {
    ...lived,
    dir,
    keyring,
    entries,
    find,
    signed,
    /** Each gives a log and the index of its bad entry. Cutting the rest off leaves later seeds out of the matter. */
    changed: (index, change) => [signed([...entries.slice(0, index), { ...entries[index], ...change }]), index],
    added: (...more) => [
      signed([...entries, ...more.map((one) => ({ ...one, ...envelope }))]),
      entries.length + more.length - 1,
    ],
  }
}

async function expectCaught(cli, dir, cause, index) {
  const { code, stdout, stderr } = await cli.run(['audit', '--dir', dir, '--json'])
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(cause) })
  expect(JSON.parse(stdout).error.log_index).toBe(index)
}

async function expectBad([dir, log_index], cause) {
  await expect(auditFolder(dir)).rejects.toMatchObject({ log_index, message: expect.stringMatching(cause) })
}

test('an honest log passes, also when it is signed again as it is', async () => {
  const { cli, signed, entries } = await honestLog()
  expect(await cli.json(['audit'])).toMatchObject({ ok: true, log_size: entries.length, rankings: 2, status_lists: 1 })
  expect(await cli.json(['audit', '--dir', signed(entries)])).toMatchObject({
    extends: entries.length,
    entries: { decision: 8, attestation: 6, retraction: 1 },
  })
})

test('an entry changed, dropped or reordered is caught by a newcomer, through the decisions after it', async () => {
  const { entries, find, signed } = await honestLog()
  const [card, decision] = [find('card'), find('decision')]
  const enrolled = find('enrolment', ({ id }) => id === 'rogue')
  const swapped = entries.with(enrolled, entries[enrolled + 1]).with(enrolled + 1, entries[enrolled])
  const cli = commandLine()
  await expectCaught(cli, signed(entries.with(card, { ...entries[card], salt: 'other' })), /its seed is/, decision)
  await expectCaught(cli, signed(entries.toSpliced(decision - 1, 1)), /its log_size is/, decision - 1)
  await expectCaught(cli, signed(swapped), /its seed is/, decision)
})

test('an entry changed, dropped or reordered in its bundle alone is named', async () => {
  const { dir, entries } = await honestLog()
  const lists = [
    entries.with(30, { ...entries[30], score: 0.123 }),
    entries.toSpliced(30, 1),
    entries.with(30, entries[31]).with(31, entries[30]),
  ]
  for (const list of lists) {
    const copy = copyOf(dir)
    const bundle = encodeBundle(list.map((entry) => Buffer.from(JSON.stringify(entry))))
    writeFileSync(join(copy, `tile/entries/000.p/${entries.length}`), bundle)
    await expectCaught(commandLine(), copy, /entry 30: it does not match its hash/, 30)
  }
})

test('a fork or a rollback that breaks no rule is caught by whoever saw the log before', async () => {
  const { dir, entries, signed, added } = await honestLog()
  const report = (task_id, score) => ({
    kind: 'observation',
    by: 'router',
    delegate_id: 'a',
    skill: 'code',
    model_version: 'v1',
    task_id,
    score,
  })
  const [seen] = added(report('x', 1), report('y', 0))
  const cli = commandLine()
  await cli.json(['audit', '--dir', seen])

  const changed = added(report('x', 1), report('y', 1))
  const reordered = added(report('y', 0), report('x', 1))
  const droppedAndGrown = added(report('x', 1), report('z', 1), report('w', 1))
  for (const [fork] of [changed, reordered, droppedAndGrown])
    await expectCaught(cli, fork, /fork: the first \d+ entries/)
  await expectCaught(cli, signed(entries), /rollback: the log has \d+ entries/)
  expect((await cli.json(['audit', '--dir', dir, '--older'])).notes).toEqual([expect.stringMatching(/not compared/)])
  await expectCaught(cli, dir, /rollback/)

  const stranger = await commandLine().run(['audit', '--dir', changed[0], '--checkpoint', join(seen, 'checkpoint')])
  expect(stranger).toMatchObject({ code: 1, stderr: expect.stringMatching(/fork: .* the checkpoint in /) })
})

test('a forged credential, an unaccredited issuer and a decision that favours a friend are named', async () => {
  const { entries, find, changed, signed, outside } = await honestLog()
  const cli = commandLine()
  const at = find('attestation', ({ issuer }) => issuer === 'outside')
  const { claim } = entries[at]
  const lie = credential(outside.did, { delegate_id: 'b', quality_score: 0.99 }, { id: claim.id })
  const jws = await (await outsideKey()).sign(lie, { kid: kidOf(outside.did) })
  // The next decision's seed is wrong too, and is found before the signature's verdict is in.
  const forged = entries.with(at, { ...entries[at], jws, claim: { ...claim, quality_score: 0.99 } })
  await expectCaught(cli, signed(forged), /\(attestation\): its credential was not signed by/, at)

  const enrolled = find('enrolment', ({ id }) => id === 'outside')
  const narrowed = { ...entries[enrolled], accreditation: { claim_types: ['issuer_attested'], skills: ['prose'] } }
  await expectCaught(cli, signed(entries.with(enrolled, narrowed)), /"outside" is not accredited/, at)

  const [favoured, index] = changed(find('decision'), { delegate_id: 'friend', fallbacks: ['a', 'b'] })
  await expectCaught(cli, favoured, /its delegate_id is "friend", but the rule, run again, gives "a"/, index)
})

test("every part of a decision is recomputed, and so are a contract's violations", async () => {
  const { find, changed, entries, signed } = await honestLog()
  const at = find('decision')
  await expectBad(changed(at, { fallbacks: ['friend', 'b'] }), /its fallbacks is/)
  await expectBad(changed(at, { basis: 'explore' }), /its basis is/)
  await expectBad(changed(at, { policy_index: 3 }), /its policy_index is/)
  await expectBad(changed(at, { exposure: 0 }), /its exposure is/)
  await expectBad(changed(at, { log_size: at - 1 }), /only decisions made with it/)
  await expectBad(
    changed(
      find('decision', ({ exposure }) => exposure),
      { exposure: 1 },
    ),
    /its exposure is 1/,
  )
  await expectBad(
    changed(
      find('observation', ({ violations }) => violations),
      { violations: undefined },
    ),
    /its violations/,
  )
  await expectBad(changed(at, { by: 'lab' }), /may not write an entry of kind decision/)
  const later = { ...entries[at], at: entries[at].at + 1 }
  await expectBad([signed([...entries.slice(0, at + 1), later]), at + 1], /only decisions made with it/)
})

test('bytes that parsers could read differently are refused', async () => {
  const { find, entries, signed, changed } = await honestLog()
  const at = find('observation', ({ score }) => score === 0.5)
  const text = JSON.stringify(entries[at])
  const spelled = (leaf) => [signed([...entries.slice(0, at), leaf]), at]
  for (const score of ['"score":0,"score":0.5', '"score":0.50', '"score": 0.5', '"\\u0073core":0.5']) {
    await expectBad(spelled(text.replace('"score":0.5', score)), /parsers may read it differently/)
  }
  await expectBad(spelled(`\ufeff${text}`), /not JSON/)
  await expectBad(spelled(Buffer.from(text.replace('first', 'f\xffrst'), 'latin1')), /not UTF-8/)
  await expectBad(spelled(text.replace('{', '{"__proto__":{"score":1},')), /member|no field/)
  await expectBad(changed(at, { Score: 1 }), /has no field "Score"/)
  await expectBad(changed(at, { score: 85 }), /score: must be from 0 to 1/)
  await expectBad(changed(at, { latency_ms: null }), /latency_ms/)
  await expectBad(changed(at, { v: 0 }), /v: /)
  const issuer = find('enrolment', ({ id }) => id === 'lab')
  const { signing_key } = entries[issuer]
  await expectBad(
    changed(issuer, { signing_key: { ...signing_key, jwk: { ...signing_key.jwk, X: 'other' } } }),
    /member/,
  )
})

test('keys must be sound, and named by their own DID', async () => {
  const { find, entries, changed, signed, outside } = await honestLog()
  const at = find('enrolment', ({ id }) => id === 'lab')
  const { signing_key } = entries[at]
  const identity = { ...signing_key.jwk, x: `AQ${'A'.repeat(41)}` }
  await expectBad(changed(at, { signing_key: { ...signing_key, jwk: identity } }), /small order/)
  await expectBad(changed(at, { signing_key: { ...signing_key, did: outside.did } }), /its did is/)
  await expectBad([signed(entries.with(0, { ...entries[0], log_key: 'other' })), 0], /its log_key is/)
})

test('a task counts once, and a correction must say truly what it takes back', async () => {
  const { find, entries, changed, added, signed } = await honestLog()
  const at = find('observation', ({ corrects }) => corrects)
  const { replaces, corrects } = entries[at]
  const plain = entries[find('observation', ({ latency_ms }) => latency_ms)]
  await expectBad(added(plain), /counts a task again/)
  await expectBad(changed(at, { corrects: undefined, replaces: undefined }), /counts a task again/)
  await expectBad(changed(at, { replaces: undefined }), /its replaces is null/)
  await expectBad(changed(at, { replaces: { ...replaces, score: 0.1 } }), /its replaces is/)
  await expectBad(changed(at, { corrects: { ...corrects, at: entries[at].at } }), /its corrects is/)
  await expectBad(changed(at, { model_version: 'v2' }), /its model_version is/)
  await expectBad(changed(at, { task_id: 'another' }), /had not reported/)
  // It is checked last, and is still named before the decision whose seed it spoils.
  await expectBad([signed(entries.with(at, { ...entries[at], replaces: undefined })), at], /its replaces is/)
})

test("a report names only its reporter's own decision, and keeps that decision's contract", async () => {
  const { find, changed } = await honestLog()
  const at = find('observation', ({ violations }) => violations)
  const dropped = { contract_id: undefined, violations: undefined, outcome: undefined }
  await expectBad(changed(at, dropped), /was made under "repairs"/)
  await expectBad(changed(at, { decision_id: 'decision:0' }), /no decision by "router"/)
  await expectBad(changed(at, { ...dropped, by: 'admin' }), /no decision by "admin"/)
})

test('retractions are exactly those that a voiding requires', async () => {
  const { find, entries, changed, added, signed } = await honestLog()
  const [voiding, at] = [find('voiding'), find('retraction')]
  const { results } = entries[at]
  await expectBad([signed(entries.toSpliced(at, 1)), voiding], /no retraction takes that back/)
  await expectBad([changed(at, { results: results.slice(1) })[0], voiding], /no retraction takes that back/)
  await expectBad(changed(voiding, { count: 3 }), /its count is 3/)
  await expectBad(changed(at, { results: [...results, results[0]] }), /not a result that its voiding voids/)
  await expectBad(changed(at, { results: results.with(0, { ...results[0], score: 0 }) }), /not a result/)
  await expectBad(changed(at, { delegate_id: 'a' }), /not a result/)
  await expectBad(changed(at, { id: 'router' }), /its id is "router"/)
  await expectBad(added(entries[at]), /no voiding calls for it/)
  await expectBad(changed(at, { results: results.with(0, { ...results[0], restores: results[1] }) }), /not a result/)
})

test('a correction keeps what it leaves out, and its voiding restores what it replaced', async () => {
  const { find, entries, changed, signed } = await honestLog()
  const at = find('observation', ({ corrects }) => corrects)
  await expectBad(changed(at, { decision_id: undefined }), /drops the decision_id/)

  const { replaces, at: since, delegate_id, skill, model_version } = entries[at]
  const result = { ...replaces, log_index: at, score: entries[at].score }
  const voided = (results) => {
    const envelope = { v: 1, at: since, salt: 'salt', by: 'admin', id: 'router' }
    const voiding = { ...envelope, kind: 'voiding', since, until: since, count: 1 }
    const retraction = { ...envelope, kind: 'retraction', voiding: at + 1, delegate_id, skill, model_version, results }
    return [signed([...entries.slice(0, at + 1), voiding, retraction]), at + 2]
  }
  expect((await auditFolder(voided([{ ...result, restores: replaces }])[0])).state.size).toBe(at + 3)
  await expectBad(voided([result]), /not a result/)
  await expectBad(voided([{ ...result, restores: { ...replaces, score: 1 } }]), /not a result/)
})

test("a hosted credential's summary and status index must be true, though its signature is good", async () => {
  const { find, entries, changed, keyring } = await honestLog()
  const at = find('attestation', ({ claim }) => claim.observed)
  const { claim, jws } = entries[at]
  const signer = keyring.issuer(entries[find('enrolment', ({ id }) => id === 'lab')].signing_key.key_id)
  const resigned = (change) => {
    const payload = JSON.parse(Buffer.from(jws.split('.')[1], 'base64url'))
    change(payload)
    return signJws(signer, 'vc+jwt', payload)
  }
  const flattering = resigned(({ credentialSubject }) => Object.assign(credentialSubject, { quality_score: 0.99 }))
  await expectBad(changed(at, { jws: flattering, claim: { ...claim, quality_score: 0.99 } }), /that it sums up give/)
  const sources = [{ ...claim.observed.sources[0], count: 2000 }]
  const padded = resigned(({ evidence }) => Object.assign(evidence[0], { sources }))
  await expectBad(
    changed(at, { jws: padded, claim: { ...claim, observed: { ...claim.observed, sources } } }),
    /its sources is/,
  )
  const elsewhere = resigned(({ credentialStatus }) => Object.assign(credentialStatus, { statusListIndex: '0' }))
  await expectBad(changed(at, { jws: elsewhere }), /its statusListIndex is "0"/)
  await expectBad(changed(at, { status_index: undefined }), /has a status_index if its key is hosted/)
  await expectBad(changed(at, { weights_fingerprint: 'other' }), /weights fingerprint/)
  await expectBad(
    changed(at, { claim: { ...claim, valid_from: claim.valid_from - 1 } }),
    /does not say what its credential says/,
  )
})

test('a summary still passes when a write slipped in between its making and its entry', async () => {
  const { find, entries, signed } = await honestLog()
  const at = find('attestation', ({ claim }) => claim.observed)
  const suspension = {
    v: 1,
    at: entries[at].at,
    by: 'admin',
    salt: 's',
    kind: 'status',
    id: 'router',
    status: 'suspended',
  }
  const { state } = await auditFolder(signed([...entries.slice(0, at), suspension, entries[at]]))
  expect(state.size).toBe(at + 2)
})

test('an annex may be missing only if it was erased, and never changed', async () => {
  const { dir, revocation } = await honestLog()
  const index = revocation.log_index
  const withAnnex = (change) => {
    const copy = copyOf(dir)
    const path = join(copy, 'annexes/000.json')
    const annexes = JSON.parse(readFileSync(path, 'utf8'))
    writeFileSync(path, JSON.stringify({ ...annexes, [index]: change(annexes[index]) }))
    return [copy, index]
  }
  await expectBad(
    withAnnex((annex) => annex.replace('Ada', 'Bob')),
    /not the text that was logged/,
  )
  await expectBad(
    withAnnex(() => undefined),
    /annex is missing, and no entry erases it/,
  )
})
