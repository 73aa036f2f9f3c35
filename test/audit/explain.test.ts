import { expect, test } from 'vitest'
import { createRouter } from '../../src/client/index.ts'
import { commandLine } from '../support/cli.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim } from '../support/registry.ts'
import { exported, livedRegistry } from './support.ts'

const report = (task_id, delegate_id, more) => ({
  observations: [{ task_id, delegate_id, skill: 'code', score: 1, ...more }],
})
const parts = ({ candidates }) => candidates.map(({ delegate_id, part }) => `${delegate_id} ${part}`)
const withoutReceipts = (value) =>
  JSON.parse(JSON.stringify(value, (name, member) => (name === 'receipt' ? undefined : member)))

test('a decision is explained by the ranking that its router saw, and by what was reported afterwards', async () => {
  const { router, first, cli } = await livedRegistry()
  const explained = await router.explainDecision({ id: first.id })
  const then = await router.rank({ skill: 'code', log_size: first.log_size, as_of: first.at })
  expect(explained.candidates.map(({ trust_score }) => trust_score)).toEqual(
    then.delegates.map(({ trust_score }) => trust_score),
  )
  expect(parts(explained)).toEqual(['a picked', 'b fallback', 'friend fallback'])
  expect(explained).toMatchObject({
    decision: first,
    fallback_ran: true,
    outcomes: [
      { delegate_id: 'a', error: 'TIMEOUT', score: null, status: 'counts' },
      { delegate_id: 'b', score: 0.5, status: 'corrected' },
      { delegate_id: 'b', score: 0.75, status: 'counts' },
    ],
  })
  const { stdout } = await cli.run(['explain', 'first'])
  expect(stdout).toMatch(
    /picked "a"\.\n[\s\S]*It ranked 1 of 3, .* an attestation by "lab"[\s\S]*The fallback "b" ran\./,
  )
})

test('it says when no fallback ran, when the router departed from the decision, and when none was logged', async () => {
  const { router, registry } = await livedRegistry()
  const told = async (id) => (await router.explainTask({ id })).summary.join(' ')
  expect(await told('last')).toMatch(/exclude \["a"\].*No outcome was reported/)
  await router.observe(report('last', 'a'))
  expect(await told('last')).toMatch(/"a" ran, though it was neither the pick nor a fallback/)
  const { delegate_id } = await router.decide({ skill: 'code', task_id: 'plain' })
  await router.observe(report('plain', delegate_id))
  expect(await told('plain')).toMatch(/scored 1 .* No fallback ran/)
  await router.observe(report('direct', 'b'))
  expect(await told('direct')).toMatch(
    /^No decision was logged .* Without a decision, "router" reported that "b" scored 1/,
  )
  expect(await told('unheard')).toMatch(/no report of it either/)

  const other = await registry.enrol('other', 'router')
  expect(await other.explainTask({ id: 'plain' })).toMatchObject({ decisions: [], undecided: [] })
  await expectRefusal(
    registry,
    () => other.explainTask({ id: 'plain', router: 'router' }),
    'FORBIDDEN',
    /another router/,
  )
  await expectRefusal(registry, () => router.explainDecision({ id: 'decision:3' }), 'NOT_FOUND', /no decision/)
})

test('a fallback through a decision of its own is told as one, live and from an export', async () => {
  const { router, auditor, registry } = await livedRegistry()
  const loop = createRouter(router)
  const call = ({ delegate_id }) => (delegate_id === 'a' ? Promise.reject(new Error('refused')) : { output: 'a patch' })
  const { attempts } = await loop.route({ skill: 'code', task_id: 'bug', input: '', explore: false, call })
  await loop.close()
  const [first, second] = [attempts[0].decision, attempts.at(-1).decision]
  const task = await auditor.explainTask({ id: 'bug' })
  expect(task).toMatchObject({ fallback_ran: true, decisions: [{ fallback_ran: true }, { fallback_ran: false }] })
  expect(task.decisions[0].outcomes.map(({ task_id }) => task_id)).toEqual(['bug', 'bug#attempt-2'])
  const told = task.summary.join(' ')
  expect(told).toContain(`The fallback "b" ran, picked by ${second.id}.`)
  expect(told).toContain(`It is a fallback from ${first.id}.`)
  expect(told).toContain('It ranks first of those left: any above it were excluded by the request. It ranked 2 of 3')
  expect(told).not.toContain('No fallback ran')

  // Its report names no decision, so only the decision itself tells an export which task to look for.
  await router.decide({ skill: 'code', task_id: 'by-hand', explore: false })
  const third = await router.decide({ skill: 'code', task_id: 'by-hand', exclude: ['a'] })
  await router.observe(report('by-hand', third.delegate_id))
  const dir = await exported(registry)
  expect(await commandLine().json(['explain', 'bug', '--dir', dir])).toEqual(withoutReceipts(task))
  for (const { id } of [first, second, third]) {
    const live = await auditor.explainDecision({ id })
    expect(await commandLine().json(['explain', id, '--dir', dir])).toEqual(withoutReceipts(live))
  }
})

