// Entries that only a later release could have written.
import { describe, expect, test, vi } from 'vitest'
import { copyToPostgres } from '../../src/hosts/node/copy-to-postgres.ts'
import { leafHash } from '../../src/log/merkle.ts'
import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { emptyPlan } from '../../src/registry/ledger/plan.ts'
import { readManifest } from '../../src/registry/snapshots/format.ts'
import { describePostgres, replica } from '../hosts/support.ts'
import { commandLine } from '../support/cli.ts'
import { scratchFolder, startRegistry } from '../support/registry.ts'
import { entriesOf, exported, forge, quietly } from './support.ts'

const LATER = [
  ['an entry of version 2', { kind: 'observation', v: 2 }],
  ['an entry of kind "handover"', { kind: 'handover' }],
  ['ranking rule 3', { kind: 'policy', policy: { rule: 3, novelty: 1 } }],
]

const entryOf = (body) => ({ v: 1, at: Date.now(), by: 'admin', salt: 's', ...body })
const advice = (what) => `the log has ${what}, which this version of Vouchlog does not know: upgrade Vouchlog`
const refusal = (what) => ({ code: 'UPGRADE_REQUIRED', status: 503, retryable: false, message: advice(what) })

/** Behind the server's back, as another process would. */
function logLater(registry, body) {
  const { store } = registry.server().registry
  return store.append(async ({ size }) => ({ ...emptyPlan(size), entries: [JSON.stringify(entryOf(body))] }))
}

describe.each(LATER)('%s', (what, body) => {
  test('stops a server at its start', async () => {
    const registry = await startRegistry()
    await logLater(registry, body)
    await expect(registry.restart()).rejects.toMatchObject(refusal(what))
  })

  test('stops an export', async () => {
    const registry = await startRegistry()
    const { ledger, store } = registry.server().registry
    await logLater(registry, body)
    // The server stands in for a later one, which serves the entry.
    const [leaf] = await store.entries(2, 3)
    ledger.frontier.append(leafHash(leaf))
    ledger.state.size++
    await expect(exported(registry)).rejects.toMatchObject(refusal(what))
  })

  test('stops an audit and a restore, which blame no entry', async () => {
    const registry = await startRegistry()
    await registry.delegate('d')
    const dir = await exported(registry)
    const later = forge(dir, [...entriesOf(dir), entryOf(body)], registry.server().registry.keyring.log)
    const restore = ['restore', later, '--data', scratchFolder(), '--keys', registry.settings.keys]
    for (const command of [['audit', '--dir', later], restore]) {
      const { code, stdout } = await commandLine().run([...command, '--json'])
      expect(code).toBe(1)
      expect(JSON.parse(stdout).error).toMatchObject({ code: 'UPGRADE_REQUIRED', message: advice(what) })
    }
  })
})

test("a later release's snapshot does not hide its rule", async () => {
  const registry = await startRegistry({ snapshotEvery: 3 })
  const { state, store } = registry.server().registry
  state.settings = { ...state.settings, policy: { ...DEFAULT_POLICY, rule: 3 } }
  for (const id of ['a', 'b', 'c', 'd']) await registry.enrol(id, 'router')
  await vi.waitFor(async () => expect(await readManifest(store, state.size)).toBeDefined())
  await expect(registry.restart()).rejects.toMatchObject(refusal('ranking rule 3'))
})

describePostgres('on PostgreSQL', (postgres) => {
  test.each(LATER)('%s halts a running replica', async (what, body) => {
    const registry = await replica(await postgres.createDatabase())
    const { admin } = registry
    await registry.delegate('d')
    await admin.rank({ skill: 'code' })
    await logLater(registry, body)
    for (const ask of [() => admin.rank({ skill: 'code' }), () => admin.decide({ skill: 'code' }), admin.health])
      await expect(ask()).rejects.toMatchObject(refusal(what))
    expect(await admin.live()).toEqual({ status: 'alive' })
  })

  test.each(LATER)('%s stops a copy', async (what, body) => {
    const registry = await startRegistry()
    await logLater(registry, body)
    await registry.stop()
    const copying = copyToPostgres(registry.settings.data, await postgres.createDatabase(), quietly)
    await expect(copying).rejects.toMatchObject(refusal(what))
  })
})
