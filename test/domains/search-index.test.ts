import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openStore } from '../../src/hosts/node/open-store.ts'
import { refill } from '../../src/registry/ledger/refill.ts'
import { halfSipHash } from '../../src/registry/search/half-siphash.ts'
import { currentIndexKeys, UNKEYED_INDEX } from '../../src/registry/search/index-keys.ts'
import { FIXTURE, FIXTURE_SETTINGS } from '../audit/fixture.ts'
import { auditFolder, entriesOf, exported } from '../audit/support.ts'
import { rankings, releasedSqlite } from '../rule1/released.ts'
import { manualClock, reports, scratchFolder, startRegistry } from '../support/registry.ts'

/** The release's own database. Its key is fixed, so nothing here is left to chance. */
async function upgraded(data = releasedSqlite()) {
  const registry = await startRegistry({
    ...FIXTURE_SETTINGS,
    clock: manualClock(rankings[0].as_of),
    data,
  })
  const { keyring, state } = registry.server().registry
  return { registry, router: registry.as(keyring.apiKey(state.parties.get('router').key_ids.at(-1))) }
}

test("the hash gives the reference implementation's vectors", () => {
  const texts = ['', '\u0504', '\u0504\u0706', '\u0504\u0706\u0908']
  expect(texts.map((text) => halfSipHash(0x03020100, 0x07060504, 0x03020100, text))).toEqual([
    0x89466e2a, 0x23fc6358, 0x8f84b8d0, 0x3479b094,
  ])
})

test('each log has a key of its own', async () => {
  const registries = [await startRegistry(), await startRegistry()]
  const [one, other] = registries.map((registry) =>
    currentIndexKeys(registry.server().registry.state).task('t', 'router'),
  )
  expect(one).not.toEqual(other)
})

test("a task id that was worked out to collide cuts nobody's lineage short", async () => {
  const { registry, router } = await upgraded()
  const rival = await registry.enrol('rival', 'router')
  let n = 0
  while (UNKEYED_INDEX.task(`t${n}`, 'rival')[0] !== UNKEYED_INDEX.task(`t${n}`, 'router')[0]) n++
  const task_id = `t${n}`
  for (let batch = 0; batch < 21; batch++) {
    await rival.observe({ observations: reports('a', 1000, 1, { parent_task_id: task_id }) })
  }
  await router.observe({ observations: [{ task_id, delegate_id: 'a', skill: 'code', score: 1 }] })
  expect(await router.lineage({ id: task_id })).toMatchObject({ hops: [{ reported_by: 'router' }], truncated: false })
})

test("the release's postings still answer, together with new ones", async () => {
  const { registry, router } = await upgraded()
  const entries = entriesOf(join(FIXTURE, 'export')).filter(({ by }) => by === 'router')
  const old = entries.filter(({ kind }) => kind === 'observation')
  expect(old.length).toBeGreaterThan(5)
  for (const { task_id, delegate_id } of old) {
    expect((await router.lineage({ id: task_id })).hops.map((hop) => hop.delegate_id)).toContain(delegate_id)
  }
  const decided = entries.filter(({ query }) => query?.contract_id)
  const { contract_id: id } = decided[0].query
  const before = await router.contractReport({ id })
  expect(before.decisions).toBe(decided.length)

  const { task_id, delegate_id, skill } = old.find(({ contract_id }) => contract_id === id)
  const correct = (score) => router.observe({ observations: [{ task_id, delegate_id, skill, score }] })
  expect([await correct(0.125), await correct(0.125), await correct(0.375)]).toMatchObject([
    { replaced: 1 },
    { duplicates: 1 },
    { replaced: 1 },
  ])
  expect((await router.contractReport({ id })).reports).toBe(before.reports)
  const { decisions } = await router.explainTask({ id: task_id })
  expect(decisions.flatMap(({ outcomes }) => outcomes.map(({ status }) => status))).toEqual([
    'corrected',
    'corrected',
    'counts',
  ])
  await auditFolder(await exported(registry))
})

test("the release's contracts are found by id, also in a log that was restored before its upgrade", async () => {
  const exportedEntries = entriesOf(join(FIXTURE, 'export'))
  const ids = exportedEntries.flatMap(({ kind, id }) => (kind === 'contract' ? id : []))
  const data = scratchFolder()
  const store = await openStore({ data })
  await refill(store, [{ from: 0, leaves: exportedEntries.map((entry) => JSON.stringify(entry)), annexes: new Map() }])
  await store.close()
  for (const { registry } of [await upgraded(), await upgraded(data)]) {
    const { store, state } = registry.server().registry
    const postings = await store.lookUp(ids.map((id) => currentIndexKeys(state).contract('other', id)))
    const { contracts } = await registry.admin.listContracts()
    expect([postings.length, contracts.map(({ id }) => id)]).toEqual([ids.length, ids])
    expect(await registry.admin.getContract({ id: ids[0] })).toMatchObject(contracts[0])
  }
})