test("a later decision is no fallback that ran if it is unreported, another router's, or leaves the pick in", async () => {
  const { router, auditor, registry } = await livedRegistry()
  const other = await registry.enrol('other', 'router')
  const asked = { skill: 'code', task_id: 'bug', explore: false }
  const { id } = await router.decide(asked)
  await router.observe(report('bug', 'a', { score: 0 }))
  await other.decide({ ...asked, exclude: ['a'] })
  await other.observe(report('bug', 'b'))
  await router.decide({ ...asked, delegates: ['friend'] })
  await router.observe(report('bug', 'friend'))
  expect((await auditor.explainDecision({ id })).summary.at(-1)).toBe('No fallback ran.')

  const next = await router.decide({ ...asked, exclude: ['a'] })
  const { fallback_ran, summary } = await auditor.explainDecision({ id })
  expect(fallback_ran).toBe(false)
  expect(summary.at(-1)).toBe(`${next.id} picked the fallback "b", but no outcome of it was reported.`)
})

test('an export gives the same explanations with no network, also of a decision that named no task', async () => {
  const { router, auditor, registry, first } = await livedRegistry()
  const nameless = await router.decide({ skill: 'code' })
  await router.observe(report('later', nameless.delegate_id, { decision_id: nameless.id }))
  const live = {}
  for (const id of [first.id, nameless.id]) live[id] = await auditor.explainDecision({ id })
  for (const id of ['first', 'later', 'unheard']) live[id] = await auditor.explainTask({ id })
  expect(live[nameless.id].outcomes).toMatchObject([{ task_id: 'later' }])
  expect(live.later.decisions).toEqual([live[nameless.id]])

  const dir = await exported(registry)
  await registry.stop()
  for (const [id, explanation] of Object.entries(live)) {
    expect(await commandLine().json(['explain', id, '--dir', dir])).toEqual(withoutReceipts(explanation))
  }
})

test("a compromise's impact lists the attestations voided, the ranks that moved and the decisions that relied on them", async () => {
  const { registry, auditor, router, lab, clock, cli } = await livedRegistry()
  const thief = await registry.issuer('thief')
  await thief.attest(claim('b', 0.7))
  clock.advance(1000)
  const since = clock.iso()
  const pick = (more) => router.decide({ skill: 'code', explore: false, delegates: ['b', 'friend'], ...more })
  await lab.attest(claim('friend', 0.7))
  await pick({ exclude: ['b'] })
  const lie = await thief.attest(claim('friend', 0.99))
  const misled = await pick({ task_id: 'wrong', exclude: ['b'] })
  await pick({ exclude: ['friend'] })
  const before = await auditor.rank({ skill: 'code' })
  const { log_index } = await registry.admin.declareCompromise({ id: 'thief', since })
  const after = await auditor.rank({ skill: 'code' })
  await pick({ exclude: ['b'] })

  const placeIn = ({ delegates }) => {
    const { rank, trust_score } = delegates.find(({ delegate_id }) => delegate_id === 'friend')
    return { rank, trust_score }
  }
  const impact = await auditor.impact({ index: log_index })
  expect(impact).toMatchObject({ attestations: [{ id: lie.id }], decisions: [{ id: misled.id, task_id: 'wrong' }] })
  expect(impact.ranks).toContainEqual({
    skill: 'code',
    delegate_id: 'friend',
    before: placeIn(before),
    after: placeIn(after),
  })
  expect((await cli.run(['impact', String(log_index)])).stdout).toMatch(/voided 1 attestation[\s\S]*friend[\s\S]*wrong/)
})

test('voidings, revocations and suspensions have impacts too, and other entries have none', async () => {
  const { registry, auditor, router, lab, voiding, revocation, mistaken, best, first } = await livedRegistry()
  const { admin } = registry
  const impactOf = ({ log_index }, more) => auditor.impact({ index: log_index, ...more })
  const ids = ({ decisions }) => decisions.map(({ id }) => id)
  const voided = await impactOf(voiding)
  expect(voided).toMatchObject({ observations_voided: 10, attestations: [] })
  const { before, after } = voided.ranks.find(({ delegate_id }) => delegate_id === 'friend')
  expect(after.trust_score).toBeLessThan(before.trust_score)
  expect(await impactOf(revocation)).toMatchObject({ attestations: [{ id: mistaken.id }], attestations_voided: 1 })

  await lab.attest(claim('a', 0.91))
  const afterSuperseding = await router.decide({ skill: 'code', delegates: ['a'] })
  const relied = ids(await impactOf(await lab.revoke({ id: best.id, reason: 'old' })))
  expect([relied.includes(first.id), relied.includes(afterSuperseding.id)]).toEqual([true, false])

  const suspended = await admin.setStatus({ id: 'a', status: 'suspended' })
  const newest = await impactOf(suspended, { limit: 1 })
  expect(newest.ranks).toContainEqual(expect.objectContaining({ delegate_id: 'a', after: null }))
  expect(ids(newest)).toEqual([afterSuperseding.id])
  expect(ids(await impactOf(suspended, { cursor: newest.next_cursor }))).toEqual(relied)
  const reinstated = await admin.setStatus({ id: 'a', status: 'active' })
  const reliedOnRouter = ids(await impactOf(await admin.setStatus({ id: 'router', status: 'suspended' })))
  expect([reliedOnRouter.includes(first.id), reliedOnRouter.includes(afterSuperseding.id)]).toEqual([false, true])
  expect((await impactOf(await admin.setStatus({ id: 'outside', status: 'withdrawn' }))).attestations).toHaveLength(1)

  await expectRefusal(registry, () => impactOf(reinstated), 'INVALID_REQUEST', /takes no evidence away/)
  await expectRefusal(registry, () => auditor.impact({ index: 9999 }), 'NOT_FOUND', /no entry 9999/)
})
