import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { openStore } from '../../src/hosts/node/open-store.ts'
import { refill } from '../../src/registry/ledger/refill.ts'
import { wholeLog } from '../durability/checks.ts'
import { builtWorker } from '../support/built-worker.ts'
import { order, scratchFolder, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { conformance, playHistory } from './conformance.ts'
import { adminKey, describePostgres, outcome, replica, SETTINGS, secret } from './support.ts'

let build: Awaited<ReturnType<typeof builtWorker>>
beforeAll(async () => {
  build = await builtWorker()
})

async function onWorkerd(secrets = SETTINGS) {
  const data = scratchFolder()
  let worker = await startWorker(build, { data, secrets })
  async function stop() {
    await worker.close()
    expect(worker.output()).not.toMatch(/background work failed|Uncaught/)
  }
  onTestFinished(stop)
  return {
    ...users(() => worker.url, adminKey),
    data,
    url: () => worker.url,
    output: () => worker.output(),
    async restart(changes = {}, whileStopped = () => {}) {
      await stop()
      whileStopped()
      worker = await startWorker(build, { data, secrets: { ...secrets, ...changes } })
    },
  }
}

const onNode = (databaseUrl, options) => replica(databaseUrl, { snapshotEvery: 5000, ...options })

describe('SQLite', () => conformance(() => onNode()))

describePostgres('PostgreSQL', (postgres) => {
  conformance(async () => onNode(await postgres.createDatabase()))

  test('the same requests give the same rankings on all three hosts', async () => {
    const figures = []
    for (const registry of [await onNode(), await onNode(await postgres.createDatabase()), await onWorkerd()]) {
      await playHistory(registry)
      figures.push((await registry.admin.rank({ skill: 'code' })).delegates)
    }
    // Each host has its own clock, and evidence fades by the millisecond.
    const expected = figures[0].map(({ delegate_id, claim_type, flags, trust_score }) => ({
      delegate_id,
      claim_type,
      flags,
      trust_score: trust_score && expect.closeTo(trust_score, 3),
    }))
    for (const delegates of figures) expect(delegates).toMatchObject(expected)
  })

  test("workerd's log gives the very same rankings on SQLite and PostgreSQL", async () => {
    const worker = await onWorkerd()
    await playHistory(worker)
    const leaves = (await wholeLog(worker.admin)).map(({ leaf }) => leaf)
    for (const databaseUrl of [undefined, await postgres.createDatabase()]) {
      const data = scratchFolder()
      const store = await openStore({ data, databaseUrl })
      await refill(store, [{ from: 0, leaves, annexes: new Map() }]).finally(() => store.close())
      const { admin } = await onNode(databaseUrl, { data })
      expect(await admin.checkpoint()).toBe(await worker.admin.checkpoint())
      for (const strategy of ['quality', 'cost', 'latency', 'balanced']) {
        const ranking = await worker.admin.rank({ skill: 'code', strategy })
        expect(order(ranking)).toHaveLength(4)
        const { as_of, log_size } = ranking
        expect(await admin.rank({ skill: 'code', strategy, as_of, log_size })).toEqual(ranking)
      }
    }
  })
})

describe('workerd', () => {
  conformance(onWorkerd)

  test('says which secret is missing or unfit, and repeats none', async () => {
    const worker = await onWorkerd({})
    const expectRefusal = async (cause) => {
      const error = await outcome(worker.admin.health())
      expect([error.status >= 500, error.message]).toEqual([true, expect.stringMatching(cause)])
      expect(error.message + worker.output()).not.toMatch(new RegExp(`${secret}|${adminKey}|tiny-key`))
      expect(await worker.admin.live()).toEqual({ status: 'alive' })
    }
    await expectRefusal(/wrangler secret put VOUCHLOG_SECRET/)
    await worker.restart({ VOUCHLOG_SECRET: secret })
    await expectRefusal(/wrangler secret put VOUCHLOG_ADMIN_KEY/)
    await worker.restart({ ...SETTINGS, VOUCHLOG_ADMIN_KEY: 'tiny-key' })
    await expectRefusal(/at least 24 characters/)
    await worker.restart(SETTINGS)
    expect(await worker.size()).toBe(2)
    await worker.restart({ ...SETTINGS, VOUCHLOG_SECRET: '00'.repeat(32) })
    await expectRefusal(/not the one that the database's log was made with/)
  })

  test('refuses a registry object that was restored to an earlier time', async () => {
    const worker = await onWorkerd()
    const [object, backup] = [join(worker.data, 'vouchlog-RegistryObject'), scratchFolder()]
    await worker.delegate('early')
    await worker.restart({}, () => cpSync(object, backup, { recursive: true }))
    await worker.delegate('late')
    await worker.admin.checkpoint()
    await worker.restart({}, () => {
      rmSync(object, { recursive: true })
      cpSync(backup, object, { recursive: true })
    })
    await expect(worker.admin.health()).rejects.toMatchObject({
      code: 'LOG_INCONSISTENT',
      message: expect.stringMatching(/older copy/),
    })
  })
})
