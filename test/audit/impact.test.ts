import { expect, test } from 'vitest'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'

test('the decisions that relied on an attestation are those whose ranking listed it', async () => {
  const clock = manualClock()
  const registry = await startRegistry({ clock })
  const { admin } = registry
  const [lab, router] = [await registry.issuer('lab'), await registry.enrol('router', 'router')]
  await registry.delegate('a')
  let seed = 20
  const below = (count) => {
    seed = (seed * 48_271) % 2_147_483_647
    return seed % count
  }
  const relied = new Map()
  const attest = async () => {
    const task_results = Array.from({ length: 10 + 10 * below(2) }, (_, n) => ({ task_id: `t${n}`, score: 1 }))
    const more = {
      valid_from: clock.iso(-60_000 * below(20)),
      valid_until: below(4) ? undefined : clock.iso(200_000),
      ...(below(2) && { task_results }),
    }
    relied.set((await lab.attest(claim('a', 1, { sample_size: task_results.length, ...more }))).id, [])
  }
  const decide = async () => {
    const { id } = await router.decide({ skill: 'code' })
    const [{ lineage }] = (await router.rank({ skill: 'code' })).delegates
    for (const attestation of lineage.attestations) relied.get(attestation.id).unshift(id)
  }
  const revoked = new Map()
  const revoke = async (id) => {
    if (id && !revoked.has(id)) revoked.set(id, (await lab.revoke({ id, reason: 'test' })).log_index)
  }
  const suspend = async () => {
    await admin.setStatus({ id: 'lab', status: 'suspended' })
    await decide()
    await admin.setStatus({ id: 'lab', status: 'active' })
  }
  const changeModel = () => registry.delegate('a', { model_version: `v${1 + below(2)}` })
  const events = [attest, attest, attest, () => revoke([...relied.keys()].at(-1 - below(3))), suspend, changeModel]
  for (let step = 0; step < 50; step++) {
    clock.advance(60_000)
    await events[below(events.length)]()
    await decide()
  }

  expect([...relied.values()].filter((ids) => ids.length > 0).length).toBeGreaterThan(10)
  for (const [id, expected] of relied) {
    await revoke(id)
    const { decisions } = await admin.impact({ index: revoked.get(id) })
    expect(decisions.map((decision) => decision.id)).toEqual(expected)
  }
})

test("an issuer's suspension is traced over many delegates, and self-claimed evidence only for its owner", async () => {
  const registry = await startRegistry()
  const { admin, enrol } = registry
  const lab = await registry.issuer('lab', { owner: 'acme' })
  const [inside, outside] = [await enrol('in', 'router', { owner: 'acme' }), await enrol('out', 'router')]
  const ids = Array.from({ length: 25 }, (_, n) => `agent-${n}`)
  await Promise.all(ids.map((id, n) => enrol(id, 'delegate', { skills: ['code'], owner: n === 0 ? 'acme' : id })))
  await lab.attestBatch({ claims: ids.map((id) => claim(id, 0.5)) })
  const pick = async (router, id) => (await router.decide({ skill: 'code', delegates: [id] })).id
  const [own, other] = [await pick(inside, ids[0]), await pick(outside, ids[1])]
  await pick(outside, ids[0])
  const { log_index } = await admin.setStatus({ id: 'lab', status: 'suspended' })
  const impact = await admin.impact({ index: log_index })
  expect([impact.attestations_voided, impact.decisions.map(({ id }) => id)]).toEqual([25, [other, own]])
})

test.each([
  ['suspension', (admin) => admin.setStatus({ id: 'watcher', status: 'suspended' })],
  ['voiding', (admin) => admin.voidObservations({ id: 'watcher', since: '2020-01-01T00:00:00Z' })],
])("a router's %s lists the decisions whose ranking had its reports, through changes of model", async (_, undo) => {
  const { admin, enrol, delegate } = await startRegistry()
  const [watcher, router] = [await enrol('watcher', 'router'), await enrol('router', 'router')]
  const declare = (model_version) => () => delegate('a', { model_version })
  const observe = () => watcher.observe({ observations: reports('a', 5, 1) })
  await enrol('a', 'delegate', { skills: ['code'] })
  const relied = []
  for (const step of [observe, ...['v1', 'v2', 'v1', 'v3'].map(declare), observe, declare('v2')]) {
    await step()
    const { id } = await router.decide({ skill: 'code' })
    const [{ lineage }] = (await router.rank({ skill: 'code' })).delegates
    if (lineage.observations.length > 0) relied.unshift(id)
  }
  const { decisions } = await admin.impact({ index: (await undo(admin)).log_index })
  expect([relied.length, decisions.map(({ id }) => id)]).toEqual([4, relied])
})

test('a suspension counts the reports that stood then, and a lineage says which have left the record', async () => {
  const clock = manualClock()
  const registry = await startRegistry({ clock })
  const { admin } = registry
  const router = await registry.enrol('router', 'router')
  await registry.delegate('a')
  await router.observe({ observations: reports('a', 5, 1) })
  await admin.voidObservations({ id: 'router', since: clock.iso() })
  clock.advance(1000)
  const observations = reports('a', 700, 0.5)
  await router.observe({ observations })
  const exclusion = async ({ task_id }) => (await admin.lineage({ id: task_id })).hops[0].not_counted
  expect([await exclusion(observations[0]), await exclusion(observations.at(-1))]).toEqual(['displaced', null])

  const { log_index } = await admin.setStatus({ id: 'router', status: 'suspended' })
  await admin.voidObservations({ id: 'router', since: clock.iso() })
  expect((await admin.impact({ index: log_index })).observations_voided).toBe(700)
})
