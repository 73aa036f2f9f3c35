import { generateKeyPairSync } from 'node:crypto'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { pastedPublicKey } from '../../src/credentials/pasted-key.ts'
import { PREVIEWABLE, Preview } from '../../src/protocol/routes/previews.ts'
import { copyOf } from '../../src/state/copy.ts'
import { State } from '../../src/state/state.ts'
import { commandLine } from '../support/cli.ts'
import { BOTH_TIERS, claim, manualClock, reports, startRegistry } from '../support/registry.ts'

const SKILLS = ['code', 'prose']

async function world() {
  const clock = manualClock()
  const registry = await startRegistry({ clock })
  const [lab, other] = [await registry.issuer('lab'), await registry.issuer('other', { owner: 'holding' })]
  const router = await registry.enrol('router', 'router')
  for (const [place, id] of ['a', 'b', 'c'].entries()) {
    await registry.delegate(id, { capabilities: SKILLS.map((name) => ({ name })) })
    await lab.attest(claim(id, 0.5 + place / 10))
    await other.attest(claim(id, 0.8 - place / 10, { skill: 'prose' }))
    await router.observe({ observations: reports(id, 40, 0.9 - place / 3) })
  }
  await lab.attest(claim('a', 0.95))
  const low = await lab.attest(claim('a', 0.3, { valid_until: clock.iso(1000) }))
  clock.advance(2000)
  return { ...registry, clock, lab, other, router, low }
}

/** What the ordinary routes say, by a key for each rank and each attestation. */
async function survey(admin) {
  const [ranks, counting] = [{}, new Set()]
  for (const { skill } of (await admin.listSkills()).skills) {
    for (const { delegate_id, rank, trust_score } of (await admin.rank({ skill })).delegates)
      ranks[`${skill} ${delegate_id}`] = { rank, trust_score }
  }
  for (const one of (await admin.listAttestations()).attestations) {
    if (one.status === 'counts' && !one.self_claimed && ranks[`${one.skill} ${one.delegate_id}`])
      counting.add(nameOf(one))
  }
  return { ranks, counting }
}

const nameOf = ({ issuer, delegate_id, skill, quality_score }) => `${issuer} ${delegate_id} ${skill} ${quality_score}`
const without = (some, others) => [...some].filter((one) => !others.has(one)).sort()

test('each preview logs nothing, holds no secret, and foretells what its write then does', async () => {
  const { admin, size, clock, low, lab } = await world()
  const start = clock.iso(-60_000)
  const writes = [
    ['revoke', { id: low.id, reason: 'a bad run' }],
    ['fileReply', { id: low.id, text: 'The run had no network.' }],
    ['attest', claim('b', 0.99, { issuer: 'lab' })],
    ['submit', { jws: low.jws }],
    ['enrol', { id: 'b', role: 'delegate', owner: 'lab' }],
    ['enrol', { id: 'd', role: 'delegate', skills: ['code', 'new'] }],
    // This gives `other`, whose row stays the same, the owner of `c`.
    ['enrol', { id: 'holding', role: 'auditor', owner: 'c' }],
    ['amend', { id: 'admin', owner: 'lab' }],
    ['amend', { id: 'admin', owner: 'admin' }],
    ['amend', { id: 'other', accreditation: { ...BOTH_TIERS, skills: ['code'] } }],
    ...['router', 'lab', 'a'].flatMap((id) => ['suspended', 'active'].map((status) => ['setStatus', { id, status }])),
    ['replaceApiKey', { id: 'router' }],
    ['setPolicy', { half_life_days: 2 }],
    ['voidObservations', { id: 'router', since: start }],
    ['rotateKey', { id: 'lab' }],
    ['declareCompromise', { id: 'lab', did: lab.did, since: start }],
  ]
  expect(new Set(writes.map(([operation]) => operation))).toEqual(new Set(PREVIEWABLE))
  let moves = 0
  for (const [operation, input] of writes) {
    clock.advance(3_600_000)
    const [before, log_size] = [await survey(admin), await size()]
    const preview = Preview.parse(await admin.preview({ operation, input, limit: 1000 }))
    expect([await survey(admin), await size(), preview.log_size]).toEqual([before, log_size, log_size])
    expect(JSON.stringify(preview)).not.toMatch(/vl_|eyJ|\b[0-9a-f]{24}\b/)

    await admin[operation](input)
    const after = await survey(admin)
    const foretold = { ...before.ranks }
    for (const move of preview.ranks) {
      expect(move.before ?? undefined).toEqual(before.ranks[`${move.skill} ${move.delegate_id}`])
      foretold[`${move.skill} ${move.delegate_id}`] = move.after ?? undefined
    }
    const counted = (side) =>
      preview.attestations
        .filter((one) => one[side] === 'counts')
        .map(nameOf)
        .sort()
    expect([foretold, counted('after'), counted('before'), preview.entries], JSON.stringify(input)).toEqual([
      after.ranks,
      without(after.counting, before.counting),
      without(before.counting, after.counting),
      (await size()) - log_size,
    ])
    moves += preview.ranks_changed
  }
  expect(moves).toBeGreaterThan(30)
})

