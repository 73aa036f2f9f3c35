import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect, test, vi } from 'vitest'
import { canonicalJson } from '../../src/protocol/parse.ts'
import { fold } from '../../src/ranking/fold.ts'
import { readManifest } from '../../src/registry/snapshots/format.ts'
import { Draft } from '../../src/state/draft.ts'
import { isReadForSkill, State } from '../../src/state/state.ts'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'

function rowsOf({ tables }) {
  const read = [...tables].filter(([name, table]) => isReadForSkill(name, 'code') && table.size > 0)
  return canonicalJson(Object.fromEntries(read.map(([name, table]) => [name, [...table]])))
}

function onDatabase(registry, work) {
  const database = new Sqlite(join(registry.settings.data, 'vouchlog.db'))
  try {
    return work(database)
  } finally {
    database.close()
  }
}

/** Enough attestations for several parts, some of which are then revoked or have another slipped in behind them. */
async function busyRegistry() {
  const clock = manualClock()
  const registry = await startRegistry({ clock, snapshotEvery: 100 })
  const [issuer, router] = [await registry.issuer('lab'), await registry.enrol('r', 'router')]
  const ids = Array.from({ length: 40 }, (_, n) => `d${n}`)
  await Promise.all(ids.map((id) => registry.delegate(id)))
  const issued = []
  for (let round = 0; round < 40; round++) {
    clock.advance(60_000)
    issued.push(
      ...(await Promise.all(ids.map((id) => issuer.attest(claim(id, round / 50, { benchmark: `b${round % 3}` }))))),
    )
    await router.observe({ observations: reports(ids[round], 30, 0.7) })
    if (round % 8 !== 7) continue
    await issuer.revoke({ id: issued[round * 30].id, reason: 'withdrawn' })
    await issuer.attest(claim(ids[round], 0.5, { benchmark: 'b1', valid_from: clock.iso(-240_000) }))
    await registry.delegate(ids[round], { model_version: 'v2' })
    await registry.delegate(`other ${round}`, { skill: 'prose' })
  }
  return registry
}

async function expectEveryPastToMatchTheLog(registry) {
  const { store, past, state } = registry.server().registry
  const folded = new State()
  for (const leaf of await store.entries(0, state.size)) {
    fold(folded, JSON.parse(leaf))
    if (folded.size % 331 === 0)
      expect(rowsOf((await past.stateAt('admin', folded.size, 'code')).state) === rowsOf(folded)).toBe(true)
  }
  expect(rowsOf(state) === rowsOf(folded)).toBe(true)
}

test('snapshots share the parts that have not changed, and every past state is the fold of its entries', async () => {
  const registry = await busyRegistry()
  await expectEveryPastToMatchTheLog(registry)
  await registry.restart()
  await expectEveryPastToMatchTheLog(registry)

  const { size, tables } = await readManifest(registry.server().registry.store, await registry.size())
  const parts = tables.get('attestations\ncode')
  expect(parts.length).toBeGreaterThan(2)
  expect(parts[0].savedAt).toBeLessThan(size)
})

test('a damaged snapshot is refused, and the advice rebuilds those of the whole log when there is room', async () => {
  const registry = await busyRegistry()
  const before = await registry.admin.rank({ skill: 'code' })
  await registry.stop()
  onDatabase(registry, (database) =>
    database.exec('update snapshot_parts set data = substr(data, 1, length(data) - 1)'),
  )
  await expect(registry.restart()).rejects.toThrow(/damaged: stop every server and empty/)

  onDatabase(registry, (database) => database.exec('delete from snapshots; delete from snapshot_parts'))
  const failures = []
  const refuseParts = (store) =>
    Object.assign(store, { saveSnapshotPart: () => Promise.reject(new Error('disk full')) })
  await registry.restart({ wrapStore: refuseParts, onError: ({ message }) => failures.push(message) })
  expect(failures).toContain('disk full')
  await registry.restart()
  expect(await registry.admin.rank({ skill: 'code' })).toEqual(before)
  expect((await readManifest(registry.server().registry.store, 1500)).size).toBeGreaterThan(1000)
  await expectEveryPastToMatchTheLog(registry)
})

test('what a draft rolls back leaves no row, and takes no place from a later one', () => {
  const state = new State()
  state.keyHolders.set('first', 'a')
  const draft = new Draft(state)
  draft.keyHolders.set('kept', 'b')
  draft.size++
  draft.keep()
  for (const key of ['first', 'kept', 'refused', 'refused']) draft.keyHolders.set(key, 'x')
  draft.size++
  draft.rollBack()
  expect(draft.keyHolders.set('later', 'c')).toBe(2)
  expect(state.keyHolders.size).toBe(1)
  draft.merge()
  expect([state.size, Object.fromEntries(state.keyHolders)]).toEqual([1, { first: 'a', kept: 'b', later: 'c' }])
})

test('a ranking catches up with writes before anyone asks again', async () => {
  const registry = await startRegistry()
  const router = await registry.enrol('r', 'router')
  await registry.delegate('d')
  await router.rank({ skill: 'code' })
  const prepare = vi.spyOn(registry.server().registry.live.ranker, 'prepare')
  await router.observe({ observations: reports('d', 10, 1) })
  await vi.waitFor(() => expect(prepare).toHaveBeenCalledWith('code', expect.any(Number), expect.anything()), {
    timeout: 10_000,
  })
})
