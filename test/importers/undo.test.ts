import { expect, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { checkedClaims } from '../../src/importers/publish/checks.ts'
import { publish } from '../../src/importers/publish/index.ts'
import { claim, manualClock, order, reports, startRegistry } from '../support/registry.ts'

const evidence = [{ type: 'ResultsFile', sha256: 'ab', name: 'board.csv', format: 'csv', metric: 'score' }]
const board = (scores, more = {}) =>
  Object.entries(scores).map(([id, score]) => claim(id, score, { evidence, ...more }))
const ids = (parties) => parties.map(({ id }) => id)

async function scene(options) {
  const registry = await startRegistry(options)
  const { admin } = registry
  return {
    ...registry,
    load: (claims, more = {}, by = admin) => publish(by, claims, { issuer: 'lab', register: true, ...more }),
    undo: ({ import_id }, more = {}, by = admin) => by.undoImport({ id: import_id, ...more }),
    parties: async () => ids((await admin.listPrincipals()).principals),
    skills: async () => (await admin.listSkills()).skills.map(({ skill }) => skill),
  }
}

test('all that an import created leaves every list, its history stays, and its names can be used again', async () => {
  const s = await scene()
  const made = await s.load(board({ a: 0.8, b: 0.6 }, { model_version: 'typo' }))
  expect(await s.skills()).toEqual(['code'])
  const log_size = await s.size()
  const planned = await s.undo(made, { dry_run: true })
  expect(await s.size()).toBe(log_size)
  expect(await s.undo(made)).toEqual({ ...planned, dry_run: false })
  expect(planned).toMatchObject({ revoked: 2, kept: [] })
  expect(ids(planned.removed)).toEqual(['lab', 'a', 'b'])

  await s.restart()
  expect([await s.parties(), await s.skills()]).toEqual([['admin'], []])
  expect((await s.admin.listDelegates()).delegates).toEqual([])
  expect((await s.admin.leaderboard({ skill: 'code' })).total).toBe(0)
  expect(await s.admin.metrics()).toContain('\nvouchlog_parties 1\n')
  expect(order(await s.admin.rank({ skill: 'code', log_size }))).toEqual(['a', 'b'])
  const { entries } = await s.admin.delegateHistory({ id: 'a' })
  expect(entries.map(({ kind }) => kind)).toEqual(['enrolment', 'card', 'attestation', 'revocation', 'status'])
  expect((await s.admin.listImports()).imports).toMatchObject([{ id: made.import_id, revoked: 2, delegates: 0 }])

  const corrected = await s.load(board({ a: 0.8, b: 0.9 }, { model_version: 'v1' }))
  expect(corrected).toMatchObject({ attested: 2, registered: { issuer: true, delegates: 2 } })
  const size = await s.size()
  expect(await s.undo(made)).toMatchObject({ revoked: 0, already_revoked: 2, removed: [], kept: [] })
  expect(await s.size()).toBe(size)
  expect(order(await s.admin.rank({ skill: 'code' }))).toEqual(['b', 'a'])
  expect((await s.admin.getPrincipal({ id: 'a' })).model_versions).toEqual(['v1'])
  expect((await s.admin.trustHistory({ id: 'a', skill: 'code' })).points.length).toBeGreaterThan(0)

  await s.undo(corrected)
  expect(order(await s.admin.rank({ skill: 'code' }))).toEqual([])
  await (await s.enrol('a', 'delegate')).putCard({ delegate_id: 'a', model_version: 'v2', capabilities: [] })
  await s.delegate('b')
  await expect(s.enrol('lab', 'router')).rejects.toThrow(/removed issuer/)
  await (await s.issuer('lab')).attest(claim('b', 0.5))
  expect(await s.parties()).toEqual(['admin', 'lab', 'a', 'b'])
})

test('an undo counts the claims that a later import superseded, and running that again brings the rest back', async () => {
  const s = await scene()
  const [mistake, corrected] = [await s.load(board({ a: 0.1, b: 0.6 })), board({ a: 0.8, b: 0.6 })]
  await s.load(corrected)
  expect(await s.undo(mistake)).toMatchObject({ revoked: 2, superseded: 1 })
  expect(await s.load(corrected)).toMatchObject({ attested: 1, unchanged: 1 })
  expect(order(await s.admin.rank({ skill: 'code' }))).toEqual(['a', 'b'])
})

test('an issuer takes back its own claims, what they superseded counts again, and it may repeat them', async () => {
  const s = await scene()
  await s.load(board({ a: 0.8, b: 0.6 }))
  const lab = s.as((await s.admin.replaceApiKey({ id: 'lab' })).api_key)
  const mistake = await s.load(board({ a: 0.1, b: 0.6 }), {}, lab)
  const rival = await s.issuer('rival')
  await expect(s.undo(mistake, {}, rival)).rejects.toMatchObject({ code: 'NOT_FOUND' })
  await expect(s.undo(mistake, { issuer: 'lab' }, rival)).rejects.toMatchObject({ code: 'FORBIDDEN' })
  expect((await rival.listImports()).imports).toEqual([])

  expect(await s.undo(mistake, {}, lab)).toMatchObject({ revoked: 1, restored: 1, removed: [] })
  const { attestations } = await lab.listAttestations({ status: 'counts' })
  expect(attestations.map(({ quality_score }) => quality_score)).toEqual([0.8, 0.6])
  expect(await s.load(board({ a: 0.1, b: 0.6 }), {}, lab)).toMatchObject({ attested: 1, held_back: 0 })

  await rival.attest(claim('a', 0.5, { evidence: { import_id: mistake.import_id } }))
  await expect(s.undo(mistake)).rejects.toMatchObject({ code: 'CONFLICT' })
  expect(await s.undo(mistake, { issuer: 'lab' })).toMatchObject({ revoked: 1 })
  const first = await s.admin.listImports({ limit: 2 })
  expect((await s.admin.listImports({ cursor: first.next_cursor })).imports).toMatchObject([{ delegates: 2 }])
})

test('what has been used since is kept, with the reason', async () => {
  const s = await scene()
  const names = ['idle', 'reported', 'picked', 'attested', 'keyed', 'carded', 'owned', 'skilled']
  const made = await s.load(board(Object.fromEntries(names.map((id) => [id, 0.5]))))
  const router = await s.enrol('router', 'router')
  await router.observe({ observations: reports('reported', 1, 1) })
  await router.decide({ skill: 'code', delegates: ['picked'] })
  await (await s.issuer('other')).attest(claim('attested', 0.5))
  await s.enrol('keyed', 'delegate')
  await s.delegate('carded')
  await s.admin.amend({ id: 'owned', owner: 'acme' })
  const later = await s.load(board({ skilled: 0.5 }, { skill: 'maths' }))

  const { kept, removed } = await s.undo(made)
  expect(Object.fromEntries(kept.map(({ what, id, reason }) => [`${what} ${id}`, reason]))).toEqual({
    'issuer lab': 'it has other attestations',
    'accreditation lab': 'it has other attestations at that tier',
    'delegate reported': 'tasks have been reported on it',
    'delegate picked': 'a decision has picked it',
    'delegate attested': 'it has other attestations',
    'delegate keyed': 'it has been given an API key',
    'delegate carded': 'its card names the skill',
    'delegate owned': 'an admin has changed it',
    'delegate skilled': 'it has other skills',
  })
  expect(removed.map(({ what, id }) => `${what} ${id}`)).toEqual([
    'accreditation lab',
    'delegate idle',
    ...['keyed', 'owned', 'skilled'].map((id) => `skill ${id}`),
  ])
  await s.undo(later)
  expect(ids((await s.undo(made)).removed)).toEqual(['lab', 'skilled'])
})

test('a mistaken skill leaves known delegates and their issuer as they were', async () => {
  const s = await scene()
  const accreditation = { claim_types: ['issuer_attested'], skills: ['code'] }
  const lab = await s.issuer('lab', { accreditation })
  await s.delegate('a')
  const made = await s.load(board({ a: 0.5 }, { skill: 'cdoe' }))
  const { kept } = await s.undo(made, {}, lab)
  expect(kept.map(({ reason }) => reason)).toEqual(Array(3).fill('only an admin can remove it'))
  expect((await s.undo(made)).removed).toHaveLength(3)
  expect(await s.skills()).toEqual(['code'])
  expect((await s.admin.getPrincipal({ id: 'lab' })).accreditation).toEqual(accreditation)
  expect(await s.admin.getPrincipal({ id: 'a' })).toMatchObject({ skills: ['code'], model_version: 'v1' })
})

test('an interrupted import can be undone, or finished and then undone as one', async () => {
  const s = await scene()
  const claims = board(Object.fromEntries(Array.from({ length: 510 }, (_, n) => [`a${n}`, 0.5])))
  const cutAfter = (writes) =>
    createClient({
      url: s.url(),
      apiKey: s.admin.apiKey,
      retries: 0,
      fetch: (url, init) =>
        init.method === 'POST' && writes-- <= 0 ? Promise.reject(new Error('cut')) : fetch(url, init),
    })
  const { message } = await s.load(claims, {}, cutAfter(1)).catch((error) => error)
  const import_id = /vouchlog undo-import (\w+)/.exec(message)[1]
  expect((await s.undo({ import_id })).removed).toHaveLength(251)

  await expect(s.load(claims, {}, cutAfter(4))).rejects.toThrow(import_id)
  expect(await s.load(claims)).toMatchObject({ import_id, attested: 260, unchanged: 250 })
  const both = await Promise.all([s.undo({ import_id }), s.undo({ import_id })])
  expect(both[0].revoked + both[1].revoked).toBe(510)
  expect(await s.parties()).toEqual(['admin'])
})

test('claims expire when they are told to, and only a new expiry brings them back', async () => {
  const clock = manualClock(new Date().toISOString())
  const s = await scene({ clock })
  const until = (days) => checkedClaims(board({ a: 0.5 }), days && clock.iso(days * 86_400_000))
  expect(() => until(-1)).toThrow(/--valid-until: .* has passed/)
  expect((await s.load(until(1))).attested).toBe(1)
  for (const days of [1, undefined]) expect((await s.load(until(days))).unchanged).toBe(1)
  expect((await s.load(until(2))).attested).toBe(1)
  clock.advance(3 * 86_400_000)
  expect((await s.load(until())).claims[0].outcome).toBe('expired')
  expect((await s.load(until(1))).attested).toBe(1)
})