test('a refusal is the one that the write gets, and other trust domains stay out of sight', async () => {
  const { admin, lab, other, router, low, enrol } = await world()
  for (const [client, operation, input] of [
    [lab, 'enrol', { id: 'x', role: 'admin' }],
    [other, 'revoke', { id: low.id, reason: 'not mine' }],
    [router, 'replaceApiKey', { id: 'admin' }],
    [lab, 'attest', claim('a', 85)],
    [admin, 'enrol', { id: 'lab', role: 'router' }],
    [admin, 'enrol', { id: 'any', role: 'delegate', skills: ['*'] }],
  ]) {
    const { code, message, status } = await client[operation](input).catch((error) => error)
    await expect(client.preview({ operation, input })).rejects.toMatchObject({ code, message, status })
  }
  await enrol('secret', 'delegate', { trust_domain: 'bank', skills: ['code', 'secret-skill'] })
  for (const skill of ['code', 'secret-skill']) await admin.attest(claim('secret', 0.9, { issuer: 'lab', skill }))
  const withdrawal = { operation: 'setStatus', input: { id: 'lab', status: 'withdrawn' } }
  const [all, own] = [await admin.preview(withdrawal), await lab.preview(withdrawal)]
  expect([all.attestations_changed, own.attestations_changed]).toEqual([4, 2])
  expect(JSON.stringify(own)).not.toContain('secret')
})

test('it says what it leaves out', async () => {
  const { admin } = await startRegistry()
  const skills = Array.from({ length: 120 }, (_, n) => `skill-${n}`)
  const preview = await admin.preview({ operation: 'enrol', input: { id: 'wide', role: 'delegate', skills } })
  expect(preview).toMatchObject({ ranks_changed: 100, notes: [expect.stringContaining('100 of the 120 skills')] })
  expect(preview.ranks).toHaveLength(20)
})

test('a copy is of one moment, though the state grows while it is made and afterwards', () => {
  const state = new State()
  const [large, small] = [state.table('large'), state.table('small')]
  for (let row = 0; row < 100_000; row++) large.set(String(row), row)
  const slices = copyOf(state)
  expect(slices.next().done).toBe(false)
  large.set('meanwhile', 1)
  small.set('meanwhile', 1)
  const copy = slices.next().value
  large.set('later', 2)
  copy.table('large').set('own', 3)
  const read = (table) => ['meanwhile', 'later', 'own'].map((key) => table.get(key))
  expect(read(copy.table('large'))).toEqual([1, undefined, 3])
  expect(read(copy.table('small'))).toEqual([1, undefined, undefined])
  expect(read(large)).toEqual([1, 2, undefined])
})

test("--dry-run prints the registry's preview, and logs nothing", async () => {
  const { url, admin, size, low, clock } = await world()
  const command = commandLine()
  const env = { VOUCHLOG_URL: url(), VOUCHLOG_API_KEY: admin.apiKey }
  const key = join(command.home, 'own.key')
  const public_jwk = JSON.parse((await command.run(['keys', 'new', key])).stdout)
  await admin.enrol({ id: 'own', role: 'issuer', accreditation: BOTH_TIERS, public_jwk })
  const before = await size()
  const attest = 'attest a --skill code --score 0.9 --sample-size 50 --issuer'
  const cases = [
    [`revoke ${low.id} --reason bad`, /lab on a: 0.950 +code +superseded +counts/],
    ['enrol b --role delegate --owner lab', /owner of b from b to lab/],
    ['parties amend lab --owner c', /counts only for its owner/],
    ['suspend a', /a +prose +#1, trust 0.\d+ +not ranked/],
    ['keys rotate lab', /a new key, which the registry holds/],
    ['keys replace-api-key router', /router gets a new API key/],
    [`keys compromise lab --since ${clock.iso(-9000)}`, /2 attestations stop counting/],
    [`void router --since ${clock.iso(-9000)}`, /voids 120 observations/],
    ['policy set half_life_days=3', /half_life_days from \d+ to 3/],
    ['policy pin code bench', /scales from \[\]/],
    [`${attest} lab`, /1 attestation starts counting/],
    [`${attest} own --key ${key}`, /own on a: 0.900 +code +not issued +counts/],
  ]
  const runs = await Promise.all(cases.map(([line]) => command.run([...line.split(' '), '--dry-run'], { env })))
  for (const [place, [line, expected]] of cases.entries())
    expect(runs[place], line).toMatchObject({ code: 0, stdout: expect.stringMatching(expected) })
  expect(await size()).toBe(before)
})

test("a pasted PEM gives the key that Node's crypto reads in it", () => {
  for (const kind of [['ed25519'], ['ec', { namedCurve: 'P-256' }]]) {
    for (let round = 0; round < 10; round++) {
      const { publicKey } = generateKeyPairSync(...kind)
      const pem = publicKey.export({ type: 'spki', format: 'pem' })
      expect(pastedPublicKey(pem.replaceAll('\n', '\r\n'))).toEqual(publicKey.export({ format: 'jwk' }))
    }
  }
  const other = generateKeyPairSync('x25519').publicKey.export({ type: 'spki', format: 'pem' })
  expect(() => pastedPublicKey(other)).toThrow('not a whole Ed25519 or P-256')
})
